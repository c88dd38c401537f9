"""Checks one factorisation, without any BLAS call of its own: factor.py lu|cholesky"""

import sys

import numpy as np

N = 200
lower = np.tril(np.random.default_rng(1).integers(-4, 5, (N, N)), -1) + 64 * np.eye(N, dtype=int)
a = lower @ lower.T  # NumPy multiplies integers by itself

if sys.argv[1] == "lu":
    np.testing.assert_allclose(np.linalg.solve(a, a.sum(axis=1)), np.ones(N), rtol=1e-12)
else:
    np.testing.assert_allclose(np.linalg.cholesky(a), lower, atol=1e-12)
