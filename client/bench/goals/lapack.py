"""The goals for LAPACK: against cuSOLVER on the device, and the host from ordinary memory."""

import itertools
import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from figure import Scoreboard
from routines import Comparison, run_comparisons

RUNS = 5
ROUTINES = ("getrf", "potrf", "geqrf", "trsv")
PRECISIONS = ("d", "s", "c", "z")
MEMORIES = ("device", "ordinary")
TALL = "20000x1000"
GPU_SIZES = ("1024", "2048", "4096", "8192", TALL)
CPU_SIZES = ("1024", "2048")

# The least speed in double precision, as a multiple of the peer's, and the sizes at which it holds.
LEAST = {
    "getrf": ({"device": 0.9, "ordinary": 3}, ("4096", "8192")),
    "potrf": ({"device": 0.6, "ordinary": 4}, ("4096", "8192")),
    "geqrf": ({"device": 1.0, "ordinary": 10}, ("4096", "8192", TALL)),
    "trsv": ({"device": 0.7}, ("8192",)),
}


def size(text: str) -> str:
    """An order, or rows x columns."""
    if len(text.split("x")) > 2 or min(map(int, text.split("x"))) < 1:
        raise ValueError(text)
    return text


def comparisons(
    routines: Sequence[str],
    precisions: Sequence[str],
    sizes: Sequence[str],
    memories: Sequence[str],
    gpu: bool,
) -> Iterator[Comparison]:
    for precision, routine, memory, shape in itertools.product(
        precisions, routines, memories, sizes
    ):
        least, goal_sizes = LEAST[routine]
        rows, _, columns = shape.rpartition("x")
        if memory not in least or (rows and routine != "geqrf"):
            continue
        call = f"{precision}{routine}" + (f" --m {rows}" if rows else "") + f" --n {columns}"
        if routine == "potrf":
            call += " --uplo lower"  # as NumPy calls it
        peer = "cublas" if routine == "trsv" else "cusolver"
        has_goal = gpu and precision == "d" and shape in goal_sizes
        yield Comparison(
            call,
            memory,
            peer if gpu and memory == "device" else "host",
            least[memory] if has_goal else None,
        )


def host_environment() -> dict[str, str]:
    """The OpenBLAS in SciPy's wheel is what programs use, and is often newer than the system's."""
    scipy = find_spec("scipy")
    if not scipy or not scipy.origin or {"BLASD_HOST_BLAS", "BLASD_HOST_LAPACK"} & set(os.environ):
        return {}
    found = Path(scipy.origin).parent.parent.glob("scipy.libs/libscipy_openblas-*.so")
    return {"BLASD_HOST_LAPACK": str(path) for path in found}


def run(
    routines: Sequence[str],
    precisions: Sequence[str],
    sizes: Sequence[str] | None,
    memories: Sequence[str] | None,
    runs: int,
    gpu: bool,
    board: Scoreboard,
) -> None:
    sizes = sizes or (GPU_SIZES if gpu else CPU_SIZES)
    memories = memories or (MEMORIES if gpu else ("ordinary",))
    added = host_environment()
    os.environ.update(added)
    run_comparisons(comparisons(routines, precisions, sizes, memories, gpu), runs, board)
    for name in added:
        del os.environ[name]
