"""Prediction Propagation's default training against a plain one of the same size: full softmax, no length buckets.

Both run phase 1, the reconstruction that takes most of a fit, to its early stop on Amazon → Twitter.
"""

import time

import workbench as wb
from workbench.features.problem import Problem, encode_labels


def phase_one(source: wb.Domain, target: wb.Domain, plain: bool) -> dict[str, float]:
    from workbench.methods import propagation, sequence, training

    if plain:
        sequence.bucketed = lambda ids, rows, size, rng: training.batches(rows, size, rng)
    model = wb.PredictionPropagation(max_length=30, softmax="full" if plain else "sampled")
    model.classes_, y = encode_labels(source.labels)
    data = model._word_ids(Problem(source.texts, y, [], target.unlabeled, None), seed=0)
    with training.seeded(0) as rng:
        network, started = model._build(), time.process_time()
        network.word_bias.data.copy_(
            (propagation.word_frequencies(data.source, len(model.vocabulary_), "cpu") + 1e-5).log()
        )
        history = propagation.run_phase(network, 1, data, not plain, False, rng)
    return {
        "epoch seconds": (time.process_time() - started) / len(history),
        "loss": min(h["validation"] for h in history),
    }


if __name__ == "__main__":
    domains = wb.load_domain("amazon"), wb.load_domain("twitter")
    default, plain = (phase_one(*domains, flag) for flag in (False, True))
    print("default:", default, "plain:", plain)
    print(f"{plain['epoch seconds'] / default['epoch seconds']:.1f} times faster an epoch; ", end="")
    print(f"full-softmax validation loss {default['loss'] / plain['loss'] - 1:+.2%}")
