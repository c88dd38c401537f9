"""A measured figure beside its goal."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any


class Unmeasured(Exception):
    """Says why there is no figure."""


@dataclass(frozen=True)
class Goal:
    bound: float | None  # None if the figure is only reported
    unit: str
    at_most: bool = False

    def met_by(self, value: float) -> bool:
        assert self.bound is not None
        return value <= self.bound if self.at_most else value >= self.bound

    def __str__(self) -> str:
        if self.bound is None:
            return self.unit
        return f"{'<=' if self.at_most else '>='} {self.bound:g} {self.unit}"


class Scoreboard:
    """Prints each figure as it comes, and counts the verdicts."""

    def __init__(self) -> None:
        self.counts = {"met": 0, "MISSED": 0, "FAILED": 0}
        self.peers: dict[str, str] = {}

    def describe_peer(self, peer: str, about: str) -> None:
        """Says how a peer is set up, unless that is as in its last figure."""
        if self.peers.get(peer) != about:
            print(f"({peer}: {about})", flush=True)
        self.peers[peer] = about

    def record(self, title: str, value: float, goal: Goal, detail: str) -> None:
        verdict = ""
        if goal.bound is not None:
            verdict = "met" if goal.met_by(value) else "MISSED"
            self.counts[verdict] += 1
        print(f"{title:<48} {value:9.2f} {goal!s:<28} {verdict:<6}  {detail}", flush=True)

    def fail(self, title: str, reason: Unmeasured) -> None:
        self.counts["FAILED"] += 1
        print(f"{title:<48} FAILED: {reason}", flush=True)

    def skip(self, title: str, reason: str) -> None:
        print(f"{title:<48} skipped: {reason}", flush=True)

    def __str__(self) -> str:
        return ", ".join(f"{count} {verdict.lower()}" for verdict, count in self.counts.items())


def blasctl(*arguments: str) -> Any:
    """The JSON report of a command."""
    done = subprocess.run(["blasctl", *arguments, "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        raise Unmeasured(" ".join(done.stderr.split()))
    return json.loads(done.stdout)
