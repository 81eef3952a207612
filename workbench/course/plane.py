"""Made-up domains in two dimensions, where a shift can be seen and every remedy can be scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from workbench.course.exercises.shift import effective_size, em_shares, importance_weights

KINDS = ("covariate", "label", "concept")
REMEDIES = ("no adaptation", "importance weights", "class shares by EM", "target labels (ceiling)")
N_POINTS = 2000
CENTRE = np.array([-1.2, 0.0])
Sample = tuple[np.ndarray, np.ndarray]  # points × 2, and their classes as 0 and 1


@dataclass
class Scene:
    """Two samples, and classifiers as lines: (a, b, c) calls a point positive if a·x₁ + b·x₂ + c > 0."""

    title: str
    source: Sample
    target: Sample
    lines: dict[str, np.ndarray]
    weights: np.ndarray | None = None  # of the source's points
    borders: tuple[np.ndarray, ...] = ()  # for each domain, points along the curve where both classes are as likely

    def accuracies(self) -> pd.DataFrame:
        rows = [
            (name, *(np.mean(_calls(line, x) == y) for x, y in (self.source, self.target)))
            for name, line in self.lines.items()
        ]
        table = pd.DataFrame(rows, columns=["line", "source accuracy", "target accuracy"])
        table.attrs["about"] = self.title
        return table


def _calls(lines: np.ndarray, x: np.ndarray) -> np.ndarray:
    return lines @ np.column_stack([x, np.ones(len(x))]).T > 0


def _line(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    model = LogisticRegression().fit(x, y, None if weights is None else weights / weights.mean())
    return np.append(model.coef_[0], model.intercept_)


def _turned(x: np.ndarray, degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return x @ np.array([[cos, sin], [-sin, cos]])


def _world(rng: np.random.Generator, n: int, move: float = 0, turn: float = 0) -> Sample:
    """The classes are divided by a parabola, so that no line is right everywhere."""
    x = CENTRE + [move, 0] + rng.normal(size=(n, 2)) * [1.0, 1.3]
    seen = CENTRE + _turned(x - CENTRE, turn)
    return x, (rng.random(n) < expit(2 * (seen[:, 1] - 0.45 * seen[:, 0] ** 2 + 1))).astype(int)


def _border(turn: float = 0, log_odds: float = 0) -> np.ndarray:
    """That parabola, in a world that is turned, or whose odds of a positive are changed."""
    across = np.linspace(-6, 6, 61)
    return CENTRE + _turned(np.column_stack([across, 0.45 * across**2 - 1 - log_odds / 2]) - CENTRE, -turn)


def _samples(kind: str, amount: float, seed: int) -> tuple[Sample, Sample]:
    if kind not in KINDS or not 0 <= amount <= 1:
        raise ValueError(f"The kind is one of {KINDS} and the amount is from 0 to 1, not {kind!r} and {amount!r}.")
    rng = np.random.default_rng(seed)
    source = _world(rng, N_POINTS)
    if kind != "label":
        return source, _world(rng, N_POINTS, *((3.5 * amount, 0) if kind == "covariate" else (0, 90 * amount)))
    x, y = _world(rng, 4 * N_POINTS)
    positives = round(N_POINTS * np.interp(amount, [0, 1], [y.mean(), 0.98]))
    rows = rng.permutation(np.append(np.flatnonzero(y)[:positives], np.flatnonzero(1 - y)[: N_POINTS - positives]))
    return source, (x[rows], y[rows])


def _weights(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    judge = make_pipeline(PolynomialFeatures(2), LogisticRegression(max_iter=500))
    judge.fit(np.vstack([source, target]), np.repeat([0, 1], [len(source), len(target)]))
    return importance_weights(judge.predict_proba(source)[:, 1], len(source), len(target))


def shifted(kind: str = "covariate", amount: float = 0.7, seed: int = 0) -> Scene:
    """One kind of shift, with the line that each remedy draws. Only the ceiling sees the target's labels."""
    (x, y), target = _samples(kind, amount, seed)
    unadapted, shares = _line(x, y), np.bincount(y) / len(y)
    positive = expit(target[0] @ unadapted[:2] + unadapted[2])
    estimated = em_shares(np.column_stack([1 - positive, positive]), shares, 100)
    corrected = unadapted + [0, 0, np.diff(np.log(estimated / shares))[0]]
    lines = [unadapted, _line(x, y, _weights(x, target[0])), corrected, _line(*target)]
    title = f"{kind.capitalize()} shift of strength {amount:g}. Positive: {y.mean():.0%} of the source, "
    title += f"{target[1].mean():.0%} of the target"
    odds = logit(target[1].mean()) - logit(y.mean())
    borders = _border(), _border(90 * amount * (kind == "concept"), odds * (kind == "label"))
    return Scene(title, (x, y), target, dict(zip(REMEDIES, lines, strict=True)), borders=borders)


def weighted(amount: float = 0.7, power: float = 1.0, seed: int = 0) -> Scene:
    """Covariate shift, with the importance weights raised to a `power`: 0 ignores them, and 1 takes them whole."""
    (x, y), target = _samples("covariate", amount, seed)
    weights = _weights(x, target[0]) ** power
    lines = {REMEDIES[0]: _line(x, y), REMEDIES[1]: _line(x, y, weights), REMEDIES[3]: _line(*target)}
    worth = f"{len(x):,} source points are worth {effective_size(weights):,.0f}"
    title = f"Shift of {amount:g}, weights to the power {power:g}: {worth}"
    return Scene(title, (x, y), target, lines, weights, (_border(), _border()))


def aligned(move: float = 2.0, share: float = 0.5, turn: float = 0, align: bool = True, seed: int = 0) -> Scene:
    """Two clusters. The target's are moved, resized to a `share` of positives, and turned by some degrees.

    To `align` is to give the target's points the source's mean and covariance, as CORAL does.
    """
    rng = np.random.default_rng(seed)
    y, target_y = ((rng.random(N_POINTS) < positives).astype(int) for positives in (0.5, share))
    x, target = (np.outer(2 * side - 1, [1.5, 0]) + rng.normal(0, 0.6, (N_POINTS, 2)) for side in (y, target_y))
    target = _turned(target, turn) + [move, 0]
    if align:
        source_root, target_root = (linalg.sqrtm(np.cov(side.T)) for side in (x, target))
        target = (target - target.mean(axis=0)) @ linalg.solve(target_root, source_root) + x.mean(axis=0)
    title = f"Moved {move:g}, {share:.0%} positive, turned {turn:g}°, {'aligned' if align else 'not aligned'}"
    return Scene(title, (x, y), (target, target_y), {"trained on the source": _line(x, y)})


def terms(scene: Scene) -> dict[str, float]:
    """Ben-David's bound for the scene's first line, exactly, where H is that line and 600 others."""
    angles, offsets = (grid.ravel() for grid in np.meshgrid(np.radians(np.arange(0, 360, 15)), np.linspace(-6, 6, 25)))
    lines = np.vstack([next(iter(scene.lines.values())), np.column_stack([np.cos(angles), np.sin(angles), offsets])])
    errors, disagreements = [], []
    for x, y in (scene.source, scene.target):
        signs = 2 * _calls(lines, x).astype(np.float32) - 1  # lines × points
        errors.append((1 - signs @ (2 * y - 1) / len(y)) / 2)
        disagreements.append((1 - signs @ signs.T / len(y)) / 2)
    distance = float(np.abs(disagreements[0] - disagreements[1]).max())
    return bound_row(errors[0][0], distance, (errors[0] + errors[1]).min(), errors[1][0])


def bound_row(source: float, half_distance: float, joint: float, target: float) -> dict[str, float]:
    parts = {"source error": source, "½ distance": half_distance, "joint error λ": joint}
    return parts | {"bound": sum(parts.values()), "target error": target}


def alignment_terms(move: float = 2.0, share: float = 0.5, turn: float = 0) -> pd.DataFrame:
    """The bound's terms before and after aligning."""
    cases = {"not aligned": False, "aligned": True}
    table = pd.DataFrame([{"case": name} | terms(aligned(move, share, turn, align)) for name, align in cases.items()])
    table.attrs["about"] = f"Ben-David's bound: moved {move:g}, {share:.0%} positive, turned {turn:g}°"
    return table
