"""The goals for LAPACK: against cuSOLVER on the device, and the host from ordinary memory."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from figure import Scoreboard
from routines import Comparison, run_comparisons

RUNS = 5
SPECTRAL_RUNS = 3
PRECISIONS = ("d", "s", "c", "z")
MEMORIES = ("device", "ordinary")
TALL = "20000x1000"
LARGE = ("4096", "8192")
GPU_SIZES = ("1024", "2048", *LARGE, TALL)
CPU_SIZES = ("1024", "2048")

# At this order the host takes up to 20 s for a spectral call. It gets two turns, and none beyond.
LARGEST_FOR_HOST = 4096


@dataclass(frozen=True)
class Routine:
    call: str  # without its precision and sizes
    least: dict[str, float]  # by memory: the speed in double precision, as a multiple of the peer's
    goal_sizes: tuple[str, ...] = ()
    oblong: str | None = None  # further options for a shape that is not square, if it takes one
    spectral: bool = False
    blas: bool = False  # so it is timed only on the device, against cuBLAS


# The lower triangle is the one that NumPy passes.
ROUTINES = {
    "getrf": Routine("getrf", {"device": 0.9, "ordinary": 3}, LARGE),
    "potrf": Routine("potrf --uplo lower", {"device": 0.6, "ordinary": 4}, LARGE),
    "geqrf": Routine("geqrf", {"device": 1.0, "ordinary": 10}, (*LARGE, TALL), oblong=""),
    "trsv": Routine("trsv", {"device": 0.7}, ("8192",), blas=True),
    "syevd": Routine("syevd --uplo lower", {"device": 1.0, "ordinary": 10}, LARGE, spectral=True),
    "syevd_values": Routine("syevd --uplo lower --jobz n", {}, spectral=True),
    "gesdd": Routine("gesdd", {"device": 1.0, "ordinary": 15}, LARGE, "--jobz s", spectral=True),
    "gesdd_values": Routine("gesdd --jobz n", {}, oblong="", spectral=True),
    "symv": Routine("symv", {"device": 0.85}, ("8192",), blas=True),
    "symv_lower": Routine("symv --uplo lower", {"device": 0.85}, ("8192",), blas=True),
}


def size(text: str) -> str:
    """An order, or rows x columns."""
    if len(text.split("x")) > 2 or min(map(int, text.split("x"))) < 1:
        raise ValueError(text)
    return text


def call_of(routine: Routine, precision: str, shape: str) -> str:
    name, *options = routine.call.split()
    if precision in "cz":
        name = name.replace("sy", "he")
    rows, _, columns = shape.rpartition("x")
    sizes = f"--m {rows} --n {columns} {routine.oblong}" if rows else f"--n {columns}"
    return " ".join([precision + name, *sizes.split(), *options])


def comparison(routine: Routine, precision: str, memory: str, shape: str, gpu: bool) -> Comparison:
    order = min(map(int, shape.split("x")))
    peer = "host" if not gpu or memory != "device" else "cublas" if routine.blas else "cusolver"
    runs = SPECTRAL_RUNS if routine.spectral else RUNS
    if routine.spectral and peer == "host" and order >= LARGEST_FOR_HOST:
        peer, runs = "host" if order == LARGEST_FOR_HOST else "none", 2
    has_goal = gpu and precision == "d" and shape in routine.goal_sizes
    least = routine.least[memory] if has_goal else None
    return Comparison(call_of(routine, precision, shape), memory, peer, least, runs)


def comparisons(
    names: Sequence[str],
    precisions: Sequence[str],
    sizes: Sequence[str],
    memories: Sequence[str],
    gpu: bool,
) -> Iterator[Comparison]:
    for precision, name, memory, shape in itertools.product(precisions, names, memories, sizes):
        routine = ROUTINES[name]
        if (routine.blas and memory != "device") or ("x" in shape and routine.oblong is None):
            continue
        yield comparison(routine, precision, memory, shape, gpu)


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
    runs: int | None,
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
