"""`make test` puts this folder on the path, so that each of the tests' many processes collects its garbage less often.

Importing PyTorch and scikit-learn makes a million objects, which Python would otherwise go through again and again.
"""

import gc

gc.set_threshold(100_000, 50, 100)
