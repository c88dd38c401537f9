"""Makes level 3 calls on request.

It answers each line, "ROUTINE M N K [FLAG=VALUE...]", with an empty one once the call has returned.
The flags are those of scipy.linalg.blas. The first empty line says that it is ready.
"""

import sys
from functools import cache
from importlib import import_module
from typing import Any

from program_data import np, uniform

blas: Any = import_module("scipy.linalg.blas")
TYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}


@cache
def matrix(precision: str, rows: int, columns: int, transposed: int = 0, seed: int = 0) -> Any:
    """In Fortran's order, which SciPy does not copy. Its triangles are well conditioned."""
    if transposed:
        return matrix(precision, columns, rows, seed=seed)
    a = uniform(columns, rows, seed=seed).astype(TYPES[precision]).T
    np.fill_diagonal(a, rows)
    return a


def call(name: str, m: int, n: int, k: int, flags: dict[str, int]) -> None:
    precision, routine = name[0], name[1:]
    if routine == "gemm":
        operands = [
            matrix(precision, m, k, flags["trans_a"]),
            matrix(precision, k, n, flags["trans_b"], seed=1),
        ]
    elif "side" in flags:
        order = n if flags["side"] else m
        operands = [matrix(precision, order, order), matrix(precision, m, n, seed=1)]
    else:
        seeds = range(2 if routine.endswith("2k") else 1)
        operands = [matrix(precision, n, k, flags["trans"], seed) for seed in seeds]
    getattr(blas, name)(1.0, *operands, **flags)


def main() -> None:
    print(flush=True)
    for line in sys.stdin:
        name, m, n, k, *words = line.split()
        flags = {flag: int(value) for flag, value in (word.split("=") for word in words)}
        call(name, int(m), int(n), int(k), flags)
        print(flush=True)


if __name__ == "__main__":
    main()
