"""Exercises: AE-SCL in five pieces."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from workbench.course.checking import Exercise

NO_GRADIENT = "leaving PyTorch (`.item()`, `.numpy()`, `.detach()` or `torch.tensor`), which cuts off the gradient."


def forward(x: Tensor, w_h: Tensor, b_h: Tensor, w_r: Tensor, b_r: Tensor) -> tuple[Tensor, Tensor]:
    """h̃ (texts × dim) and r (texts × pivots). x is texts × non-pivots, w_h dim × non-pivots, w_r pivots × dim."""
    h_tilde = x @ w_h.T
    h = torch.sigmoid(h_tilde + b_h)
    return h_tilde, torch.sigmoid(h @ w_r.T + b_r)


def pivot_loss(r: Tensor, pivots: Tensor) -> Tensor:
    """The cross-entropy of the probabilities r against the 0s and 1s of `pivots`: the mean over texts and pivots."""
    return -(pivots * torch.log(r) + (1 - pivots) * torch.log(1 - r)).mean()


def frozen_decoder(vectors: Tensor) -> nn.Linear:
    """A layer from h to the pivots' logits. Its weight is `vectors` (pivots × dim) for good; its bias still learns."""
    layer = nn.Linear(vectors.shape[1], vectors.shape[0])
    layer.weight = nn.Parameter(vectors.clone(), requires_grad=False)
    return layer


def train_epoch(batches: list, loss_of: Callable[[Any], Tensor], optimizer: torch.optim.Optimizer) -> float:
    """Take one step of the optimizer on `loss_of(batch)` for each batch in turn. Return the mean of those losses."""
    total = 0.0
    for batch in batches:
        optimizer.zero_grad()
        loss = loss_of(batch)
        loss.backward()
        optimizer.step()
        total += loss.item()
    return total / len(batches)


def kept_epoch(losses: list[float]) -> int:
    """Given each epoch's validation loss: the last epoch before it first fails to fall, counting from 1."""
    for epoch in range(1, len(losses)):
        if losses[epoch] >= losses[epoch - 1]:
            return epoch
    return len(losses)


def tensor(values: Any) -> Tensor:
    return torch.tensor(np.round(values, 2), dtype=torch.float32)


def gradient(output: Any, *inputs: Tensor) -> list[Tensor | None]:
    """Of the sum of `output`, for each input. None if it does not reach that input."""
    if not getattr(output, "requires_grad", False):
        return [None] * len(inputs)
    return list(torch.autograd.grad(output.sum(), inputs, allow_unused=True))


def _layers(function: Callable, **case: Tensor) -> dict[str, object]:
    names = ("w_h", "b_h", "w_r", "b_r")
    learned = [case[name].requires_grad_() for name in names]
    if not isinstance(result := function(*case.values()), tuple | list) or len(result) != 2:
        return {"h̃": result}
    reached = [name for name, found in zip(names, gradient(result[1], *learned), strict=True) if found is not None]
    return {"h̃": result[0], "r": result[1], "weights that r's gradient reaches": reached}


def _loss(function: Callable, r: Tensor, pivots: Tensor) -> dict[str, object]:
    loss = function(r.requires_grad_(), pivots)
    return {"loss": loss, "its gradient for r": gradient(loss, r)[0]}


def _decoder(function: Callable, vectors: Tensor) -> dict[str, object]:
    if not isinstance(layer := function(vectors), nn.Linear):
        return {"weight": None if layer is None else f"a {type(layer).__name__}, not an nn.Linear"}
    learns = [name for name, parameter in layer.named_parameters() if parameter.requires_grad]
    return {"weight": layer.weight, "bias's shape": getattr(layer.bias, "shape", None), "what learns": learns}


class _Descent:
    """Plain SGD. PyTorch's own takes seconds to import."""

    def __init__(self, weight: Tensor) -> None:
        self.weight, self.param_groups = weight, [{"params": [weight], "lr": 0.25}]

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.weight.grad = None

    def step(self, closure: Callable | None = None) -> Any:
        loss = closure and closure()
        if self.weight.grad is not None:
            self.weight.data -= 0.25 * self.weight.grad
        return loss


def _descend(function: Callable, batches: list[float]) -> dict[str, object]:
    weight = torch.zeros((), requires_grad=True)
    loss = function(batches, lambda batch: (weight - batch) ** 2, _Descent(weight))
    return {"mean loss": loss, "w afterwards": weight}


def _epoch(steps: str, batches: list, loss_of: Callable, optimizer: Any) -> float:
    """An epoch that takes these steps, in this order, for each batch."""
    losses = []
    for batch in batches:
        losses.append(loss_of(batch))
        for step in steps.split():
            getattr(losses[-1] if step == "backward" else optimizer, step)()
    return torch.stack(losses).mean().item()


def _network(rng: np.random.Generator, n: int) -> tuple[Tensor, ...]:
    weights = (tensor(rng.normal(size=shape)) for shape in ((2, n), 2, (3, 2), 3))
    return tensor(rng.integers(2, size=(n - 2, n))), *weights


def _changed(vectors: Tensor, change: Callable[[nn.Linear], Any]) -> nn.Linear:
    change(layer := frozen_decoder(vectors))
    return layer


EXERCISES = [
    Exercise(
        forward,
        notebook="02",
        difficulty=2,
        minutes=10,
        examples=[tuple(map(tensor, ([[1, 0, 1]], [[1, 2, 0], [0, 1, -1]], [0.5, 0.5], [[2, -1]], [-1])))],
        draw=_network,
        hints=[
            "Texts are rows here, so the equations' w x is `x @ w.T`.",
            "h̃ has no bias and no sigmoid. Both come next, for h, and again for r: `torch.sigmoid`.",
        ],
        mistakes={
            "adding the bias to h̃. It belongs to h.": lambda x, w, b, *rest: (x @ w.T + b, forward(x, w, b, *rest)[1]),
            "returning h, and not h̃.": lambda x, w, b, *rest: ((x @ w.T + b).sigmoid(), forward(x, w, b, *rest)[1]),
            "leaving out the hidden layer's sigmoid.": lambda x, w, b, v, c: (
                x @ w.T,
                ((x @ w.T + b) @ v.T + c).sigmoid(),
            ),
            "returning the logits. r is their sigmoid.": lambda x, w, *rest: (x @ w.T, forward(x, w, *rest)[1].logit()),
            "a softmax over the pivots. A text may hold several, so each gets a sigmoid.": lambda x, w, *rest: (
                x @ w.T,
                forward(x, w, *rest)[1].logit().softmax(dim=1),
            ),
            "a missing transpose. Texts are rows, so it is `x @ w_h.T`.": lambda x, w, *rest: forward(x, w.T, *rest),
            NO_GRADIENT: lambda *given: tuple(part.detach() for part in forward(*given)),
        },
        observe=_layers,
    ),
    Exercise(
        pivot_loss,
        notebook="02",
        difficulty=1,
        minutes=10,
        examples=[
            (tensor(r), tensor(pivots))
            for r, pivots in (
                ([[0.8]], [[1]]),
                ([[0.8]], [[0]]),
                ([[0.8, 0.4]], [[1, 0]]),
                ([[0.8], [0.4]], [[1], [1]]),
            )
        ],
        draw=lambda rng, n: (tensor(rng.uniform(0.05, 0.95, (n, 3))), tensor(rng.integers(2, size=(n, 3)))),
        hints=[
            "A pivot that is there costs −log r, and one that is not costs −log(1 − r).",
            "Multiply the first by `pivots` and the second by `1 - pivots`, add them, and take `.mean()`.",
        ],
        mistakes={
            "leaving out the minus sign, as the paper's own formula does.": lambda r, p: -pivot_loss(r, p),
            "summing, and not averaging.": lambda r, p: pivot_loss(r, p) * r.numel(),
            "averaging over the texts, but not over the pivots.": lambda r, p: pivot_loss(r, p) * r.shape[1],
            "ignoring the absent pivots, so that predicting 1 everywhere is free.": lambda r, p: -(p * r.log()).mean(),
            "treating r as logits. It is already a probability.": lambda r, p: pivot_loss(r.sigmoid(), p),
            NO_GRADIENT: lambda r, p: pivot_loss(r, p).item(),
        },
        observe=_loss,
    ),
    Exercise(
        train_epoch,
        notebook="02",
        difficulty=2,
        minutes=10,
        examples=[([2.0],), ([2.0, 4.0],)],
        draw=lambda rng, n: (rng.integers(1, 6, n).astype(float).tolist(),),
        hints=[
            "Each batch needs three calls: `optimizer.zero_grad()`, `loss.backward()` and `optimizer.step()`.",
            "`loss.item()` is the loss as a number. Add those up, and divide by the number of batches.",
        ],
        mistakes={
            "never calling `zero_grad`, so that the gradients pile up.": partial(_epoch, "backward step"),
            "no update: `backward` or `step` is missing, or `zero_grad` stands between them.": partial(_epoch, ""),
            "returning the sum of the losses.": lambda batches, *rest: train_epoch(batches, *rest) * len(batches),
            "returning inside the loop, after one batch.": lambda batches, *rest: train_epoch(batches[:1], *rest),
            "returning the last batch's loss.": lambda batches, *rest: [train_epoch([b], *rest) for b in batches][-1],
        },
        observe=_descend,
        setting="Here one weight w starts at 0, a batch's loss is (w − batch)², and the learning rate is 0.25.",
    ),
    Exercise(
        kept_epoch,
        notebook="02",
        difficulty=1,
        minutes=5,
        examples=[([0.5],), ([0.5, 0.6],), ([0.5, 0.4],), ([0.5, 0.5],), ([0.5, 0.6, 0.3],)],
        draw=lambda rng, n: ((0.9 + np.cumsum(rng.choice([-0.1, -0.05, 0.02], n))).round(2).tolist(),),
        hints=["Compare each loss with the one before it. If it never fails to fall, the last epoch is kept."],
        mistakes={
            "counting the epochs from 0.": lambda losses: kept_epoch(losses) - 1,
            "taking the lowest loss of all. Training would have stopped before it.": lambda x: np.argmin(x) + 1,
            "keeping the epoch in which the loss rose.": lambda losses: min(kept_epoch(losses) + 1, len(losses)),
            "going on when the loss stays level.": lambda x: kept_epoch([v - 1e-9 * i for i, v in enumerate(x)]),
        },
    ),
    Exercise(
        frozen_decoder,
        notebook="02",
        difficulty=2,
        minutes=10,
        examples=[(tensor([[3, 4]]),)],
        draw=lambda rng, n: (tensor(rng.normal(size=(n, 4))),),
        hints=[
            "`nn.Linear(dim, n_pivots)` has a weight of shape pivots × dim, and a bias.",
            "Replace its weight with `nn.Parameter(vectors, requires_grad=False)`.",
        ],
        mistakes={
            "starting from the vectors without freezing them.": lambda v: frozen_decoder(v).requires_grad_(True),
            "freezing the whole layer. The bias must learn how common each pivot is.": lambda v: frozen_decoder(
                v
            ).requires_grad_(False),
            "a layer with no bias.": lambda v: _changed(v, lambda layer: setattr(layer, "bias", None)),
            "swapping the two sizes: it is `nn.Linear(inputs, outputs)`.": lambda v: _changed(
                v, lambda layer: setattr(layer, "bias", nn.Parameter(torch.zeros(v.shape[1])))
            ),
        },
        observe=_decoder,
    ),
]
