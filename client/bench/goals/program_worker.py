"""Runs one job of program_jobs.py, once: program_worker.py JOB SCALE.

It prints an empty line when it has its imports and data, and starts the job when it reads one.
Then it prints the job's seconds, and a line of JSON with a list of numbers for each result.
"""

import gc
import json
import sys
import time
import warnings
from typing import Any

from program_data import np, uniform
from program_jobs import JOBS

IDLE_SECONDS = 0.02


def wait_for_idle_threads() -> None:
    """OpenBLAS's threads spin for a while after it is loaded."""
    while True:
        before = time.process_time()
        time.sleep(IDLE_SECONDS)
        if time.process_time() - before < IDLE_SECONDS / 20:
            return


def condense(result: Any, signed: bool) -> Any:
    """Of a matrix, a weighted sum of each row: few numbers, yet every element counts in one."""
    values = np.atleast_1d(result)
    if values.ndim == 1:
        return values.tolist()
    rows, columns = values.shape
    if rows == 1:
        return values[0].tolist()
    weights = uniform(columns, seed=100)
    weights += np.sign(weights)
    if signed:
        weights *= np.sign(np.einsum("ij,i->j", values, uniform(rows, seed=101)))
    return np.einsum("ij,j->i", values, weights).tolist()  # einsum does not call the BLAS


def main() -> None:
    name, scale = sys.argv[1:]
    job = JOBS[name]
    work = job.prepare(*job.sizes[scale])
    warnings.filterwarnings("ignore", "(?s).*converge")  # some jobs fix their number of iterations
    wait_for_idle_threads()
    print(flush=True)
    if not sys.stdin.readline():
        return
    start = time.perf_counter()
    results = work()
    print(time.perf_counter() - start, flush=True)
    results = results if isinstance(results, tuple) else (results,)
    print(json.dumps([condense(r, i in job.signed) for i, r in enumerate(results)]), flush=True)
    gc.freeze()  # collecting the imported modules would delay the exit


if __name__ == "__main__":
    main()
