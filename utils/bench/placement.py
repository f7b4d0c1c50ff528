#!/usr/bin/python3
"""Times one layout with a function at each offset in two cache lines.

The function is padded, which also shifts all that follow it.
"""

import re
from pathlib import Path

import pgo
import programs
import workshop
from gallery import instrument_by_hand
from variants import describe_gain, measure_gains, variant
from workshop import Command, run

PERIOD = 128


class OrmSpeedTest(pgo.SpeedTest):
    def other_work(self, variant: Path) -> Command:
        return [variant, "--memdb", "--size", "100", "--testset", "orm"]


def list_functions(binary: Path) -> dict[str, int]:
    """Returns the addresses of those in .text, in order."""
    table = re.findall(r"(?m)^(\w+) .* F \.text\t\w+ +(?:\.hidden )?(\S+)$",
                       run("objdump", "-t", binary))
    return {name: int(address, 16) for address, name in sorted(table)}


def measure(program: programs.Program, name: str | None, rounds: int) -> None:
    """With no name, pads the first function that has moved."""
    saved = variant(program, "placement.fdata")
    ours = variant(program, "placed")
    run("zbrs-optimize", program.binary, "-o", ours, "--save-profile", saved,
        *program.workload_flags())

    def pad(function: str, size: int) -> Path:
        output = variant(program, f"padded{size}")
        run("zbrs-optimize", program.binary, "-p", saved, "-o", output,
            f"--bolt-arg=--pad-funcs-before={re.escape(function)}(/1)?:{size}")
        return output

    name = name or next(iter(list_functions(ours)))
    outputs = {
        f"{label}, at {list_functions(output)[name] % PERIOD}": output
        for label, output in [
            ("zbrs-optimize", ours),
            ("llvm-bolt -instrument", instrument_by_hand(program)),
            *(("padded", pad(name, size)) for size in range(0, PERIOD, 16))]}
    print(f"{name} was at {list_functions(program.binary)[name] % PERIOD}")
    workshop.print_table([program.title, "Speed-up"], [
        [label, describe_gain(gains)] for label, gains in
        measure_gains(program, outputs, rounds).items()])


def main() -> None:
    cases = ["orm", "ripgrep"]
    options = workshop.make_parser(__doc__, 10, cases).parse_args()
    workshop.enter("gallery")
    cases = options.case or cases
    if "orm" in cases:
        built = pgo.SQLite("clang").program
        measure(OrmSpeedTest(built.title, built.binary),
                "sqlite3_str_vappendf", options.rounds)
    if "ripgrep" in cases:
        measure(programs.Ripgrep(), None, options.rounds)


if __name__ == "__main__":
    main()
