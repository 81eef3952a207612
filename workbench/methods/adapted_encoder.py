"""An encoder that goes on training on both pools before the classifier is fitted.

1. Hide.      Some tokens of each unlabeled text are replaced by the mask token.
2. Guess.     A linear head on the encoder's last layer guesses what stood at each hidden place.
3. Loss.      The cross-entropy of those guesses. Only the head and the encoder's top layers learn.
4. Classify.  The head is thrown away. Logistic regression on the encoder's vectors, with the source's labels.

With mask="pivots" the head must say which pivot was hidden, or that none was. That is AE-SCL's task, given to a
transformer (PERL: Ben-David, Rabinovitz and Reichart 2020). With mask="words" it must say which token was hidden, as in
the encoder's own pretraining (Gururangan et al. 2020).
"""

import copy
import math
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from workbench import progress
from workbench.features import encoders, sentences
from workbench.features.masking import UNASKED, Example, hide, make_examples
from workbench.features.pivots import Pivots, split_features
from workbench.features.problem import Problem
from workbench.features.sentences import Encoder
from workbench.methods.pretrained import Pretrained, draw_pool
from workbench.methods.training import History, Weights, seeded
from workbench.storage.cache import remember
from workbench.storage.identity import identity

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

WARM_UP = 0.1  # the share of the steps in which the learning rate rises. It then falls to zero.


def top_layers(network: nn.Module, count: int) -> nn.ModuleList:
    """The last `count` layers of a transformer, or all of them if it has fewer."""
    for part in network.modules():
        if isinstance(part, nn.ModuleList) and len(part) == network.config.num_hidden_layers:
            return part[-count:]
    raise ValueError(f"The layers of a {type(network).__name__} cannot be found, so it cannot be adapted.")


def start_head(network: nn.Module, examples: list[Example]) -> nn.Linear:
    """Number the answers from 0, in place, and make a head that starts by guessing each at its base rate.

    An answer's row starts as the mean embedding of its tokens, so that similar words ask for similar states.
    """
    ids = np.concatenate([example.ids for example in examples])
    chances = np.concatenate([example.chances for example in examples])
    known, numbers = np.unique(np.concatenate([example.answers for example in examples]), return_inverse=True)
    for example in examples:
        example.answers = np.searchsorted(known, example.answers)
    embeddings = network.get_input_embeddings().weight.detach().cpu()
    head = nn.Linear(network.config.hidden_size, len(known))
    if embeddings.shape[1] == head.in_features:
        order = np.argsort(numbers, kind="stable")
        offsets = np.searchsorted(numbers[order], np.arange(len(known)))
        rows = F.embedding_bag(torch.tensor(ids[order]), embeddings, torch.tensor(offsets), mode="mean")
        head.weight.data = 0.5 * F.normalize(rows - rows.mean(dim=0), dim=1)
    rates = np.bincount(numbers, chances) + 1e-3
    head.bias.data = torch.tensor(np.log(rates / rates.sum()), dtype=torch.float32)
    return head


def _padded(rows: list[np.ndarray], filler: int, device: torch.device) -> torch.Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=filler).to(device)


def _batches(examples: list[Example], size: int, rng: np.random.Generator) -> list[list[Example]]:
    """One pass, in random batches of texts of about the same length."""
    shuffled = [examples[row] for row in rng.permutation(len(examples))]
    ordered = sorted(shuffled, key=lambda example: len(example.ids))
    starts = rng.permutation(np.arange(0, len(ordered), size))
    return [ordered[start : start + size] for start in starts]


class AdaptedEncoder(Pretrained):
    """Train a copy of a pretrained encoder to fill in hidden words of both pools, and classify with its vectors.

    Parameters
    ----------
    model
        The encoder: a name on Hugging Face, "multilingual", a folder or a SentenceTransformer. It is left unchanged.
    mask
        "pivots" hides pivots, and asks which stood there. "words" hides any token.
    max_pool
        The most texts that are drawn from each pool.
    training_tokens
        In training, texts are cut after this many tokens. The classifier reads `max_tokens`.
    n_layers
        How many of the encoder's top layers learn.
    epochs
        Passes over the drawn texts.
    learning_rate
        The highest rate of AdamW.
    batch_size
        Texts in a step.
    """

    title = "Adapted encoder"
    adapts = True
    choices = {"mask": ("pivots", "words")}

    model: Encoder = "sentence-transformers/all-MiniLM-L6-v2"
    mask: str = "pivots"
    pivots: Pivots = None
    n_pivots: int = 100
    floor: int = 10
    max_pool: int = 2500
    training_tokens: int = 96
    n_layers: int = 4
    epochs: int = 1
    learning_rate: float = 3e-4
    batch_size: int = 16

    def _fit(self, problem: Problem, seed: int) -> None:
        if not sentences.is_pretrained(self.model):
            raise TypeError("Only a pretrained encoder can be trained further: give a name, a folder or the model.")
        if self.mask == "words" and self.pivots is not None:
            raise ValueError('mask="words" uses no pivots. Leave them out, or use mask="pivots".')
        self.meet_encoder()
        self.__dict__.pop("pivots_", None)
        pivots = None
        if self.mask == "pivots":
            progress.announce("Pivots")
            pivots, _ = split_features(problem, self, seed)
            self.pivots_ = pivots
        texts = draw_pool(problem.source, self.max_pool) + draw_pool(problem.target, self.max_pool)
        device = encoders.best_device(self.device)
        settings = {name: value for name, value in self.get_params(deep=False).items() if name not in ("model", "C")}
        base = sentences.identity_of(self.model)
        key = base and identity(type(self), base, settings, self.encoder_, pivots, texts, seed, device)
        with progress.terminal_bars():
            self.layers_, self.history_ = remember("encoder", key, lambda: self._adapt(texts, pivots, seed, device))
        self._fit_on_source(problem)

    def _copy_of_encoder(self, device: str) -> "SentenceTransformer":
        encoder = copy.deepcopy(sentences.loaded(self.model, "cpu")).to(device)
        if getattr(encoder[0], "auto_model", None) is None or encoder.tokenizer.mask_token_id is None:
            raise ValueError("This encoder is no transformer with a mask token, so it cannot be adapted.")
        return encoder

    def _adapt(self, texts: list[str], pivots: list[str] | None, seed: int, device: str) -> tuple[Weights, History]:
        encoder = self._copy_of_encoder(device)
        network = encoder[0].auto_model.requires_grad_(False).eval()
        if encoders.has_fast_bfloat16(device):
            network.set_attn_implementation("eager")  # the gradient of PyTorch's fused attention is slow in 16 bits
        layers = top_layers(network, self.n_layers).requires_grad_(True)
        length = min(self.training_tokens, self.encoder_["max_tokens"])
        texts = [self.encoder_["prefix"] + text for text in texts]
        examples = make_examples(encoder.tokenizer, texts, length, pivots)
        with seeded(seed, device) as rng:
            head = start_head(network, examples).to(device)
            optimizer = torch.optim.AdamW([*layers.parameters(), *head.parameters()], fused=device != "mps")
            n_steps = self.epochs * math.ceil(len(examples) / self.batch_size)
            history: History = []
            done = 0
            for epoch in range(1, self.epochs + 1):
                losses = []
                for batch in _batches(examples, self.batch_size, rng):
                    progress.announce("Adapting the encoder", done, n_steps)
                    done += 1
                    share_done = done / (n_steps + 1)
                    rate = self.learning_rate * min(share_done / WARM_UP, (1 - share_done) / (1 - WARM_UP))
                    hidden = [hide(example, encoder.tokenizer.mask_token_id, rng) for example in batch]
                    losses.append(_step(network, head, optimizer, rate, hidden))
                history.append({"epoch": epoch, "training": float(np.mean(losses))})
        return {name: tensor.cpu().numpy() for name, tensor in layers.state_dict().items()}, history

    def encoder(self) -> "SentenceTransformer":
        """The adapted encoder, as a new SentenceTransformer that you may save or use elsewhere."""
        encoder = self._copy_of_encoder(encoders.best_device(self.device))
        weights = {name: torch.tensor(array) for name, array in self.layers_.items()}
        top_layers(encoder[0].auto_model, self.n_layers).load_state_dict(weights)
        return encoder

    def encoder_identity(self) -> str | None:
        base = sentences.identity_of(self.model)
        return base and identity(base, self.layers_)


def _step(
    network: nn.Module,
    head: nn.Linear,
    optimizer: torch.optim.Optimizer,
    rate: float,
    hidden: list[tuple[np.ndarray, np.ndarray]],
) -> float:
    """Take one step of training on a batch from `hide`, and return its loss."""
    device = head.weight.device
    ids = _padded([ids for ids, _ in hidden], 0, device)
    is_token = _padded([np.ones_like(ids) for ids, _ in hidden], 0, device)
    answers = _padded([answers for _, answers in hidden], UNASKED, device)
    is_asked = answers != UNASKED
    with torch.autocast("cpu", enabled=encoders.has_fast_bfloat16(device.type)):  # the weights keep their 32 bits
        states = network(input_ids=ids, attention_mask=is_token).last_hidden_state  # texts × tokens × width
        total = F.cross_entropy(head(states[is_asked]), answers[is_asked], reduction="sum")
    loss = total / is_asked.sum().clamp(min=1)
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.param_groups[0]["lr"] = rate
    optimizer.step()
    return loss.item()
