#!/usr/bin/python3
"""Optimises real programs with one command each, and tests and times them."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import layouts
import pgo
import programs
import workshop
from programs import Program
from variants import (describe_gain, describe_share, measure_gains, optimise,
                      strip, variant)
from workshop import run

PROGRAMS: dict[str, Callable[[], Program]] = {
    "jq": programs.Jq, "cpython-shared": programs.SharedCPython,
    "cpython": programs.CPython, "postgresql": programs.PostgreSQL,
    "compiler": programs.Compiler, "ripgrep": programs.Ripgrep}


def instrument_by_hand(program: Program) -> Path:
    def recipe(output: Path) -> None:
        counts = Path(f"{output.name}.counts").absolute()
        shutil.rmtree(counts, ignore_errors=True)
        counts.mkdir()
        counting = variant(program, "counting")
        run("llvm-bolt", program.binary, "-instrument", "-o", counting,
            f"-instrumentation-file={counts}/process",
            "-instrumentation-file-append-pid")
        run(*program.launcher, *program.training(counting))
        total = variant(program, "exact.fdata")
        run("merge-fdata", *counts.iterdir(), "-o", total)
        run("llvm-bolt", program.binary, "-data", total, "-o", output,
            *layouts.BOLT_FLAGS)

    return workshop.make(str(variant(program, "exact")), recipe)


def check(program: Program, optimised: Path) -> str:
    """A test that fails gets another try, beside the original."""
    results = program.test(optimised, set())
    failed = {name for name, passed in results.items() if not passed}
    if failed:
        again = program.test(optimised, failed)
        results.update({name: again.get(name, False) for name in failed})
        original = program.test(
            strip(program.binary, variant(program, "stripped")), failed)
        broken = [name for name in failed
                  if original.get(name) and not results[name]]
        if broken:
            sys.exit(f"error: only the original passes {' '.join(broken)}")
    if not any(results.values()):
        sys.exit(f"error: no test of {program.title} has run")
    return f"{sum(results.values())} of {len(results)}"


def compare(program: Program, ours: Path, peer: Path,
            rounds: int) -> list[str]:
    """Returns two speed-ups, and the first as a share of the second."""
    first, last = measure_gains(program, {"ours": ours, "peer": peer},
                                rounds).values()
    return [describe_gain(first), describe_gain(last),
            describe_share(first, last)]


def describe_footprint(program: Program) -> list[str]:
    """The lines and pages that hold 90% of the instrumented run."""
    report = json.loads(run("zbrs-report", program.binary, "--json", "-p",
                            variant(program, "exact.fdata")))["footprint"]
    return [f"{report['now']['lines_90']:,}", f"{report['now']['pages_90']:,}",
            "yes" if report["likely_to_pay"] else "a little"]


def measure_program(program: Program, rounds: int, tests: bool) -> list[str]:
    trained = optimise(program, "trained", *program.workload_flags())
    passed = check(program, trained) if tests else "not run"
    return [program.title, passed,
            *compare(program, trained, instrument_by_hand(program), rounds),
            *describe_footprint(program)]


def measure_old_profile(old: Program, new: Program, rounds: int) -> list[str]:
    saved = Path("old.fdata")
    optimise(old, "trained", "--save-profile", saved, *old.workload_flags())
    return [f"{old.title} to {new.title}", *compare(
        new, optimise(new, "carried", "--profile", saved),
        optimise(new, "trained", *new.workload_flags()), rounds)]


def measure_advice(rounds: int) -> list[list[str]]:
    """Holds jq, built as the summary advises or not, against a plain build."""
    builds = {
        "as it is": programs.Jq(),
        "by mold": programs.Jq("jq-mold", "CC='gcc -fuse-ld=mold'"),
        "-Bsymbolic-functions": programs.Jq(
            "jq-symbolic", "LIBS=-Wl,-Bsymbolic-functions"),
        "that, and -fno-semantic-interposition": programs.Jq(
            "jq-nointerpose", "LIBS=-Wl,-Bsymbolic-functions "
            "CFLAGS='-g -O2 -fno-semantic-interposition'"),
        "-fno-jump-tables": programs.Jq(
            "jq-notables", "CFLAGS='-g -O2 -fno-jump-tables'")}
    gains = measure_gains(builds["as it is"], {
        name: optimise(each, "trained", *each.workload_flags())
        for name, each in builds.items()}, rounds)
    return [[name, describe_gain(each)] for name, each in gains.items()]


RELEASES: dict[str, Callable[[], tuple[Program, Program]]] = {
    "old-postgresql": lambda: (
        programs.PostgreSQL("postgresql-old", oldest=True),
        programs.PostgreSQL()),
    "old-compiler": lambda: (programs.Compiler(19), programs.Compiler())}


def main() -> None:
    cases = [*PROGRAMS, *RELEASES, "advice", *pgo.CASES]
    parser = workshop.make_parser(__doc__, 10, cases)
    parser.add_argument("--no-tests", action="store_true")
    options = parser.parse_args()
    workshop.enter("gallery", "llvm19")
    cases = options.case or cases
    tables = [
        (["Program", "Tests passed", "zbrs-optimize", "llvm-bolt -instrument",
          "Share", "Lines", "Pages", "Likely to pay"],
         [measure_program(make(), options.rounds, not options.no_tests)
          for name, make in PROGRAMS.items() if name in cases]),
        (["Change", "Old profile", "New profile", "Share"],
         [measure_old_profile(*make(), options.rounds)
          for name, make in RELEASES.items() if name in cases]),
        (["jq, built", "Speed-up with zbrs-optimize"],
         measure_advice(options.rounds) if "advice" in cases else [])]
    for heading, rows in tables:
        if rows:
            workshop.print_table(heading, rows)
    for name, make_rebuildable in pgo.CASES.items():
        if name in cases:
            pgo.print_table(make_rebuildable(), options.rounds)


if __name__ == "__main__":
    main()
