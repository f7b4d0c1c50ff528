#!/usr/bin/python3
"""Holds the overhead that the soft source states against the true one.

The true overhead is the CPU time of a recorded run, recorder included, over
that of the plain runs just before and after it.
"""

import re
import statistics
from pathlib import Path

import timing
import workshop
from workshop import Command, run

# Each takes about a CPU second: the kind, the tasks, and the steps of each.
LOADS = {
    "steady": ("steady", 1, 1_000_000_000),
    "bursts of 5 ms": ("bursts", 200, 5_000_000),
    "threads of 0.02 ms": ("threads", 25000, 20_000),
    "threads of 0.1 ms": ("threads", 8000, 100_000),
    "threads of 0.5 ms": ("threads", 2000, 500_000),
    "processes of 1 ms": ("processes", 1000, 1_000_000),
}


def time_run(command: Command) -> tuple[float, str]:
    before = timing.children_seconds()
    output = run(*command)
    return timing.children_seconds() - before, output


def measure(command: Command, budget: int, rounds: int) -> list[str]:
    true: list[float] = []
    stated: list[float] = []
    earlier, _ = time_run(command)
    for _ in range(rounds):
        recorded, log = time_run([
            "zbrs-record", "--source=soft", f"--overhead={budget}", "-o",
            "overhead.data", "--", *command])
        later, _ = time_run(command)
        true.append(100 * (2 * recorded / (earlier + later) - 1))
        stated += map(float, re.findall(r"overhead: ([\d.]+)%", log))
        earlier = later
    return [f"{statistics.median(each):.1f}%" for each in (stated, true)]


def main() -> None:
    parser = workshop.make_parser(__doc__, 15, LOADS)
    parser.add_argument("--overhead", type=int, default=25)
    parser.add_argument("--seconds", type=int, default=1,
                        help="about how much CPU time each run is to take")
    options = parser.parse_args()
    workshop.enter()
    program: Path = workshop.make("loads", lambda out: run(
        "gcc", "-O1", "-pthread", workshop.INPUTS / "loads.c", "-o", out))
    rows = []
    for name in options.case or LOADS:
        kind, tasks, steps = LOADS[name]
        command: Command = [program, kind, str(tasks * options.seconds),
                            str(steps)]
        rows.append([name, *measure(command, options.overhead,
                                    options.rounds)])
    workshop.print_table(["Load", "Stated", "True"], rows)


if __name__ == "__main__":
    main()
