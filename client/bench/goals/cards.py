"""The kernels that other cards get, timed on this one. The daemon is told another generation."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import daemon
from figure import Goal, Scoreboard, Unmeasured, blasctl
from routines import Comparison, run_comparisons

TURING, AMPERE = 75, 80
PORTABLE_GOALS = {"sgemm": 0.85, "dgemm": 0.43, "zgemm": 0.43}
AMPERE_GOALS = {"hgemm": 0.55, "dgemm": 0.45}
TENSOR_CORES = {"kernel": "gemm", "precision": "d", "values": {"CORE": "mma"}}


@contextmanager
def posing(library: str, sm: int, *variables: str) -> Iterator[Path]:
    """A new daemon whose device claims that compute capability. Yields a temporary folder."""
    with daemon.private_socket() as folder:
        environment = ["env", f"LD_PRELOAD={library}", f"AS_SM={sm}", *variables]
        options = ["--device", "0", "--no-precompile", "--state-dir", str(folder / "state")]
        with daemon.running(folder, *environment, "blasd", *options):
            if blasctl("devices")[0]["architecture"] != f"SM{sm // 10}.{sm % 10}":
                raise Unmeasured(f"{library} was not preloaded")
            yield folder


def compare(title: str, goals: dict[str, float], runs: int, board: Scoreboard) -> None:
    print(f"({title})", flush=True)
    comparisons = (Comparison(f"{r} --n 4096", "device", "cublas", goals[r]) for r in goals)
    run_comparisons(comparisons, runs, board)


def measured_sets(board: Scoreboard) -> list[object]:
    """Has the daemon measure its device, and returns the values that are then in force."""
    start = time.monotonic()
    blasctl("params", "measure")
    while (stage := blasctl("params")["devices"][0]["measurement"]) not in ("done", "incomplete"):
        time.sleep(0.5)
    board.record("measuring a new card", time.monotonic() - start, Goal(60, "s", True), stage)
    return [
        {key: row[key] for key in ("kernel", "precision", "size", "values")}
        for row in blasctl("params")["devices"][0]["kernels"]
        if row["kernel"] in ("gemm_mma", "gemm_hmma")
    ]


def run(library: str, runs: int, board: Scoreboard) -> None:
    try:
        with posing(library, TURING):
            compare("the portable kernel, with generic values", PORTABLE_GOALS, runs, board)
        # A known card is not measured, but cuBLAS finds the device only by its true name.
        with posing(library, AMPERE, "AS_NAME=Unknown card"):
            sets = measured_sets(board)
        with posing(library, AMPERE) as folder:
            file = folder / "winners.json"
            file.write_text(json.dumps({"blasd": 1, "sets": [*sets, TENSOR_CORES]}))
            blasctl("reload", str(file))
            compare("the tensor cores of SM8.0, with measured values", AMPERE_GOALS, runs, board)
    except Unmeasured as reason:
        board.fail("other cards' kernels", reason)
