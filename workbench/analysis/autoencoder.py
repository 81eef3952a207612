"""Inside the autoencoder: how it changes from epoch to epoch, and what each of its hidden units responds to."""

import numpy as np
import pandas as pd

from workbench import progress
from workbench.analysis import projection
from workbench.analysis.lexicon import exact_beliefs
from workbench.analysis.shift import sample
from workbench.analysis.vocabulary import as_written, pool_texts
from workbench.analysis.word_space import word_space
from workbench.features.text import split_text
from workbench.methods import estimators
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held

N_WORDS = 6  # for each end of a unit
MOSTLY = 0.5  # a unit mostly follows what it correlates with by more than this


@held
def epoch_models(pair: Pair, named: NamedModel) -> list[NamedModel]:
    """An autoencoder as it stood after each epoch of one training run."""
    model = estimators.chosen(named.model)
    if not hasattr(model, "after_each_epoch"):
        raise ValueError(f"{named.title} cannot be followed epoch by epoch. AE-SCL and AE-SCL-SR can.")
    models = model.after_each_epoch(pair.problem(named.tokenizer))
    return [NamedModel(f"epoch {n}", one, f"{named.title}, epoch {n}", "model") for n, one in enumerate(models, 1)]


def by_epoch(pair: Pair, model: ModelLike = "ae-scl-sr") -> pd.DataFrame:
    """One training run of an autoencoder, measured after each epoch. `figures.by_epoch` draws it.

    The loss on held-out unlabeled texts decides when training stops. The target's accuracy is for analysis only.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        AE-SCL, AE-SCL-SR, or a model made from one.

    Returns
    -------
    DataFrame
        `epoch`, the `training loss` and the `validation loss`, the `source accuracy` and `target accuracy` of a
        classifier that is fitted to that epoch's h̃, the measures of `text_map`, and whether that epoch is `kept`.
    """
    named = pair.models.get(model)
    models = epoch_models(pair, named)
    texts = projection.held_out_texts(pair)
    rows: list[dict[str, float]] = []
    for one, losses in zip(models, models[0].model.history_, strict=True):
        progress.announce("Measuring each epoch", len(rows), len(models))
        row = {"epoch": losses["epoch"], "training loss": losses["training"], "validation loss": losses["validation"]}
        for side, labeled in pair.tests().items():
            row[f"{side} accuracy"] = one.model.score(*labeled)
        rows.append(row | projection.measure(one.represent(list(texts.text)), texts))
    table = pd.DataFrame(rows)
    table["kept"] = table.index == table["validation loss"].idxmin()
    return pair.about(table, "Each epoch", named, note="The target's accuracy is for analysis only")


def _correlations(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Pearson's r of each column of `units` with the values. It is 0 where either does not vary."""
    units = units - units.mean(axis=0)
    values = values - values.mean()
    return values @ units / (np.linalg.norm(values) * np.linalg.norm(units, axis=0) + 1e-12)


def hidden_units(pair: Pair, model: ModelLike = "ae-scl-sr") -> pd.DataFrame:
    """What each unit of h̃ responds to. It reads no label of the target. `figures.hidden_units` draws it.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        One whose representation is a sum over n-grams: an autoencoder, SCL-MI or the pivot profiles.

    Returns
    -------
    DataFrame
        The `unit`'s column in `transform`; the `words` that raise it most and those `against` it, by their weights,
        with rare words discounted; and its correlation with the `class` of the source's labeled texts, with the
        `domain` (positive for the target) and with a text's `length` in words. With more than two classes, `class` is
        for the one that it follows most. `follows` names the strongest of the three, if that is over 0.5.
    """
    named = pair.models.get(model)
    space = word_space(pair, named)
    pools = [sample(pool) for pool in pool_texts(pair)]
    texts = pools[0] + pools[1]
    units = named.represent(texts)
    if not exact_beliefs(pair, named) or units.shape[1] != space.weights.shape[1]:
        raise ValueError(f"The units of {named.title} are no sums over words. Those of AE-SCL and AE-SCL-SR are.")

    rows = np.flatnonzero(space.single[: len(space.weights)])
    words = np.array(as_written(pair, [space.names[row] for row in rows]), object)
    lowest_first = np.argsort(space.weights[rows] * space.reliability[rows, None], axis=0).T
    problem = pair.problem()
    labeled = named.represent(problem.texts)
    by_class = np.array([_correlations(labeled, problem.y == number) for number in range(problem.y.max() + 1)])
    strongest = np.abs(by_class).argmax(axis=0, keepdims=True)
    table = pd.DataFrame(
        {
            "unit": range(units.shape[1]),
            "words": [", ".join(words[order[::-1][:N_WORDS]]) for order in lowest_first],
            "against": [", ".join(words[order[:N_WORDS]]) for order in lowest_first],
            "class": by_class[-1] if len(by_class) == 2 else np.take_along_axis(by_class, strongest, axis=0)[0],
            "domain": _correlations(units, np.arange(len(texts)) >= len(pools[0])),
            "length": _correlations(units, np.array([len(split_text(text)) for text in texts])),
        }
    )
    sizes = table[["class", "domain", "length"]].abs()
    table["follows"] = sizes.idxmax(axis=1).where(sizes.max(axis=1) > MOSTLY, "none of these")
    return pair.about(table, "The hidden units", named)
