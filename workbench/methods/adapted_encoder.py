"""An encoder that goes on training, on both pools or on the source's labels, before the classifier is fitted.

1. Mask.       Some tokens of each unlabeled text are hidden, and a linear head guesses what stood at each such place.
2. Fine-tune.  Another linear head guesses each labeled source text's class from its vector.
3. Classify.   The heads are thrown away. Logistic regression on the encoder's vectors, with the source's labels.

Either of the first two steps may be left out. In both, the loss is the cross-entropy of the guesses, and only the head
and the encoder's top layers learn.

With mask="pivots" the head must say which pivot was hidden, or that none was. That is AE-SCL's task, given to a
transformer (PERL: Ben-David, Rabinovitz and Reichart 2020). With mask="words" it must say which token was hidden, as in
the encoder's own pretraining (Gururangan et al. 2020).
"""

import copy
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from workbench import progress
from workbench.features import sentences
from workbench.features.masking import UNASKED, Example, hide, make_examples
from workbench.features.pivots import Pivots, split_features
from workbench.features.problem import Problem
from workbench.features.sentences import Encoder
from workbench.methods.pretrained import Pretrained, draw_pool
from workbench.methods.training import History, Weights, load_weights, seeded, weights_of
from workbench.storage.cache import remember
from workbench.storage.identity import identity

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Loss: TypeAlias = Callable[[np.ndarray, np.random.Generator], torch.Tensor]  # of a batch, given as rows of the texts
Task: TypeAlias = Callable[["SentenceTransformer", list[str], str], tuple[nn.Linear, Loss]]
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


def masking(
    pivots: list[str] | None, encoder: "SentenceTransformer", texts: list[str], prefix: str
) -> tuple[nn.Linear, Loss]:
    """The head and the loss for guessing hidden pivots or, with no `pivots`, any hidden tokens."""
    mask_id = encoder.tokenizer.mask_token_id
    if mask_id is None:
        raise ValueError("This encoder has no mask token, so it can only be fine-tuned: mask=None, finetune=True.")
    network = encoder.transformers_model
    examples = make_examples(encoder.tokenizer, [prefix + text for text in texts], encoder.max_seq_length, pivots)
    head = start_head(network, examples)

    def loss(rows: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        hidden = [hide(examples[row], mask_id, rng) for row in rows]
        ids = _padded([ids for ids, _ in hidden], 0, network.device)
        is_token = _padded([np.ones_like(ids) for ids, _ in hidden], 0, network.device)
        answers = _padded([answers for _, answers in hidden], UNASKED, network.device)
        is_asked = answers != UNASKED
        states = network(input_ids=ids, attention_mask=is_token).last_hidden_state  # texts × tokens × width
        total = F.cross_entropy(head(states[is_asked]), answers[is_asked], reduction="sum")
        return total / is_asked.sum().clamp(min=1)

    return head, loss


def labelling(y: np.ndarray, encoder: "SentenceTransformer", texts: list[str], prefix: str) -> tuple[nn.Linear, Loss]:
    """The head and the loss for guessing each text's class from the vector that the encoder's own pooling gives it."""
    from sentence_transformers.util import batch_to_device

    head = nn.LazyLinear(y.max() + 1)

    def loss(rows: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        tokens = encoder.preprocess([texts[row] for row in rows], prompt=prefix)
        vectors = encoder(batch_to_device(tokens, encoder.device))["sentence_embedding"]  # texts × width
        logits = head(F.layer_norm(vectors, vectors.shape[1:]))  # on a unit vector, the head would learn too slowly
        return F.cross_entropy(logits, torch.tensor(y[rows], device=encoder.device))

    return head, loss


def _batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One pass, in random batches of texts of about the same length."""
    shuffled = rng.permutation(len(lengths))
    ordered = shuffled[np.argsort(lengths[shuffled], kind="stable")]
    return [ordered[start : start + size] for start in rng.permutation(np.arange(0, len(ordered), size))]


def _step(optimizer: torch.optim.Optimizer, rate: float, loss: torch.Tensor) -> float:
    [group] = optimizer.param_groups
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(group["params"], 1.0)
    group["lr"] = rate
    optimizer.step()
    return loss.item()


class AdaptedEncoder(Pretrained):
    """Train a copy of a pretrained encoder on both pools, on the source's labels or on both, and use its vectors.

    Parameters
    ----------
    model
        The encoder: a name on Hugging Face, "multilingual", a folder or a SentenceTransformer. It is left unchanged.
    mask
        "pivots" hides pivots, and asks which stood there. "words" hides any token. None leaves the pools unread.
    finetune
        Whether the encoder is then trained on the source's labels.
    max_pool
        The most texts that are drawn from each pool.
    training_tokens
        In training, texts are cut after this many tokens. The classifier reads `max_tokens`.
    n_layers
        How many of the encoder's top layers learn.
    epochs
        Passes over the drawn texts in masking, and over the labeled ones in fine-tuning.
    learning_rate
        The highest rate of AdamW.
    batch_size
        Texts in a step.
    """

    choices = {"mask": ("pivots", "words", None)}

    model: Encoder = "sentence-transformers/all-MiniLM-L6-v2"
    mask: str | None = "pivots"
    finetune: bool = False
    pivots: Pivots = None
    n_pivots: int = 100
    floor: int = 10
    max_pool: int = 2500
    training_tokens: int = 96
    n_layers: int = 4
    epochs: int = 1
    learning_rate: float = 3e-4
    batch_size: int = 16

    @property
    def adapts(self) -> bool:  # type: ignore[override]
        return self.mask is not None

    def _fit(self, problem: Problem, seed: int) -> None:
        if not sentences.is_pretrained(self.model):
            raise TypeError("Only a pretrained encoder can be trained further: give a name, a folder or the model.")
        if self.mask != "pivots" and self.pivots is not None:
            raise ValueError(f'mask={self.mask!r} uses no pivots. Leave them out, or use mask="pivots".')
        if not (self.mask or self.finetune):
            raise ValueError("With mask=None, give finetune=True. For a frozen encoder, use Pretrained.")
        self.meet_encoder()
        self.__dict__.pop("pivots_", None)
        self.layers_: Weights = {}
        self.history_: History = []
        pivots = None
        if self.mask == "pivots":
            progress.announce("Pivots")
            pivots, _ = split_features(problem, self, seed)
            self.pivots_ = pivots
        if self.mask:
            texts = draw_pool(problem.source, self.max_pool) + draw_pool(problem.target, self.max_pool)
            self._go_on("Adapting the encoder", functools.partial(masking, pivots), texts, seed)
        if self.finetune:
            task = functools.partial(labelling, problem.y)
            self._go_on("Fine-tuning the encoder", task, problem.texts, seed)
        self._fit_on_source(problem)

    def _go_on(self, title: str, task: Task, texts: list[str], seed: int) -> None:
        """Train `layers_` further, unless the cache has the result."""
        device = sentences.best_device(self.device)
        settings = [self.training_tokens, self.n_layers, self.learning_rate, self.batch_size, self.epochs]
        base = self.encoder_identity()
        key = base and identity(type(self), base, settings, self.encoder_, task, texts, seed, device)
        with progress.terminal_bars():
            self.layers_, history = remember("encoder", key, lambda: self._train(title, task, texts, seed))
        self.history_ += history

    def _train(self, title: str, task: Task, texts: list[str], seed: int) -> tuple[Weights, History]:
        encoder = self.encoder().requires_grad_(False).eval()
        encoder.max_seq_length = min(self.training_tokens, self.encoder_["max_tokens"])
        device = encoder.device.type
        in_16_bits = sentences.has_fast_bfloat16(device)
        if in_16_bits:
            encoder.transformers_model.set_attn_implementation("eager")  # fused attention's gradient is slow there
        layers = top_layers(encoder.transformers_model, self.n_layers).requires_grad_(True)
        prefix = self.encoder_["prefix"]
        lengths = np.minimum(sentences.n_tokens(encoder, texts, prefix), encoder.max_seq_length)
        n_steps = self.epochs * math.ceil(len(texts) / self.batch_size)
        history: History = []
        done = 0
        with seeded(seed, str(encoder.device)) as rng:
            head, loss_of = task(encoder, texts, prefix)
            head.to(encoder.device)
            optimizer = torch.optim.AdamW([*layers.parameters(), *head.parameters()], fused=device != "mps")
            for epoch in range(1, self.epochs + 1):
                losses = []
                for rows in _batches(lengths, self.batch_size, rng):
                    progress.announce(title, done, n_steps)
                    done += 1
                    share_done = done / (n_steps + 1)
                    rate = self.learning_rate * min(share_done / WARM_UP, (1 - share_done) / (1 - WARM_UP))
                    with torch.autocast("cpu", enabled=in_16_bits):  # the weights keep their 32 bits
                        loss = loss_of(rows, rng)
                    losses.append(_step(optimizer, rate, loss))
                history.append({"epoch": epoch, "training": float(np.mean(losses))})
        return weights_of(layers), history

    def encoder(self) -> "SentenceTransformer":
        """The adapted encoder, as a new SentenceTransformer that you may save or use elsewhere."""
        encoder = copy.deepcopy(sentences.loaded(self.model))
        if not encoder.transformers_model:
            raise ValueError("This encoder is no transformer, so it cannot be trained further.")
        encoder.float().to(sentences.best_device(self.device))  # a checkpoint in 16 bits is too coarse to train
        if self.layers_:
            load_weights(top_layers(encoder.transformers_model, self.n_layers), self.layers_)
        return encoder

    def encoder_identity(self) -> str | None:
        base = sentences.identity_of(self.model)
        return base and identity(base, self.layers_)
