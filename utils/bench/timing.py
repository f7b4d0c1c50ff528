"""Times commands in turn, and takes medians."""

import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from workshop import Command


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.megabytes:.0f}"]


HEADING = ["Wall s", "CPU s", "Peak MB"]


@dataclass
class Job:
    command: Command
    # This file comes through a pipe, whose writer is not timed.
    piped: Path | None = None
    # A short job is run this often in each round.
    repeats: int = 1


def children_seconds() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(job: Job) -> Cost:
    with subprocess.Popen(["cat", job.piped or "/dev/null"],
                          stdout=subprocess.PIPE) as writer:
        start, used = time.monotonic(), children_seconds()
        # GNU time, since a child of Python starts out with Python's peak.
        result = subprocess.run(
            ["time", "-f", "%M", "-o", "peak.txt", *job.command],
            stdin=writer.stdout, stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE)
        wall, cpu = time.monotonic() - start, children_seconds() - used
    if result.returncode:
        sys.exit(f"{result.stderr.decode()}error: {job.command} failed")
    return Cost(wall, cpu, int(Path("peak.txt").read_text()) * 1024 / 1e6)


def medians(jobs: Mapping[str, Job], rounds: int) -> dict[str, Cost]:
    runs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for turn in range(max(job.repeats for job in jobs.values())):
            for name, job in jobs.items():
                if turn < job.repeats:
                    runs[name].append(measure(job))
    return {name: Cost(statistics.median(cost.wall for cost in costs),
                       statistics.median(cost.cpu for cost in costs),
                       statistics.median(cost.megabytes for cost in costs))
            for name, costs in runs.items()}
