"""Makes variants of a program's binary, and times them against it."""

import os
import shutil
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import slices
from programs import Program
from workshop import Command, run


def variant(program: Program, suffix: str) -> Path:
    return program.binary.with_name(f"{program.binary.name}.{suffix}")


def strip(binary: Path, stripped: Path) -> Path:
    run("strip", binary, "-o", stripped)
    return stripped


def optimise(program: Program, suffix: str, *flags: str | Path,
             binary: Path | None = None) -> Path:
    output = variant(program, suffix)
    log = run(*program.launcher, "zbrs-optimize", binary or program.binary,
              "-o", output, *flags)
    print(*(line for line in log.splitlines() if line.startswith("zbrs-")),
          sep="\n", file=sys.stderr)
    return strip(output, output)


def measure_gains(program: Program, variants: Mapping[str, Path],
                  rounds: int) -> dict[str, list[float]]:
    """Returns the speed-up of each variant in each round."""
    def work(binary: Path) -> Command:
        # On one CPU, as the cost of waking another varies a lot.
        return ["taskset", "-c", str(max(os.sched_getaffinity(0))),
                *program.launcher, *program.other_work(binary)]

    # Each is a copy of the same age, and so is cached in pages of one size.
    copies = {name: variant(program, f"timed{index}")
              for index, name in enumerate(["", *variants])}
    gains: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name, copy in copies.items():
            copy.unlink(missing_ok=True)
            shutil.copy(variants.get(name, program.binary), copy)
        seconds = slices.race({name: work(copy)
                               for name, copy in copies.items()})
        for name in variants:
            gains[name].append(seconds[""] / seconds[name] - 1)
    return gains


def describe_gain(gains: Sequence[float]) -> str:
    return f"{statistics.median(gains):.1%}"


def describe_share(gains: Sequence[float], peer: Sequence[float]) -> str:
    """Returns gains as a share of the peer's, with two standard errors."""
    whole = statistics.median(peer)
    shares = [1 + (one - other) / whole for one, other in zip(gains, peer)]
    margin = 2 * statistics.stdev(shares) / len(shares) ** .5
    return f"{statistics.mean(shares):.0%} ± {abs(margin):.0%}"
