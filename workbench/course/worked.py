"""Six sentences, from counts to pivots to h̃: small enough to do by hand, and done by the package's own functions."""

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.course.exercises.linear import pivot_profiles
from workbench.features.ngrams import ngrams
from workbench.features.pivots import mutual_information

SENTENCES = [
    ("Great, gripping story.", "positive"),
    ("Really gripping story.", "positive"),
    ("Awful, dull story.", "negative"),
    ("Really dull story.", "negative"),
    ("Really great, sturdy pan.", ""),
    ("Really awful, flimsy pan.", ""),
]
TEXTS, LABELS = (np.array(column) for column in zip(*SENTENCES, strict=True))
IS_SOURCE = LABELS != ""
PIVOTS = ["great", "awful"]
NON_PIVOTS = ["gripping", "dull", "story", "really", "sturdy", "flimsy", "pan"]


def _holds(words: list[str]) -> sparse.csr_array:
    return ngrams(TEXTS.tolist()).binary(words)


def six_sentences() -> pd.DataFrame:
    return pd.DataFrame({"domain": np.where(IS_SOURCE, "source", "target"), "sentence": TEXTS, "label": LABELS})


def six_sentences_counted() -> pd.DataFrame:
    """Each word's sentences, and its mutual information with the label. With a floor of 1, the best two are pivots."""
    x = _holds(PIVOTS + NON_PIVOTS)
    table = pd.DataFrame(
        {"word": PIVOTS + NON_PIVOTS}
        | {name or "target": x[name == LABELS].sum(axis=0).astype(int) for name in ("positive", "negative", "")}
        | {"mutual information": mutual_information(x[IS_SOURCE], LABELS[IS_SOURCE])}
    )
    table["in both domains"] = (table.positive + table.negative > 0) & (table.target > 0)
    chosen = table[table["in both domains"]].nlargest(2, "mutual information")
    table["pivot"] = table.word.isin(chosen.word)
    return table.sort_values("mutual information", ascending=False, kind="stable").reset_index(drop=True)


def six_sentences_profiled() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each non-pivot's profile, and each sentence as the sum of its words' profiles."""
    words = _holds(NON_PIVOTS).toarray()
    profiles = pd.DataFrame(pivot_profiles(words, _holds(PIVOTS).toarray(), ~IS_SOURCE), NON_PIVOTS, PIVOTS)
    return profiles.reset_index(names="word"), six_sentences().join(words @ profiles)


def six_sentences_encoded(learning_rate: float = 48.0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The encoder's weights, and each sentence's h̃, after one step from zero. One unit, and a decoder of (1, −1)."""
    import torch

    from workbench.methods.ae_scl import forward, pivot_loss

    x_np, encoder = _holds(NON_PIVOTS), torch.zeros(len(NON_PIVOTS), 1, requires_grad=True)
    decoder = torch.tensor([[1.0], [-1.0]])
    w = {"encoder": encoder, "encoder_bias": torch.zeros(1), "decoder": decoder, "decoder_bias": -decoder[:, 0] / 2}
    (gradient,) = torch.autograd.grad(pivot_loss(x_np, _holds(PIVOTS), w), encoder)
    w["encoder"] = 0 - learning_rate * gradient
    weights, h_tilde = (part[:, 0].numpy().round(4) + 0.0 for part in (w["encoder"], forward(x_np, w)["h_tilde"]))
    return pd.DataFrame({"non-pivot": NON_PIVOTS, "weight": weights}), six_sentences().assign(**{"h̃": h_tilde})
