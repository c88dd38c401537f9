"""Times one job in each mode, in a new process for each run, and compares the answers.

Imports and data take longer than most jobs. So several processes start together, and once all are
ready and idle they run their jobs one at a time. program_worker.py describes the exchange.
"""

import json
import math
import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import daemon
from figure import Unmeasured
from program_jobs import JOBS

MODES = HOST, REQUIRE, AUTO = "without blasd", "require", "auto"
WORKER = [sys.executable, "-B", str(Path(__file__).with_name("program_worker.py"))]
BYTES_PER_WORKER = 2 << 30  # the largest job's data, with room to spare
LEAST_LIMIT_SECONDS = 0.25

Answer = list[list[float]]


@dataclass
class Runs:
    """By mode, each run's seconds and the calls that the daemon served in it."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: {m: [] for m in MODES})
    calls: dict[str, list[int]] = field(default_factory=lambda: {m: [] for m in MODES})
    limit: float = math.inf  # a run in require mode is stopped after this, and counts as infinite
    difference: float = 0  # the largest from the first answer without blasd

    def median(self, mode: str) -> float:
        return median(self.seconds[mode])

    def is_abandoned(self, mode: str) -> bool:
        """Whether the first run in this mode was stopped, so that no more are made."""
        return self.seconds[mode][:1] == [math.inf]


class Worker:
    def __init__(self, mode: str, process: "subprocess.Popen[str]") -> None:
        self.mode, self.process = mode, process

    def read_line(self) -> str:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise Unmeasured(f"{self.mode}: the job ended with status {self.process.wait()}")
        return line

    def run(self, limit: float) -> tuple[float, Answer | None]:
        assert self.process.stdin
        print(file=self.process.stdin, flush=True)
        if limit < math.inf and not select.select([self.process.stdout], [], [], limit)[0]:
            self.process.kill()
            self.process.wait()
            return math.inf, None
        seconds, answer = float(self.read_line()), json.loads(self.read_line())
        if self.process.wait() != 0:
            raise Unmeasured(f"{self.mode}: the job ended with status {self.process.returncode}")
        return seconds, answer


@contextmanager
def ready_workers(name: str, scale: str, modes: list[str]) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        workers = []
        for mode in modes:
            through = [] if mode == HOST else ["env", f"BLASD_MODE={mode}", "blasctl", "run", "--"]
            command, pipe = [*through, *WORKER, name, scale], subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
            workers.append(Worker(mode, stack.enter_context(process)))
            stack.callback(process.kill)
        for worker in workers:
            worker.read_line()
        yield workers


def workers_at_once() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(len(os.sched_getaffinity(0)), memory // 2 // BYTES_PER_WORKER))


def difference(answer: Answer, expected: Answer) -> float:
    """The largest in any result, as a fraction of that result's largest expected value."""
    if [len(result) for result in answer] != [len(result) for result in expected]:
        return math.inf
    largest = 0.0
    for values, wanted in zip(answer, expected):
        errors = [abs(value - w) for value, w in zip(values, wanted)]
        if not all(map(math.isfinite, errors)):
            return math.inf
        if any(errors):
            largest = max(largest, max(errors) / (max(abs(w) for w in wanted) or 1))
    return largest


def measure(name: str, scale: str, count: int, limit_factor: float) -> Runs:
    """Makes `count` runs in each mode. The order rotates, and begins with a run without blasd."""
    runs, tolerance = Runs(), JOBS[name].tolerance
    expected: Answer | None = None
    pending = [MODES[(turn + i) % len(MODES)] for turn in range(count) for i in range(len(MODES))]
    at_once = workers_at_once()
    while pending := [mode for mode in pending if not runs.is_abandoned(mode)]:
        batch, pending = pending[:at_once], pending[at_once:]
        with ready_workers(name, scale, batch) as workers:
            for worker in workers:
                mode = worker.mode
                if runs.is_abandoned(mode):
                    continue
                calls_before, programs_before = daemon.counts_when_idle()
                seconds, answer = worker.run(runs.limit if mode == REQUIRE else math.inf)
                calls, programs = daemon.counts_when_idle()
                if answer is not None:
                    if expected is None:
                        expected = answer
                        runs.limit = max(limit_factor * seconds, LEAST_LIMIT_SECONDS)
                    runs.difference = max(runs.difference, difference(answer, expected))
                    if runs.difference > tolerance:
                        raise Unmeasured(
                            f"{mode}: the answer differs by {runs.difference:.1e}, "
                            f"and the tolerance is {tolerance:.0e}"
                        )
                if mode != HOST and programs != programs_before:
                    pending.append(mode)  # it met a daemon that lacked a program, so it is repeated
                    continue
                runs.seconds[mode].append(seconds)
                runs.calls[mode].append(calls - calls_before)
    return runs
