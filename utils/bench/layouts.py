"""Lays a program out by a profile, and holds that against instrumentation."""

from collections.abc import Mapping
from pathlib import Path

import profiles
import slices
import workshop
from workshop import Command, run

BOLT_FLAGS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
              "-split-functions", "-split-all-cold", "-split-eh"]
INSTRUMENTED = "instrumentation"
CONTROL = "no profile (control)"


def instrument(program: Path) -> Path:
    return workshop.make(f"{program.name}.instrumented", lambda out: run(
        "llvm-bolt", program, "-instrument", "-o", out,
        f"-instrumentation-file={program}.counted.fdata"))


def take_counts(program: Path, fdata: Path) -> Path:
    """Gives that name to what the instrumented program last wrote."""
    return Path(f"{program}.counted.fdata").rename(fdata)


def count(program: Path, arguments: Command, fdata: Path) -> Path:
    run(instrument(program), *arguments)
    return take_counts(program, fdata)


def optimise(program: Path, fdata: Path) -> Path:
    """Leaves the profile as YAML too, for read_edges."""
    output = fdata.with_suffix(".bolt").absolute()
    run("llvm-bolt", program, "-data", fdata, "-o", output, "-w",
        fdata.with_suffix(".yaml"), *BOLT_FLAGS)
    return output


def read_edges(fdata: Path) -> profiles.Edges:
    """Returns the edges inside functions.

    Profiles name a block's end in different ways, so these are by the block
    numbers that llvm-bolt has given them.
    """
    return profiles.read_yaml(fdata.with_suffix(".yaml"))


def measure_gains(program: Path, optimised: Mapping[str, Path],
                  arguments: Command, rounds: int) -> dict[str, list[str]]:
    """Returns each speed-up, and its share of that of INSTRUMENTED."""
    commands: dict[str, Command] = {
        name: [path, *arguments]
        for name, path in {**optimised, CONTROL: program}.items()}
    gains = {name: 1 / ratio - 1 for name, ratio in
             slices.ratios(commands, commands[CONTROL], rounds).items()}
    return {name: [f"{gain:.1%}", f"{gain / gains[INSTRUMENTED]:.0%}"]
            for name, gain in gains.items()}


GAIN_HEADING = ["Speed-up", "Share of instrumentation's"]
