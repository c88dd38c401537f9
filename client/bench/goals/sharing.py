"""The goals for new processes, and for several at once. sharing_worker.c has their roles."""

import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from figure import Goal, Scoreboard, Unmeasured

STREAMS = {"dgemm": 8192, "dtrsm": 16384, "dsyevd": 8192, "dgesdd": 8192}  # and their orders
NAMED_COLUMNS = 16384  # and twice as many rows, of doubles
FIRST_SIZE = 512
SMALL_CALLS_PER_RUN = 10
RUNS_PER_ROUND = 7  # of starting cuBLAS, which takes seconds


@dataclass(frozen=True)
class Clients:
    program: str
    device: str

    def start(self, role: str, n: int) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        command = [self.program, role, str(n), self.device]
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def figures(self, role: str, n: int) -> list[float]:
        return finish(self.start(role, n))

    def seconds_until_done(self, role: str, n: int, count: int = 1) -> float:
        """From starting the first of them until the last has its result."""
        with ExitStack() as stack:
            start = time.monotonic()
            processes = [stack.enter_context(self.start(role, n)) for _ in range(count)]
            ends = [finish(process)[0] for process in processes]
        return max(ends) - start


def finish(process: "subprocess.Popen[str]") -> list[float]:
    output, complaint = process.communicate()
    if process.returncode != 0:
        raise Unmeasured(" ".join(complaint.split()) or f"{process.args!r} died")
    return [float(line) for line in output.split()]


def run_beside_stream(clients: Clients, routines: list[str], runs: int, board: Scoreboard) -> None:
    for routine in routines:
        time_small_calls(clients, routine, STREAMS[routine], runs, board)


def time_small_calls(clients: Clients, routine: str, n: int, runs: int, board: Scoreboard) -> None:
    title = f"dgemm, n 16, beside {routine}, n {n}"
    try:
        with clients.start(routine, n) as stream:
            assert stream.stdout
            stream.stdout.readline()
            waits = clients.figures("small", runs * SMALL_CALLS_PER_RUN)
            large = finish(stream)
    except Unmeasured as reason:
        board.fail(title, reason)
        return
    detail = f"{len(waits)} calls, {median(large) * 1e3:.1f} ms for each large one"
    for name, wait in ("median", median(waits)), ("worst", max(waits)):
        board.record(f"{title}, {name}", wait * 1e3, Goal(5, "ms", True), detail)


def run_named(clients: Clients, runs: int, board: Scoreboard) -> None:
    title = "new process, dgemv on a named 4 GiB"
    try:
        clients.figures("publish", NAMED_COLUMNS)
        clients.figures("open", NAMED_COLUMNS)  # fills the program cache
        times = [clients.seconds_until_done("open", NAMED_COLUMNS) for _ in range(runs)]
    except Unmeasured as reason:
        board.fail(title, reason)
        return
    board.record(title, median(times) * 1e3, Goal(20, "ms", True), f"worst {max(times) * 1e3:.1f}")


def run_crowd(clients: Clients, count: int, least: float, runs: int, board: Scoreboard) -> None:
    title = f"first dgemm, n {FIRST_SIZE}, of {count} new process{'es' * (count > 1)}"
    libraries = "blasd", "cublas"
    try:
        for library in libraries:
            clients.figures(library, FIRST_SIZE)  # fills its caches
        rounds = [
            [clients.seconds_until_done(library, FIRST_SIZE, count) for library in libraries]
            for _ in range(max(1, runs // RUNS_PER_ROUND))
        ]
    except Unmeasured as reason:
        board.fail(title, reason)
        return
    ours, theirs = (median(column) for column in zip(*rounds))
    detail = f"blasd {ours * 1e3:.1f} ms, cublas {theirs * 1e3:.0f} ms"
    board.record(title, theirs / ours, Goal(least, "x cublas"), detail)
