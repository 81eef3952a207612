"""How a method says that it is linear in a text's n-grams, so that it can be explained exactly.

Such a method has `linear_terms(texts)`, which returns a list of `Term`s. Up to a constant for each class, the texts'
logits are the sum of `term.values @ term.weights` over that list. If its settings make it non-linear, it returns None.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Term:
    """One product in a linear model's scores: `values @ weights`.

    Parameters
    ----------
    names : sequence of str
        The n-grams that this term reads. Other terms may read the same ones.
    values : sparse array, texts × n-grams
        What the model sees of each n-gram in each text: 1 if it is there, say, or its tf-idf.
    weights : array, n-grams × classes
        What one unit of each value adds to each class's logit.
    adapted : bool
        Whether the weights come through a learned representation or from the target's texts, and not directly from
        the source's labels.
    characters : bool
        Whether the names are runs of characters, and not of words.
    """

    names: Sequence[str]
    values: sparse.csr_array
    weights: np.ndarray
    adapted: bool = False
    characters: bool = False
