#!/usr/bin/python3
"""Holds the verdict of zbrs-report against the speed-up that a profile gives.

One job of SQLite is recorded at rising rates. Each recording covers the whole
job, so only the amount of data differs.
"""

import argparse
import json
import subprocess
from pathlib import Path

import recording
import slices
import workshop
from recording import CONTROL, INSTRUMENTED
from workshop import Command, run

RATES = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]
PROFILED = ["300000"]
TIMED = ["250000"]


def optimise(program: Path, fdata: str | Path) -> Command:
    optimised = Path(fdata).with_suffix(".bolt").absolute()
    run("llvm-bolt", program, "-data", fdata, "-o", optimised,
        *recording.BOLT_FLAGS)
    return [optimised, *TIMED]


def measure_gains(program: Path, rounds: int) -> dict[str, float]:
    """Leaves a recording NAME.data for each rate."""
    programs: dict[str, Command] = {}
    for rate in RATES:
        name = f"rate-{rate}"
        run("zbrs-record", "--source=soft", "-F", str(rate), "-o",
            f"{name}.data", "--", program, *PROFILED)
        # The lowest rates may give no tick at all, and so no profile.
        convert: Command = ["zbrs-convert", program, "-p", f"{name}.data",
                            "-o", f"{name}.fdata"]
        if subprocess.run(convert).returncode == 0:
            programs[name] = optimise(program, f"{name}.fdata")
    run(recording.instrument(program), *PROFILED)
    programs[INSTRUMENTED] = optimise(program, f"{program}.counted.fdata")
    programs[CONTROL] = [program, *TIMED]
    ratios = slices.ratios(programs, programs[CONTROL], rounds)
    return {name: 1 / ratio - 1 for name, ratio in ratios.items()}


def judge(program: Path, name: str) -> list[str]:
    if name in (INSTRUMENTED, CONTROL):
        return ["", ""]
    verdict = json.loads(subprocess.check_output(
        ["zbrs-report", program, "-p", f"{name}.data", "--json"]))["verdict"]
    return [f"{verdict['half_overlap']:.1%}", verdict["data"]]


def print_results(program: Path, gains: dict[str, float]) -> None:
    workshop.print_table(
        ["Profile", "Overlap of halves", "Verdict", "Speed-up"],
        [[name, *judge(program, name), f"{gain:.1%}"]
         for name, gain in gains.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    workshop.enter()
    program = workshop.sqlite()
    print_results(program, measure_gains(program, options.rounds))


if __name__ == "__main__":
    main()
