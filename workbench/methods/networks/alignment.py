"""Ways to pull two domains' features together, as plain functions."""

import math

import torch
from torch import nn
from torch.nn import functional as F


def reverse_gradient(features: torch.Tensor, strength: float) -> torch.Tensor:
    """The identity on the way forward; on the way back the gradient is multiplied by −strength."""
    return features.detach() - strength * (features - features.detach())


def ramp(position: float) -> float:
    """2 / (1 + exp(−position)) − 1: from 0, towards 1."""
    return math.tanh(position / 2)


def domain_loss(adversary: nn.Module, source: torch.Tensor, target: torch.Tensor, strength: float) -> torch.Tensor:
    """The adversary learns to tell the domains apart, while the features learn to stop it."""
    scores = adversary(reverse_gradient(torch.cat([source, target]), strength)).squeeze(1)
    from_source, from_target = scores.split([len(source), len(target)])
    return (F.softplus(from_source).mean() + F.softplus(-from_target).mean()) / 2


def coral_loss(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """‖C_s − C_t‖²_F / 4d². One row has no covariance, and costs nothing."""
    if min(len(source), len(target)) < 2:
        return source.new_zeros(())
    return (source.T.cov() - target.T.cov()).square().sum() / (4 * source.shape[1] ** 2)
