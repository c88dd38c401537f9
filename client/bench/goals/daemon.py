"""Starts the benchmark's own daemon, and waits for it."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figure import Unmeasured, blasctl

START_SECONDS = 60
POLL_SECONDS = 0.02


@contextmanager
def private_socket() -> Iterator[Path]:
    """Points every process that we start at a socket in a new folder, which it yields."""
    with tempfile.TemporaryDirectory(prefix="blasd-bench.", dir="/tmp") as folder:
        os.environ.update(BLASD_SOCKET=f"{folder}/socket", BLASD_MODE="auto")
        yield Path(folder)


@contextmanager
def running(folder: Path, *command: str) -> Iterator[None]:
    """Runs the daemon's command, with its log in the folder, and returns once it answers."""
    log = folder / "log"
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while subprocess.run(["blasctl", "status"], capture_output=True).returncode != 0:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Unmeasured(f"the daemon did not start:\n{log.read_text()}")
                time.sleep(POLL_SECONDS)
            yield
        finally:
            process.terminate()


def counts_when_idle() -> tuple[int, int]:
    """Waits for its compiler and devices. Returns the calls served, and the programs loaded."""
    while True:
        status = blasctl("status")
        if not status["compiling"] and not any(device["backlog"] for device in status["devices"]):
            return status["calls"], status["compiles"] + status["disk_hits"]
        time.sleep(POLL_SECONDS)
