#!/usr/bin/python3
"""Times zbrs-convert against llvm-profgen, for the same text profile."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pgo
import profiles
import timing
import workshop
from timing import Job
from workshop import Command, run

LEAST_AGREEMENT = 0.99


def record(binary: Path, command: Command, megabytes: int) -> Path:
    original = workshop.make(f"{binary.name}.dense.data", lambda out: run(
        "zbrs-record", "--source=soft", "--depth=32", "-o", out, *command))
    return workshop.make(f"{binary.name}.{megabytes}.data", lambda out: run(
        "repeat-recording", original, out, str(megabytes), "32", "1", "plain"))


def sqlite(suffix: str, flags: list[str], megabytes: int) -> tuple[Path, Path]:
    source = pgo.SQLite("clang")
    binary = source.build_once(suffix, flags)
    return binary, record(binary, source.program.training(binary), megabytes)


def much_dwarf(megabytes: int) -> tuple[Path, Path]:
    """It is zbrs-optimize itself, from GCC with -g and every type."""
    def build(output: Path) -> None:
        os.environ["ZBRS_BUILD_DIR"] = tree = str(Path("debug").absolute())
        run(workshop.ROOT / "utils/build.sh",
            "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
            "-DCMAKE_CXX_FLAGS=-fno-eliminate-unused-debug-types",
            "zbrs-optimize")
        Path(tree, "bin/zbrs-optimize").rename(output)

    binary = workshop.make("optimize-debug", build)
    program, recording = sqlite("lines0", pgo.LINES, 500)
    return binary, record(
        binary, [binary, program, "-p", recording, "--save-profile=own.prof",
                 "--profile-format=llvm-sample"], megabytes)


CASES: dict[str, Callable[[], tuple[Path, Path]]] = {
    "lines-500MB": lambda: sqlite("lines0", pgo.LINES, 500),
    "probes-500MB": lambda: sqlite("probes0", pgo.PROBES, 500),
    "lines-5MB": lambda: sqlite("lines0", pgo.LINES, 5),
    "dwarf-500MB": lambda: much_dwarf(500),
    "dwarf-5MB": lambda: much_dwarf(5)}


def read_lines(path: str) -> profiles.Edges:
    """Leaves out the zeros, which differ for some of GCC's functions."""
    return Counter((line,) for line in Path(path).read_text().splitlines()
                   if not line.endswith((": 0", ":0")))


def race(name: str, rounds: int) -> list[str]:
    binary, recording = CASES[name]()
    ours, theirs = timing.medians({
        "ours": Job(["zbrs-convert", binary, "-p", recording, "-o", "ours.txt",
                     "--profile-format=llvm-sample-text"]),
        "theirs": Job(["llvm-profgen", f"--binary={binary}", "--format=text",
                       f"--perfdata={recording}", "--output=theirs.txt"]),
    }, rounds).values()
    agreed = profiles.agreement(*map(read_lines, ["ours.txt", "theirs.txt"]))
    if agreed < LEAST_AGREEMENT:
        sys.exit(f"error: {name}: only {agreed:.2%} of the lines agree")
    return [name, f"{ours.cpu:.2f} s", f"{theirs.cpu:.2f} s",
            f"{theirs.cpu / ours.cpu:.0f}x", f"{ours.megabytes:.0f} MB",
            f"{theirs.megabytes:.0f} MB", f"{agreed:.2%}"]


def main() -> None:
    options = workshop.make_parser(__doc__, 3, CASES).parse_args()
    workshop.enter("gallery")
    workshop.print_table(
        ["Case", "zbrs CPU", "llvm-profgen CPU", "Ratio", "zbrs memory",
         "llvm-profgen memory", "Equal lines"],
        [race(name, options.rounds) for name in options.case or CASES])


if __name__ == "__main__":
    main()
