"""From texts to numbers: tokens, n-gram counts, pivots, word vectors and sentence embeddings."""
