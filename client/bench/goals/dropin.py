"""The drop-in's goals in `auto` mode: the same program with blasd, and twice without.

Each is a long-lived process. It answers the line "NAME N" with a checksum of that job's result,
and an empty line with the seconds that the job takes. Between turns it is stopped, so that the
spinning threads of its BLAS take nothing from the next one.
"""

import itertools
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import daemon
from figure import Goal, Scoreboard, Unmeasured, blasctl

JOBS = ("matmul", "solve", "cholesky", "qr", "eigh", "svd", "lstsq")
SIZES = (16, 32, 64, 128, 256, 512, 1024, 2048)
LARGE_SIZE = 4096
LARGE_GAINS = {"matmul": 6, "dsyrk": 3, "dtrsm": 3}
LEAST_SECONDS_PER_RUN = 0.15  # short jobs are the noisiest, and get more rounds to fill this
PRELOADED = ["blasctl", "run", "--"]
NUMPY_WORKER = [sys.executable, str(Path(__file__).with_name("numpy_worker.py"))]


class Worker:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, line: str) -> float:
        assert self.process.stdin and self.process.stdout
        try:
            os.killpg(self.process.pid, signal.SIGCONT)
            os.write(self.process.stdin.fileno(), f"{line}\n".encode())
            answer = float(self.process.stdout.readline())
            os.killpg(self.process.pid, signal.SIGSTOP)
        except (OSError, ValueError) as error:
            raise Unmeasured(f"no answer from {self.process.args!r}") from error
        return answer


@contextmanager
def worker(command: Sequence[str]) -> Iterator[Worker]:
    # In a group of its own, it is hung up on if we die while it is stopped.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, preexec_fn=os.setpgrp
    ) as process:
        try:
            yield Worker(process)
        finally:
            process.send_signal(signal.SIGCONT)


@contextmanager
def three_workers(command: Sequence[str], through: Sequence[str]) -> Iterator[list[Worker]]:
    """One without blasd, a control that is the same, and one that runs through blasd."""
    with ExitStack() as stack:
        yield [stack.enter_context(worker(c)) for c in (command, command, [*through, *command])]


@dataclass(frozen=True)
class Timings:
    """Seconds in each round, and the calls that the daemon served meanwhile."""

    host: list[float]
    control: list[float]
    ours: list[float]
    served: int

    def ratio(self, times: list[float]) -> float:
        return median(t / h for t, h in zip(times, self.host))

    def extra(self, times: list[float]) -> float:
        return median(t - h for t, h in zip(times, self.host))

    def __str__(self) -> str:
        return (
            f"control {self.ratio(self.control):.2f}, host {median(self.host) * 1e3:.4g} ms, "
            f"ours {median(self.ours) * 1e3:.4g} ms, {len(self.ours)} rounds, "
            f"{self.served} calls served"
        )


def warm_up(ours: Worker, request: str) -> None:
    """The host answers while a program compiles, so the job repeats until it wants no new one."""
    _, programs = daemon.counts_when_idle()
    ours.ask(request)
    while programs != (programs := daemon.counts_when_idle()[1]):
        ours.ask("")


def take_turns(workers: list[Worker], job: str, n: int, runs: int) -> Timings:
    warm_up(workers[-1], f"{job} {n}")
    checksums = [w.ask(f"{job} {n}") for w in workers]
    if not all(math.isclose(c, checksums[0], rel_tol=1e-9) for c in checksums):
        raise Unmeasured(f"the results differ: their checksums are {checksums}")
    times: list[list[float]] = [[], [], []]
    calls = blasctl("status")["calls"]
    deadline = time.monotonic() + LEAST_SECONDS_PER_RUN * runs
    orders = itertools.cycle(itertools.permutations(range(3)))
    while len(times[0]) < runs or time.monotonic() < deadline:
        for i in next(orders):
            times[i].append(workers[i].ask(""))
    return Timings(times[0], times[1], times[2], blasctl("status")["calls"] - calls)


def run_ddot(program: str, libraries: str, runs: int, board: Scoreboard) -> None:
    search = os.pathsep.join(filter(None, [libraries, os.environ.get("LD_LIBRARY_PATH")]))
    ways = {"preloaded": PRELOADED, "libblas.so.3": ["env", f"LD_LIBRARY_PATH={search}"]}
    for way, through in ways.items():
        title = f"ddot, n 8, {way}"
        try:
            if not Path(libraries, "libblas.so.3").exists():
                raise Unmeasured(f"there is no libblas.so.3 in {libraries}")
            with three_workers([program], through) as workers:
                t = take_turns(workers, "ddot", 8, runs)
        except Unmeasured as reason:
            board.fail(title, reason)
            continue
        detail = f"control {t.extra(t.control) * 1e9:.2f}, host {median(t.host) * 1e9:.1f} ns"
        board.record(title, t.extra(t.ours) * 1e9, Goal(20, "ns more", True), detail)


def run_size(libraries: str, board: Scoreboard) -> None:
    """The preloaded library is the largest client: it has every family of names."""
    library = Path(libraries, "libblasd-preload.so")
    try:
        text = int(subprocess.check_output(["size", library]).splitlines()[1].split()[0])
    except (OSError, subprocess.CalledProcessError) as error:
        board.fail(library.name, Unmeasured(error))
        return
    board.record(library.name, text / 2**20, Goal(1, "MiB of code", True), "with its constants")


def run_numpy(cases: Sequence[tuple[str, int, Goal]], runs: int, board: Scoreboard) -> None:
    with three_workers(NUMPY_WORKER, PRELOADED) as workers:
        for job, n, goal in cases:
            title = f"{job}, n {n}"
            try:
                t = take_turns(workers, job, n, runs)
            except Unmeasured as reason:
                board.fail(title, reason)
                return
            board.record(title, t.ratio(t.ours) ** (1 if goal.at_most else -1), goal, str(t))


def run_never_slower(
    jobs: Sequence[str], sizes: Sequence[int], runs: int, board: Scoreboard
) -> None:
    goal = Goal(1.05, "x the host's time", True)
    run_numpy([(job, n, goal) for job in jobs for n in sizes], runs, board)


def run_large(runs: int, board: Scoreboard) -> None:
    cases = [(job, LARGE_SIZE, Goal(gain, "x the host")) for job, gain in LARGE_GAINS.items()]
    run_numpy(cases, runs, board)
