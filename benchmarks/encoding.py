"""Encoding reviews with the default encoder: sentence-transformers' own batches against ours, in one run."""

import time

import numpy as np
from workbench.features.languages import ENGLISH

import workbench as wb
from workbench.features import encoders, sentences

N_TEXTS = 125  # of each domain


def main() -> None:
    encoder = sentences.loaded(ENGLISH, "cpu")
    texts = [text for name in ("books", "kitchen") for text in wb.load_domain(name).texts[:N_TEXTS]]
    encoder.encode(texts[:2])

    started = time.process_time()
    theirs = encoder.encode(texts, normalize_embeddings=True)
    usual = time.process_time() - started
    started = time.process_time()
    ours = encoders.encode(encoder, texts, encoder.max_seq_length)
    quick = time.process_time() - started
    print(f"{usual / quick:.1f} times as fast: {quick:.1f} s against {usual:.1f} s")
    print(f"The least cosine between a text's two vectors: {np.sum(ours * theirs, axis=1).min():.6f}")


if __name__ == "__main__":
    main()
