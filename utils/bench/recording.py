#!/usr/bin/python3
"""Measures what each way of profiling costs, and what its profile is worth."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import profiles
import slices
import workshop
from workshop import Command, run

BOLT_FLAGS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
              "-split-functions", "-split-all-cold"]
SOURCES = {
    "IP samples": ["--source=ip"],
    "soft": ["--source=soft"],
}
INSTRUMENTED = "instrumentation"
CONTROL = "no profile (control)"


@dataclass
class Case:
    name: str
    program: Path
    profiled: Command
    timed: Command
    # A long job is recorded once, at --overhead=2.
    repeats: int = 1


def make_case(name: str) -> Case:
    if name == "budget":
        return Case(name, workshop.compiler(), [workshop.bitcode("patterns")],
                    [workshop.bitcode("harness")], repeats=25)
    if name == "sqlite":
        return Case(name, workshop.sqlite(), ["400000"], ["300000"])
    seen, unseen = workshop.bitcode("patterns"), workshop.bitcode("harness")
    threads = 2 if name == "threads" else 1
    return Case(name, workshop.compiler(), [seen] * threads,
                [unseen] * threads)


def read_edges(program: Path, fdata: Path) -> profiles.Edges:
    """Returns the edges inside functions.

    Profiles name a block's end in different ways, so llvm-bolt reads each and
    writes it again by block number.
    """
    yaml = fdata.with_suffix(".yaml")
    run("llvm-bolt", program, "-data", fdata, "-w", yaml, "-o", "/dev/null")
    return profiles.read_yaml(yaml)


def instrument(program: Path) -> Path:
    return workshop.make(f"{program.name}.instrumented", lambda out: run(
        "llvm-bolt", program, "-instrument", "-o", out,
        f"-instrumentation-file={program}.counted.fdata"))


def measure(case: Case, rounds: int) -> None:
    program = case.program
    sources = SOURCES if case.repeats == 1 else {
        "soft --overhead=2": ["--source=soft", "--overhead=2"]}
    stems = {name: Path(f"{case.name}-{index}").absolute()
             for index, name in enumerate([*sources, INSTRUMENTED])}
    job: Command = [program, *case.profiled]
    if case.repeats > 1:
        job = ["sh", "-ec", f'for i in $(seq {case.repeats}); do "$@"; done',
               "sh", *job]
    recorders: dict[str, Command] = {
        name: ["zbrs-record", *flags, "-o", stems[name].with_suffix(".data"),
               "--", *job] for name, flags in sources.items()}
    recorders[CONTROL] = job
    counting = [instrument(program), *case.profiled]
    if case.repeats > 1:
        run(*counting)
    else:
        recorders[INSTRUMENTED] = counting
    cost = slices.ratios(recorders, job, 1 if case.repeats > 1 else rounds)

    fdata = {name: stem.with_suffix(".fdata") for name, stem in stems.items()}
    Path(f"{program}.counted.fdata").rename(fdata[INSTRUMENTED])
    for name in sources:
        run("zbrs-convert", program, "-p", stems[name].with_suffix(".data"),
            "-o", fdata[name], *(["-ba"] if "IP" in name else []))
    edges = {name: read_edges(program, fdata[name]) for name in stems
             if "IP" not in name}
    overlap = {name: f"{profiles.overlap(each, edges[INSTRUMENTED]):.1%}"
               for name, each in edges.items()}
    unseen = {name: f"{profiles.unseen(each, edges[INSTRUMENTED]):.1%}"
              for name, each in edges.items()}
    for name, stem in stems.items():
        run("llvm-bolt", program, "-data", fdata[name], "-o", stem,
            *BOLT_FLAGS)
    programs: dict[str, Command] = {
        name: [path, *case.timed]
        for name, path in {**stems, CONTROL: program}.items()}
    gain = {name: 1 / ratio - 1 for name, ratio in
            slices.ratios(programs, programs[CONTROL], rounds).items()}

    workshop.print_table(
        [case.name, "CPU while recording", "Edge overlap", "Unseen",
         "Speed-up", "Share of instrumentation's"],
        [[name, f"{cost[name]:.3f}x" if name in cost else "",
          overlap.get(name, ""), unseen.get(name, ""),
          f"{gain[name]:.1%}", f"{gain[name] / gain[INSTRUMENTED]:.0%}"]
         for name in programs])


def main() -> None:
    cases = ["compiler", "sqlite", "threads", "budget"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=cases,
                        help="run only this one; may be repeated")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    workshop.enter()
    for name in options.case or cases:
        measure(make_case(name), options.rounds)


if __name__ == "__main__":
    main()
