#!/usr/bin/python3
"""Holds Propeller against BOLT, on the same build by Clang and lld."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import layouts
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
    """PostgreSQL's make misses no object while its list or archive exists."""
    def rebuild() -> Path:
        run("env", "-C", tree, "sh", "-ec", f"""
            find {objects} '(' -name '*.[ao]' -o -name '*.lo' \
              -o -name objfiles.txt ')' -delete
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
    # All get the same branches.
    profile = variant(program, "fdata")
    bolted = optimise(program, "bolt", "--save-profile", profile,
                      "--runs=auto", *program.workload_flags())
    prefix = Path(name).absolute()
    by_hand = Path(f"{prefix}.by-hand")
    run("llvm-bolt", program.binary, "-data", profile, "-o", by_hand,
        *layouts.BOLT_FLAGS)
    run("zbrs-convert", program.binary, "-p", profile, "-o", prefix,
        "--profile-format=propeller")

    flags.write_text(" ".join([
        *COMMON, f"-fbasic-block-sections=list={prefix}_cc_profile.txt",
        f"-Wl,--symbol-ordering-file={prefix}_ld_profile.txt",
        "-Wl,--no-warn-symbol-ordering"]))
    # libtool deletes the files beside a library whose names begin like its.
    kept = Path(shutil.copy2(program.binary, f"{prefix}.kept"))
    aside = bolted.rename(f"{prefix}.bolted")
    try:
        ordered = strip(rebuild(), variant(program, "propeller"))
    finally:
        kept.rename(program.binary)
    if ordered.read_bytes() == strip(
            program.binary, variant(program, "stripped")).read_bytes():
        sys.exit(f"error: {name} was not built again")
    return program, {
        "Propeller": ordered, "zbrs-optimize": strip(aside, bolted),
        "llvm-bolt": by_hand.rename(variant(program, "by-hand"))}


def measure(program: Program, built: dict[str, Path],
            rounds: int) -> list[str]:
    ours, *peers = measure_gains(program, built, rounds).values()
    size = variant(program, "stripped").stat().st_size
    return [program.title, describe_gain(ours),
            *(f"{describe_gain(peer)} ({describe_share(ours, peer)})"
              for peer in peers),
            *(f"{built[name].stat().st_size / size - 1:+.1%}"
              for name in ["Propeller", "zbrs-optimize"])]


def main() -> None:
    options = workshop.make_parser(__doc__, 16, CASES).parse_args()
    workshop.enter("gallery")
    workshop.print_table(
        ["Program", "Propeller", "zbrs-optimize", "llvm-bolt",
         "Propeller's size", "zbrs-optimize's"],
        [measure(*build_variants(name), options.rounds)
         for name in options.case or CASES])


if __name__ == "__main__":
    main()
