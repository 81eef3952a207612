"""The aspect-augmented adversarial network (Zhang, Barzilay & Jaakkola 2017), with every sentence relevant."""

import torch
from torch import nn
from torch.nn import functional as F

from workbench.features.sequences import PADDING
from workbench.methods.networks.alignment import domain_loss
from workbench.methods.networks.reader import embedding


def _head(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Dropout(0.2), nn.Linear(width, width), nn.ReLU(), nn.Dropout(0.2), nn.Linear(width, outputs)
    )


class AspectNetwork(nn.Module):
    def __init__(self, ends_sentence: list[bool], width: int, filters: int, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("ends_sentence", torch.tensor(ends_sentence), persistent=False)
        self.embedding = embedding(len(ends_sentence), width)
        self.convolution = nn.Linear(3 * width, filters)  # over a word and its two neighbours
        self.norm = nn.BatchNorm1d(filters)
        self.reconstruction = nn.Linear(filters, width)
        self.transformation = nn.Parameter(torch.eye(filters))
        self.head, self.adversary = _head(filters, n_classes), _head(filters, 1)

    def encode(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Documents × filters, and words × filters for the words that are not padding."""
        document, position = (ids != PADDING).nonzero().T
        flat = ids[document, position]
        starts = (position == 0) | self.ends_sentence[flat].roll(1)
        words = self.embedding(flat)
        windows = [words.roll(1, 0) * ~starts[:, None], words, words.roll(-1, 0) * ~starts.roll(-1)[:, None]]
        states = F.relu(self.norm(self.convolution(torch.cat(windows, dim=1))))
        sentence = (starts.cumsum(0) - 1)[:, None].expand_as(states)
        sentences = states.new_zeros(int(starts.sum()), states.shape[1]).scatter_reduce(0, sentence, states, "amax")
        totals = states.new_zeros(len(ids), states.shape[1]).index_add(0, document[starts], sentences)
        return F.relu(totals / document[starts].bincount()[:, None] @ self.transformation), states

    def features(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encode(ids)[0]

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(ids))

    def loss(
        self,
        source: torch.Tensor,
        y: torch.Tensor,
        target: torch.Tensor,
        initial: torch.Tensor,
        weight: float,
        rho: float,
    ) -> torch.Tensor:
        """Labels, reconstruction of tanh of the `initial` embeddings, ‖W − I‖², and the adversary."""
        ids = nn.utils.rnn.pad_sequence([*source, *target], batch_first=True, padding_value=PADDING)
        features, states = self.encode(ids)
        from_source, from_target = features.split([len(source), len(target)])
        return (
            F.cross_entropy(self.head(from_source), y)
            + F.mse_loss(torch.tanh(self.reconstruction(states)), torch.tanh(initial[ids[ids != PADDING]]))
            + (self.transformation - torch.eye(len(self.transformation), device=ids.device)).square().sum()
            + weight * domain_loss(self.adversary, from_source, from_target, rho)
        )
