"""Measures blasd on the best device here, and prints each figure beside its goal.

blasctl must be on PATH. The exit status is 1 if a measurement failed; a missed goal is only shown.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dropin
import routines
import sharing
from figure import Scoreboard, Unmeasured, blasctl

PARTS = ["routines", "extensions", "latency", "sharing", "ddot", "large", "numpy"]
START_SECONDS = 60


def parse_arguments() -> argparse.Namespace:
    prefix = Path(shutil.which("blasctl") or sys.exit("blasctl is not on PATH")).parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--jobs", nargs="+", choices=dropin.JOBS, default=dropin.JOBS, help="of the part numpy")
    add("--sizes", nargs="+", type=positive, default=dropin.SIZES, help="of the part numpy")
    add("--runs", type=positive, default=21, help="turns for each contestant (default 21)")
    add("--ddot-worker", default="bench-ddot", help="the program built from ddot_worker.c")
    add("--sharing-worker", default="bench-sharing", help="likewise, from sharing_worker.c")
    add("--libraries", default=str(prefix / "lib/blasd"), help="the folder of our libblas.so.3")
    return parser.parse_args()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


@contextmanager
def own_daemon() -> Iterator[None]:
    """No other client disturbs it, yet it has the user's parameters and program cache."""
    with tempfile.TemporaryDirectory(prefix="blasd-bench.", dir="/tmp") as folder:
        os.environ.update(BLASD_SOCKET=f"{folder}/socket", BLASD_MODE="auto")
        log = Path(folder, "log")
        with log.open("w") as stream, subprocess.Popen(["blasd"], stderr=stream) as daemon:
            try:
                deadline = time.monotonic() + START_SECONDS
                while subprocess.run(["blasctl", "status"], capture_output=True).returncode != 0:
                    if daemon.poll() is not None or time.monotonic() > deadline:
                        sys.exit(f"the daemon did not start:\n{log.read_text()}")
                    time.sleep(0.05)
                yield
            finally:
                daemon.terminate()


def measure(arguments: argparse.Namespace, board: Scoreboard) -> None:
    parts, runs = arguments.parts, arguments.runs
    device = blasctl("status")["devices"][0]
    gpu = device["type"] != "cpu"
    print(f"{device['name']}, with the goals for {'an H100' if gpu else 'PoCL'}\n", flush=True)
    clients = sharing.Clients(arguments.sharing_worker, device["name"])
    if "routines" in parts:
        routines.run_races(routines.gpu_races() if gpu else routines.cpu_races(), runs, board)
        if gpu:
            routines.run_link(clients, runs, board)
    if "extensions" in parts and gpu:
        routines.run_races(routines.extension_races(), runs, board)
    if "latency" in parts and gpu:
        routines.run_latencies(runs, board)
        sharing.run_crowd(clients, 1, 30, runs, board)
    if "sharing" in parts and gpu:
        sharing.run_beside_stream(clients, runs, board)
        sharing.run_named(clients, runs, board)
        sharing.run_crowd(clients, 16, 10, runs, board)
    if "ddot" in parts:
        dropin.run_ddot(arguments.ddot_worker, arguments.libraries, runs, board)
        dropin.run_size(arguments.libraries, board)
    if "large" in parts and gpu:
        dropin.run_large(runs, board)
    if "numpy" in parts:
        dropin.run_never_slower(arguments.jobs, arguments.sizes, runs, board)


def main() -> int:
    arguments = parse_arguments()
    board = Scoreboard()
    with own_daemon():
        try:
            measure(arguments, board)
        except Unmeasured as reason:
            board.fail("the daemon", reason)
    print(f"\n{board}")
    return 1 if board.counts["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
