"""The goals for a daemon that starts with no compiled program. cold_worker.py makes the calls."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import daemon
from figure import Goal, Scoreboard, Unmeasured, blasctl

WORKER = [sys.executable, "-B", str(Path(__file__).with_name("cold_worker.py"))]
FIRST_CALL = "dgemm 4096 4096 4096 trans_a=0 trans_b=0"
WARM_SECONDS = 60  # from the daemon's start, until it should have every program
SHAPES = ("512 512 512", "1023 1023 1023", "2048 2048 2048", "3072 3072 128", "256 256 16384")

# What BLASD_LOG=calls says of a call.
SERVED = ": daemon ("
NO_PROGRAM = "the daemon is preparing its kernels"


def level3_calls() -> Iterator[str]:
    """Every routine, precision, side, triangle and transposition, in each shape."""
    both = 0, 1
    for shape, precision in itertools.product(SHAPES, "sdcz"):
        transpositions = (0, 1, 2) if precision in "cz" else both
        routines: dict[str, dict[str, tuple[int, ...]]] = {
            "gemm": {"trans_a": transpositions, "trans_b": transpositions},
            "symm": {"side": both, "lower": both},
            "syrk syr2k": {"trans": both, "lower": both},
            "trmm trsm": {"side": both, "lower": both, "trans_a": transpositions},
        }
        if precision in "cz":
            routines["hemm"] = routines["symm"]
            routines["herk her2k"] = {"trans": (0, 2), "lower": both}
        for names, flags in routines.items():
            for name, *values in itertools.product(names.split(), *flags.values()):
                chosen = " ".join(f"{flag}={value}" for flag, value in zip(flags, values))
                yield f"{precision}{name} {shape} {chosen}"


class Worker:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.read_log()

    def read_log(self) -> str:
        assert self.process.stdout
        log = ""
        for line in self.process.stdout:
            if line == "\n":
                return log
            log += line
        raise Unmeasured(f"the worker ended: {' '.join(log.split())}")

    def call(self, request: str) -> str:
        """Returns what blasd logged for the call."""
        assert self.process.stdin
        print(request, file=self.process.stdin, flush=True)
        return self.read_log()


@contextmanager
def ready_worker(libraries: str, mode: str) -> Iterator[Worker]:
    """Not through `blasctl run`, which would start a daemon if ours has not started yet."""
    preload = str(Path(libraries, "libblasd-preload.so"))
    settings = dict(os.environ, LD_PRELOAD=preload, BLASD_MODE=mode, BLASD_LOG="calls")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        WORKER, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, env=settings
    ) as process:
        yield Worker(process)


def time_first_call(worker: Worker, start: float, board: Scoreboard) -> None:
    answering, kept = time.monotonic() - start, 0
    while SERVED not in (log := worker.call(FIRST_CALL)):
        kept += 1
        if time.monotonic() - start > WARM_SECONDS:
            raise Unmeasured(f"no dgemm was served in {WARM_SECONDS} s: {log.strip()}")
    detail = f"it answered after {answering:.2f} s, and {kept} calls stayed on the host"
    board.record("empty cache, first dgemm", time.monotonic() - start, Goal(3, "s", True), detail)


def time_background(start: float, board: Scoreboard) -> None:
    while (status := blasctl("status"))["compiling"] and time.monotonic() - start < WARM_SECONDS:
        time.sleep(0.2)
    programs = status["compiles"] + status["disk_hits"]
    detail = f"{programs} programs" + (", and it is still compiling" if status["compiling"] else "")
    goal = Goal(WARM_SECONDS, "s", True)
    board.record("empty cache, all compiled", time.monotonic() - start, goal, detail)


def count_declined(libraries: str, board: Scoreboard) -> None:
    title = f"empty cache, after {WARM_SECONDS} s"
    compiled = blasctl("status")["compiles"]
    with ready_worker(libraries, "auto") as worker:
        logs = {request: worker.call(request) for request in level3_calls()}
    served = sum(SERVED in log for log in logs.values())
    declined = [request for request, log in logs.items() if NO_PROGRAM in log]
    if not served and not declined:
        raise Unmeasured(f"none of {len(logs)} calls was offered to the daemon")
    detail = f"of {len(logs)}, with {served} served" + "".join(f"; {r}" for r in declined[:3])
    board.record(f"{title}, declined", len(declined), Goal(0, "calls", True), detail)

    # Auto mode asks the daemon only about calls that may gain. On a slower host the others would.
    with ready_worker(libraries, "require") as worker:
        for request in level3_calls():
            worker.call(request)
    later = blasctl("status")["compiles"] - compiled
    detail = f"for those calls in auto and require modes; it had {compiled}"
    board.record(f"{title}, still to compile", later, Goal(0, "programs", True), detail)


def run(libraries: str, board: Scoreboard) -> None:
    if not find_spec("scipy"):
        board.skip("empty cache", "this Python has no scipy")
        return
    try:
        with daemon.private_socket() as folder, ready_worker(libraries, "auto") as worker:
            command = ["env", f"CUDA_CACHE_PATH={folder}/nvidia", "blasd"]
            start = time.monotonic()
            with daemon.running(folder, *command, "--state-dir", f"{folder}/state"):
                time_first_call(worker, start, board)
                time_background(start, board)
                time.sleep(max(0, start + WARM_SECONDS - time.monotonic()))
                count_declined(libraries, board)
    except Unmeasured as reason:
        board.fail("empty cache", reason)
