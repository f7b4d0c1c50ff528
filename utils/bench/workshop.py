"""Builds what the benchmarks run, once, in build/bench."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "utils/bench/Inputs"
LLVM = Path("/usr/lib/llvm-22")


def run(*command: str | Path) -> str:
    """Returns both streams of a command that must succeed."""
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True,
                            stderr=subprocess.STDOUT, errors="replace")
    if result.returncode:
        sys.exit(f"{result.stdout}error: {command[0]} failed")
    return result.stdout


def make_parser(description: str | None, rounds: int | None,
                cases: Collection[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if cases:
        parser.add_argument("--case", action="append", choices=list(cases),
                            help="run only this one; may be repeated")
    parser.add_argument("--rounds", type=int, default=rounds)
    return parser


def enter(*package_groups: str) -> None:
    """Builds zbrs, puts it on PATH, and changes to the work directory."""
    subprocess.run([ROOT / "utils/install-packages.sh", "build", "quickstart",
                    "test", *package_groups], check=True)
    run(ROOT / "utils/build.sh", "zbrs-tools", "zbrs-bench-tools")
    os.environ["PATH"] = f"{ROOT}/build/bin:{LLVM}/bin:{os.environ['PATH']}"
    (ROOT / "build/bench").mkdir(exist_ok=True)
    os.chdir(ROOT / "build/bench")


def make(name: str, recipe: Callable[[Path], object]) -> Path:
    """Has recipe write the file, unless an earlier run has."""
    target = Path(name).absolute()
    if not target.exists():
        print(f"making {name}", file=sys.stderr)
        partial = target.with_name(f"{target.name}.partial")
        recipe(partial)
        partial.rename(target)
    return target


def sqlite() -> Path:
    return make("sqlite", lambda out: run(
        "gcc", "-O2", ROOT / "test/Inputs/sql-workload.c", "-l:libsqlite3.a",
        "-lm", "-Wl,--emit-relocs", "-o", out))


def compiler(version: int = 22) -> Path:
    llvm = LLVM.with_name(f"llvm-{version}")
    libraries = run(llvm / "bin/llvm-config", "--link-static", "--libs",
                    "passes", "irreader", "x86").split()
    return make(f"compiler{version}", lambda out: run(
        "g++", "-O1", "-std=c++20", "-fno-rtti", f"-I{llvm}/include",
        INPUTS / "compiler.cpp", f"-L{llvm}/lib",
        *(flag for flag in libraries if "Polly" not in flag),
        "-lz", "-lzstd", "-Wl,--emit-relocs", "-o", out))


def logs(compiler: str, *flags: str) -> Path:
    return make("-".join(["logs", compiler, *flags]), lambda out: run(
        compiler, "-O2", *flags, INPUTS / "logs.cpp", "-Wl,--emit-relocs",
        "-o", out))


def repeated(times: int, command: Command) -> Command:
    return ["sh", "-ec", f'for i in $(seq {times}); do "$@"; done', "sh",
            *command]


def bitcode(name: str, *flags: str, version: int = 22) -> Path:
    """Returns unoptimised input for the compiler."""
    return make(f"{name}{version}{''.join(flags)}.bc", lambda out: run(
        f"clang++-{version}", "-O2", "-Xclang", "-disable-llvm-passes",
        "-emit-llvm", *flags, "-c", INPUTS / f"{name}.cpp", "-o", out))


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)
