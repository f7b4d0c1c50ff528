#!/usr/bin/python3
"""Holds Propeller against BOLT, on the same build by Clang and lld."""

import shutil
from collections.abc import Callable
from pathlib import Path

import pgo
import programs
import workshop
from programs import JOBS, Program
from variants import (describe_gain, describe_share, measure_gains, optimise,
                      variant)
from workshop import run

COMMON = ["-gline-tables-only", "-ffunction-sections", "-fuse-ld=lld",
          "-Qunused-arguments"]
# Builds the program again, and returns the new binary.
Rebuild = Callable[[], Path]


def make_again(tree: Path, objects: str, target: str, result: Path) -> Rebuild:
    def rebuild() -> Path:
        run("env", "-C", tree, "sh", "-ec", f"""
            find {objects} '(' -name '*.o' -o -name '*.lo' ')' -delete
            make -j{JOBS} {target}""")
        return result

    return rebuild


def sqlite(compiler: str) -> tuple[Program, Rebuild]:
    source = pgo.SQLite("clang", compiler.split()[1:], "speedtest-mapped")
    return source.program, lambda: source.build("again", [])


def jq(compiler: str) -> tuple[Program, Rebuild]:
    program = programs.Jq("jq-mapped", f"CC='{compiler}'")
    return program, make_again(program.tree, "src", "", program.binary)


def cpython(compiler: str) -> tuple[Program, Rebuild]:
    program = programs.CPython("cpython-mapped", f"CC='{compiler}'")
    return program, make_again(program.tree, "Modules Objects Parser Python",
                               "python", program.binary)


def postgresql(compiler: str) -> tuple[Program, Rebuild]:
    program = programs.PostgreSQL("postgresql-mapped", f"CC='{compiler}'")
    return program, make_again(
        program.tree, "src/backend src/common src/port", "-C src/backend",
        program.tree / "src/backend/postgres")


CASES = {"sqlite": sqlite, "jq": jq, "cpython": cpython,
         "postgresql": postgresql}


def strip(binary: Path, output: Path) -> Path:
    run("strip", "--remove-section=.llvm_bb_addr_map", binary, "-o", output)
    return output


def build_variants(name: str) -> tuple[Program, dict[str, Path]]:
    """The compiler reads its flags from a file, which changes in between."""
    flags = Path(f"{name}.flags").absolute()
    flags.write_text(" ".join([*COMMON, "-fbasic-block-address-map"]))
    program, rebuild = CASES[name](f"clang @{flags}")
    # Both get the same branches.
    profile = variant(program, "fdata")
    bolted = optimise(program, "bolt", "--save-profile", profile,
                      "--runs=auto", *program.workload_flags())
    prefix = Path(name).absolute()
    run("zbrs-convert", program.binary, "-p", profile, "-o", prefix,
        "--profile-format=propeller")

    flags.write_text(" ".join([
        *COMMON, f"-fbasic-block-sections=list={prefix}_cc_profile.txt",
        f"-Wl,--symbol-ordering-file={prefix}_ld_profile.txt",
        "-Wl,--no-warn-symbol-ordering"]))
    kept = Path(shutil.copy2(program.binary, variant(program, "kept")))
    try:
        ordered = strip(rebuild(), variant(program, "propeller"))
    finally:
        kept.rename(program.binary)
    return program, {"Propeller": ordered, "BOLT": strip(bolted, bolted)}


def measure(program: Program, built: dict[str, Path],
            rounds: int) -> list[str]:
    gains = measure_gains(program, built, rounds).values()
    size = strip(program.binary, variant(program, "stripped")).stat().st_size
    return [program.title, *map(describe_gain, gains), describe_share(*gains),
            *(f"{each.stat().st_size / size - 1:+.1%}"
              for each in built.values())]


def main() -> None:
    options = workshop.make_parser(__doc__, 10, CASES).parse_args()
    workshop.enter("gallery")
    workshop.print_table(
        ["Program", "Propeller", "BOLT", "Share", "Propeller's size",
         "BOLT's"],
        [measure(*build_variants(name), options.rounds)
         for name in options.case or CASES])


if __name__ == "__main__":
    main()
