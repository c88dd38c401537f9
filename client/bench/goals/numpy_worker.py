"""Times NumPy and SciPy on request. dropin.py describes the exchange."""

import sys
from collections.abc import Callable
from importlib import import_module
from time import perf_counter
from typing import Any

TURN_SECONDS = 0.01
COLD_START_MATTERS_BELOW = 0.05

np: Any = import_module("numpy")  # by name, so that type checks need neither package


def make_job(name: str, n: int) -> Callable[[], Any]:
    random = np.random.default_rng(n)
    a, b = random.uniform(-1, 1, (2, n, n))
    definite = a + a.T + 4 * n**0.5 * np.eye(n)
    if name in ("dsyrk", "dtrsm"):
        blas: Any = import_module("scipy.linalg.blas")
        # Transposed, they are in Fortran's order, which SciPy does not copy.
        if name == "dsyrk":
            return lambda: blas.dsyrk(1.0, a.T)
        return lambda: blas.dtrsm(1.0, definite.T, b.T)
    tall, tall_sides = np.vstack((a, b)), random.uniform(-1, 1, 2 * n)
    jobs: dict[str, Callable[[], Any]] = {
        "matmul": lambda: a @ b,
        "solve": lambda: np.linalg.solve(definite, b[0]),
        "cholesky": lambda: np.linalg.cholesky(definite),
        "qr": lambda: np.linalg.qr(definite),
        "eigh": lambda: np.linalg.eigh(definite),
        "svd": lambda: np.linalg.svd(a),
        "lstsq": lambda: np.linalg.lstsq(tall, tall_sides, rcond=None),
    }
    return jobs[name]


def checksum(result: Any) -> float:
    """Ignores signs, which factorisations may choose, but not positions."""
    parts = result if isinstance(result, tuple) else (result,)
    weighted = (abs(part).ravel() * (1 + np.arange(part.size) % 7) for part in parts)
    return float(sum(values.sum() for values in weighted))


def seconds_per_call(job: Callable[[], Any], count: int) -> float:
    start = perf_counter()
    for _ in range(count):
        job()
    return (perf_counter() - start) / count


def main() -> None:
    seconds = 0.0
    for line in sys.stdin:
        if line.strip():
            name, n = line.split()
            job = make_job(name, int(n))
            start = perf_counter()
            result = job()
            seconds = perf_counter() - start
            print(checksum(result), flush=True)
            continue
        if seconds < COLD_START_MATTERS_BELOW:
            seconds = min(seconds, seconds_per_call(job, 1))
        seconds = seconds_per_call(job, 1 + int(TURN_SECONDS / seconds))
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
