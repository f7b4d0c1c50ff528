#!/usr/bin/python3
"""Measures what the flags for llvm-bolt and for the compiler are worth."""

from pathlib import Path

import slices
import workshop
from workshop import Command, run

NO_PARTITION = "-fno-reorder-blocks-and-partition"


def optimise(program: Path, splits_handlers: int) -> Path:
    """Both settings get the same profile."""
    profile = workshop.make(f"{program.name}.data", lambda out: run(
        "zbrs-record", "-F", "1000", "-o", out, "--", program, "60000"))
    output = Path(f"{program}.{splits_handlers}")
    run("zbrs-optimize", program, "-p", profile, "-o", output,
        f"--bolt-arg=--split-eh={splits_handlers}")
    return output


def main() -> None:
    options = workshop.make_parser(__doc__, 7).parse_args()
    workshop.enter()
    for compiler in ["g++", "clang++"]:
        plain = workshop.logs(compiler, "-static")
        programs = {"no BOLT (control)": plain,
                    "without --split-eh": optimise(plain, 0),
                    "with --split-eh": optimise(plain, 1)}
        if compiler == "g++":
            programs[f"and {NO_PARTITION}"] = optimise(
                workshop.logs(compiler, "-static", NO_PARTITION), 1)
        commands: dict[str, Command] = {
            name: [path, "40000"] for name, path in programs.items()}
        ratios = slices.ratios(commands, [plain, "40000"], options.rounds)
        workshop.print_table(
            [compiler, "Speed-up"],
            [[name, f"{1 / ratio - 1:.1%}"] for name, ratio in ratios.items()])


if __name__ == "__main__":
    main()
