"""What it costs to read a review, on one thread and with no cache, in one run.

First sentence-transformers' own batches against ours. Then each kind of model of the study `baselines`, predicting.
"""

import os
import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

import workbench as wb
from workbench import progress
from workbench.features import hub, sentences
from workbench.studies.benchmark import RING

N_TEXTS = 60  # of each of the four domains


def timed(work: Callable[..., np.ndarray], *arguments: object) -> tuple[np.ndarray, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def batches(texts: list[str]) -> None:
    encoder = sentences.loaded(hub.ENGLISH)
    encoder.encode(texts[:2])
    theirs, usual = timed(encoder.encode, texts)
    ours, quick = timed(sentences.encode, encoder, texts, "", encoder.max_seq_length)
    print(f"{usual / quick:.1f} times as fast: {quick:.1f} s against {usual:.1f} s")
    print(f"The least cosine between a text's two vectors: {np.sum(ours[:, :-1] * theirs, axis=1).min():.6f}")


def predicting(texts: list[str]) -> None:
    """A transformer's speed does not depend on what it was fitted on, so a few texts do for those."""
    source, target = map(wb.load_domain, RING[0])
    models = {
        "tf-idf": (wb.Tfidf(), 1600),
        "self-training, with any teacher": (wb.SelfTraining(teacher="tfidf"), 1600),
        "MiniLM, frozen or trained": (wb.Pretrained(model=wb.AdaptedEncoder.model, max_tokens=128), 20),
        "frozen E5": (wb.Pretrained(max_tokens=128), 20),
        "prompted": (wb.Prompted(max_tokens=128), 20),
    }
    seconds = {}
    for name, (model, n_labeled) in models.items():
        rows = np.random.default_rng(0).permutation(len(source.texts))[:n_labeled]
        model.fit([source.texts[row] for row in rows], np.array(source.labels)[rows], None, target.unlabeled[:2000])
        model.predict(["This opens the model."])
        seconds[name] = timed(model.predict, texts)[1] * 1000 / len(texts)
        print(f"{name}: {seconds[name]:.2f} s for 1,000 reviews, {seconds[name] / seconds['tf-idf']:.0f} times tf-idf")


def main() -> None:
    texts = [text for name, _ in RING for text in wb.load_domain(name).unlabeled[-N_TEXTS:]]
    os.environ["WORKBENCH_CACHE"] = "off"
    with threadpool_limits(1), progress.listen(lambda step: None):
        batches(texts)
        predicting(texts)


if __name__ == "__main__":
    main()
