#!/usr/bin/python3
"""Holds zbrs-optimize at its defaults against instrumenting by hand."""

from pathlib import Path

import layouts
import slices
import timing
import workshop
from layouts import CONTROL, INSTRUMENTED
from workshop import Command, run

TRAINED = "zbrs-optimize"
LONG_SECONDS = 115


def measure_short(rounds: int) -> None:
    program = workshop.compiler()
    job: Command = [program, workshop.bitcode("patterns")]
    optimised = {TRAINED: Path("short-trained.bolt").absolute(),
                 INSTRUMENTED: Path("short-exact.bolt").absolute()}
    counting, fdata = Path("short-counting").absolute(), "short-exact.fdata"
    steps: dict[str, list[Command]] = {
        TRAINED: [["zbrs-optimize", program, "--source=soft", "-o",
                   optimised[TRAINED], "--", *job]],
        INSTRUMENTED: [
            ["llvm-bolt", program, "-instrument", "-o", counting,
             f"-instrumentation-file={fdata}"],
            [counting, *job[1:]],
            ["llvm-bolt", program, "-data", fdata, "-o",
             optimised[INSTRUMENTED], *layouts.BOLT_FLAGS]]}
    cells = {}
    for name, commands in steps.items():
        costs = [timing.measure(timing.Job(each)) for each in commands]
        cells[name] = [f"{sum(cost.wall for cost in costs):.0f}",
                       f"{max(cost.megabytes for cost in costs):,.0f}"]
    gains = layouts.measure_gains(program, optimised,
                                  [workshop.bitcode("harness")], rounds)
    workshop.print_table(
        ["short job", "Wall s", "Peak MB", *layouts.GAIN_HEADING],
        [[name, *cells.get(name, [""] * 2), *gain]
         for name, gain in gains.items()])


def measure_phases(rounds: int) -> None:
    """The optimiser, most of the code, runs only in the last phase."""
    program = workshop.compiler()
    first = workshop.bitcode("patterns", "-O0")
    last = workshop.bitcode("patterns")
    brief = timing.medians({"": timing.Job([program, first])}, 5)[""]
    repeats = round(LONG_SECONDS / brief.cpu)
    job: Command = ["sh", "-ec", f'"$@"; "$0" {last.name}', program,
                    *workshop.repeated(repeats, [program, first])]

    exact = Path("phases-exact.fdata")
    run("zbrs-merge", "-o", exact,
        f"--weighted-input={repeats},"
        f"{layouts.count(program, [first], Path('phases-first.fdata'))}",
        layouts.count(program, [last], Path("phases-last.fdata")))
    optimised = {TRAINED: Path("phases-trained.bolt").absolute(),
                 INSTRUMENTED: layouts.optimise(program, exact)}
    # llvm-bolt's own time is no part of the training.
    wrapper = Path("timed-bolt").absolute()
    wrapper.write_text(
        '#!/bin/sh\nexec time -f "%U %S" -o bolt.seconds llvm-bolt "$@"\n')
    wrapper.chmod(0o755)
    seconds = slices.race({CONTROL: job, TRAINED: [
        "zbrs-optimize", program, "--source=soft", "--bolt", wrapper, "-o",
        optimised[TRAINED], "--", *job]})
    training = seconds[TRAINED] - sum(
        map(float, Path("bolt.seconds").read_text().split()))
    print(f"The job takes {seconds[CONTROL]:.0f} s of CPU time, and "
          f"{training / seconds[CONTROL]:.2f} times that in training.\n")
    for phase, timed in [("first", workshop.bitcode("harness", "-O0")),
                         ("last", workshop.bitcode("harness"))]:
        gains = layouts.measure_gains(program, optimised, [timed], rounds)
        workshop.print_table([f"{phase} phase", *layouts.GAIN_HEADING],
                             [[name, *gain] for name, gain in gains.items()])


def main() -> None:
    cases = {"short": measure_short, "phases": measure_phases}
    options = workshop.make_parser(__doc__, 5, cases).parse_args()
    workshop.enter()
    for name in options.case or cases:
        cases[name](options.rounds)


if __name__ == "__main__":
    main()
