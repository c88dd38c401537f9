"""Seeded data for program_jobs.py.

Nothing here calls the BLAS: that would warm blasd, or wake the host's threads, off the clock.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

# By name, so that neither a type check nor a list of the jobs needs NumPy.
np: Any = import_module("numpy") if find_spec("numpy") else None


def uniform(*shape: int, seed: int = 0, dtype: str = "float64") -> Any:
    """Elements between -1 and 1."""
    values = np.random.default_rng([seed, *shape]).random(shape, dtype)
    values *= 2
    values -= 1
    return values


def square(n: int, seed: int = 0) -> Any:
    """Its eigenvalues fill the unit circle, so that its powers neither overflow nor vanish."""
    a = uniform(n, n, seed=seed)
    a *= (3 / n) ** 0.5
    return a


def well_conditioned(n: int) -> Any:
    """Its condition number is about 3, and its rows are shuffled so that LU has to pivot."""
    a = square(n)
    a[np.random.default_rng(n).permutation(n), np.arange(n)] += 3
    return a


def symmetric(n: int, shift: float = 0) -> Any:
    """Its eigenvalues lie within about 2 of `shift`."""
    a = uniform(n, n)
    a *= (1.5 / n) ** 0.5
    band = 128  # transposing a few rows at a time is faster, and needs no second matrix
    for i in range(0, n, band):
        rows = a[i : i + band, i:] + a[i:, i : i + band].T
        a[i : i + band, i:], a[i:, i : i + band] = rows, rows.T
    a[np.diag_indices(n)] += shift
    return a


def regression(samples: int, features: int, dtype: str = "float64") -> tuple[Any, Any]:
    """Features, and a target that is linear in them but for noise."""
    x = uniform(samples, features, dtype=dtype)
    signal = np.einsum("ij,j->i", x, uniform(features, seed=1, dtype=dtype))
    return x, signal * (3 / features**0.5) + uniform(samples, seed=2, dtype=dtype)
