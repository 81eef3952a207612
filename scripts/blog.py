"""Why AE-SCL-SR falls short of the paper on Blog: the pool's repeats, the threshold, or a few sentences?"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench import progress
from workbench.analysis.significance import Runs, difference_over_runs
from workbench.corpora import download
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.pair.pair import Pair

PIVOTS = (100, 500)  # the ends of the paper's grid


def papers_blog() -> Domain:
    """Blog with its pool as the paper had it: every line, repeats and copies of test sentences included."""
    entry = next(entry for path, entry in download.manifest().items() if path.endswith("/blogUN.txt"))
    lines = download.fetch(entry).read_text(encoding="utf-8").split("\n")
    return replace(load_domain("blog"), unlabeled=[line.strip() for line in lines if line.strip()], notes={})


def _right(source: str, blog: Domain) -> dict[str, np.ndarray]:
    """Which test rows AE-SCL-SR gets right, with its number of pivots chosen on the source."""
    pair = Pair(source, blog)
    model = max((pair.model("ae-scl-sr", n_pivots=n) for n in PIVOTS), key=lambda one: one.score(*pair.development))
    scores = model.predict_proba(blog.texts)[:, -1]
    positive = pair.answers == model.classes_[-1]
    cuts = {"its own threshold": 0.5, "the true class shares": np.quantile(scores, 1 - positive.mean())}
    return {name: ((scores > cut) == positive)[None].astype(float) for name, cut in cuts.items()}


def protocol() -> pd.DataFrame:
    """Accuracy on all rows, over the four sources on the first fold. In its 95% interval, copies count as one text.

    The threshold for the true class shares reads the test labels: it is a diagnosis, and no method's score.
    """
    pools = {"distinct texts": load_domain("blog"), "the paper's": papers_blog()}
    right: dict[tuple[str, str], list[np.ndarray]] = {}
    for done, (pool, source) in enumerate(itertools.product(pools, REVIEW_DOMAINS)):
        progress.announce("Blog", done, len(pools) * len(REVIEW_DOMAINS))
        for threshold, outcomes in _right(source, pools[pool]).items():
            right.setdefault((pool, threshold), []).append(outcomes)
    ours = np.array(right["distinct texts", "its own threshold"])
    theirs = np.array(right["the paper's", "its own threshold"])
    shared = np.array(right["the paper's", "the true class shares"])
    gains = {("the paper's minus distinct texts", "its own threshold"): theirs - ours}
    gains["the paper's", "the true class shares minus its own"] = shared - theirs
    copies = exact_groups(pools["distinct texts"].texts)
    rows = []
    for key, by_source in (right | gains).items():
        interval = difference_over_runs([Runs("blog", part, copies) for part in by_source])
        rows.append((*key, *(part.mean() for part in by_source), *interval[:3]))
    return pd.DataFrame(rows, columns=["pool", "threshold", *REVIEW_DOMAINS, "mean", "low", "high"])
