#!/usr/bin/python3
"""Measures what each way of profiling costs, and what its profile is worth."""

from dataclasses import dataclass
from pathlib import Path

import layouts
import profiles
import slices
import workshop
from layouts import CONTROL, INSTRUMENTED
from workshop import Command, run

SOURCES = {
    "IP samples": ["--source=ip"],
    "soft": ["--source=soft"],
}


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


def measure(case: Case, rounds: int) -> None:
    program = case.program
    sources = SOURCES if case.repeats == 1 else {
        "soft --overhead=2": ["--source=soft", "--overhead=2"]}
    stems = {name: Path(f"{case.name}-{index}").absolute()
             for index, name in enumerate([*sources, INSTRUMENTED])}
    job: Command = [program, *case.profiled]
    if case.repeats > 1:
        job = workshop.repeated(case.repeats, job)
    recorders: dict[str, Command] = {
        name: ["zbrs-record", *flags, "-o", stems[name].with_suffix(".data"),
               "--", *job] for name, flags in sources.items()}
    recorders[CONTROL] = job
    counting = [layouts.instrument(program), *case.profiled]
    if case.repeats > 1:
        run(*counting)
    else:
        recorders[INSTRUMENTED] = counting
    cost = slices.ratios(recorders, job, 1 if case.repeats > 1 else rounds)

    fdata = {name: stem.with_suffix(".fdata") for name, stem in stems.items()}
    layouts.take_counts(program, fdata[INSTRUMENTED])
    for name in sources:
        run("zbrs-convert", program, "-p", stems[name].with_suffix(".data"),
            "-o", fdata[name], *(["-ba"] if "IP" in name else []))
    optimised = {name: layouts.optimise(program, fdata[name])
                 for name in stems}
    edges = {name: layouts.read_edges(fdata[name]) for name in stems
             if "IP" not in name}
    overlap = {name: f"{profiles.overlap(each, edges[INSTRUMENTED]):.1%}"
               for name, each in edges.items()}
    unseen = {name: f"{profiles.unseen(each, edges[INSTRUMENTED]):.1%}"
              for name, each in edges.items()}
    gains = layouts.measure_gains(program, optimised, case.timed, rounds)

    workshop.print_table(
        [case.name, "CPU while recording", "Edge overlap", "Unseen",
         *layouts.GAIN_HEADING],
        [[name, f"{cost[name]:.3f}x" if name in cost else "",
          overlap.get(name, ""), unseen.get(name, ""), *gain]
         for name, gain in gains.items()])


def main() -> None:
    cases = ["compiler", "sqlite", "threads", "budget"]
    options = workshop.make_parser(__doc__, 3, cases).parse_args()
    workshop.enter()
    for name in options.case or cases:
        measure(make_case(name), options.rounds)


if __name__ == "__main__":
    main()
