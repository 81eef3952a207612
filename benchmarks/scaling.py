"""AE-SCL-SR with 15,000 and with 150,000 distinct unlabeled reviews, from the benchmark and the Amazon categories."""

import numpy as np
from measure import cold

import workbench as wb
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.corpora.public import CATEGORIES, REVIEW_DOMAINS

MEDIA = ("books", "dvd", "kindle", "movies", "video", "music", "vinyl", "apps", "toys")


def fit(texts: list[str], labels: list[str], source: list[str], target: list[str]) -> int:
    return len(wb.AESCLSR().fit(texts, labels, source, target).non_pivots_)


if __name__ == "__main__":
    domains = [wb.load_domain(name) for name in (*REVIEW_DOMAINS, *CATEGORIES)]
    reviews = [
        (text, any(word in domain.name for word in MEDIA))
        for domain in domains
        for text in domain.unlabeled + (domain.texts if domain.name in CATEGORIES else [])
    ]
    distinct = np.flatnonzero(first_copies(exact_groups([text for text, _ in reviews])))
    order, training, seconds = np.random.default_rng(0).permutation(distinct), wb.Pair("books", "kitchen").training, []
    for size in (15_000, 150_000):
        pools = [[reviews[row][0] for row in order[:size] if reviews[row][1] == media] for media in (True, False)]
        measured = cold(fit, *training, *pools)
        print(f"{sum(map(len, pools)):,} reviews, with the number of non-pivots as the result:", measured, flush=True)
        seconds.append(measured["seconds"])
    print(f"{seconds[1] / seconds[0]:.1f} times the time")
