"""Compiles the gallery's programs again, with profiles of each kind."""

import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

import debian
import programs
import workshop
from programs import JOBS, RELOCS
from variants import (describe_gain, describe_share, measure_gains, optimise,
                      strip, variant)
from workshop import Command, run

LINES = ["-gline-tables-only", "-fdebug-info-for-profiling",
         "-funique-internal-linkage-names"]
PROBES = [*LINES, "-fpseudo-probe-for-profiling"]
FLOW_SENSITIVE = [*LINES, "-mllvm", "-enable-fs-discriminator=true",
                  "-mllvm", "-improved-fs-discriminator=true"]
# These are the training flags of docs/compiler-pgo.md.
UNMERGED = [word for flag in [
    "simplifycfg-sink-common=false", "simplifycfg-hoist-common=false",
    "enable-tail-merge=false", "phi-node-folding-threshold=0",
    "two-entry-phi-node-folding-threshold=0", "bonus-inst-threshold=0"]
    for word in ["-mllvm", f"-{flag}"]]


class Rebuildable(ABC):
    program: programs.Program
    is_gcc = False

    @abstractmethod
    def compile(self, output: Path, flags: list[str]) -> None:
        pass

    def build(self, suffix: str, flags: list[str]) -> Path:
        output = variant(self.program, suffix)
        self.compile(output, flags)
        return output

    def build_once(self, suffix: str, flags: list[str]) -> Path:
        return workshop.make(str(variant(self.program, suffix)),
                             lambda output: self.compile(output, flags))


class SpeedTest(programs.Program):
    def __init__(self, title: str, binary: Path) -> None:
        self.title, self.binary = title, binary

    def training(self, variant: Path) -> Command:
        return [variant, "--memdb", "--size", "100"]

    def other_work(self, variant: Path) -> Command:
        # The orm set prints floats, in an x87 loop that is far slower at some
        # addresses than at others; see docs/performance.md.
        return [variant, "--memdb", "--size", "70", "--testset", "cte"]

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        return {}


class SQLite(Rebuildable):
    def __init__(self, compiler: str, flags: Sequence[str] = (),
                 name: str = "") -> None:
        self.tree = debian.unpack("sqlite3", "sqlite3")
        programs.build_once(self.tree, "./configure; make sqlite3.c")
        self.compiler, self.is_gcc = compiler, compiler == "gcc"
        self.flags = flags
        self.program = SpeedTest(
            f"SQLite {debian.version_of(self.tree)}, {compiler}",
            workshop.make(name or f"speedtest-{compiler}",
                          lambda output: self.compile(output, [])))

    def compile(self, output: Path, flags: list[str]) -> None:
        # GCC names its counts after the output.
        built = self.tree / f"speedtest-{self.compiler}"
        run(self.compiler, "-O2", *self.flags, *flags, f"-I{self.tree}",
            self.tree / "sqlite3.c", self.tree / "test/speedtest1.c", "-lm",
            RELOCS, "-o", built)
        built.rename(output)


class CPython(Rebuildable):
    """Only the interpreter is built again, and not its extension modules."""

    def __init__(self) -> None:
        self.program = python = programs.CPython("cpython-clang", "CC=clang")
        python.title += ", clang"
        self.tree = workshop.make("cpython-again", lambda copy: run(
            "cp", "-a", python.tree, copy))

    def compile(self, output: Path, flags: list[str]) -> None:
        for stale in self.tree.rglob("*.o"):
            stale.unlink()
        words = shlex.join(flags)
        run("make", "-C", self.tree, f"-j{JOBS}", "python",
            f"CFLAGS_NODIST={words}", f"LDFLAGS_NODIST={words}")
        shutil.copy(self.tree / "python", output)


def build_sampled(source: Rebuildable, trained: Path, suffix: str,
                  flags: list[str]) -> Path:
    profile = variant(source.program, f"{suffix}.profile")
    run("zbrs-optimize", trained, "--save-profile", profile,
        f"--profile-format={'gcc-afdo' if source.is_gcc else 'llvm-sample'}",
        "--", *source.program.training(trained))
    flag = "-fauto-profile" if source.is_gcc else "-fprofile-sample-use"
    return source.build(suffix, [*flags, f"{flag}={profile}"])


def build_instrumented(source: Rebuildable) -> Path:
    def recipe(output: Path) -> None:
        counts = variant(source.program, "counts")
        shutil.rmtree(counts, ignore_errors=True)
        # Clang's warning of too few counters would fail CPython's tests.
        room = [] if source.is_gcc else ["-mllvm", "-vp-counters-per-site=32"]
        counting = source.build("counting",
                                [f"-fprofile-generate={counts}", *room])
        run(*source.program.training(counting))
        if not source.is_gcc:
            run("llvm-profdata", "merge", *counts.iterdir(), "-o",
                counts / "default.profdata")
        source.compile(output, [f"-fprofile-use={counts}"])

    return workshop.make(str(variant(source.program, "instrumented")), recipe)


def build_variants(source: Rebuildable) -> dict[str, Path]:
    program = source.program

    def sampled(suffix: str, flags: list[str], *training: str) -> Path:
        first = source.build_once(f"{suffix}0", [*flags, *training])
        return build_sampled(source, first, f"{suffix}1", flags)

    def bolted(binary: Path, suffix: str) -> Path:
        return optimise(program, suffix, "--", *program.training(binary),
                        binary=binary)

    built = {"BOLT": bolted(program.binary, "bolt")}
    if source.is_gcc:
        built["lines"] = sampled("lines", ["-g1"])
        built["lines, then BOLT"] = bolted(built["lines"], "both")
    else:
        built["lines"] = sampled("lines", LINES)
        built["flow-sensitive"] = sampled("fs", FLOW_SENSITIVE)
        built["probes"] = sampled("probes", PROBES)
        built["probes, twice"] = build_sampled(source, built["probes"],
                                               "probes2", PROBES)
        built["unmerged"] = sampled("unmerged", PROBES, *UNMERGED)
        built["unmerged, then BOLT"] = bolted(built["unmerged"], "both")
    built["instrumented PGO"] = build_instrumented(source)
    return built


def print_table(source: Rebuildable, rounds: int) -> None:
    program = source.program
    gains = measure_gains(program, {
        name: strip(path, path.with_name(f"{path.name}.stripped"))
        for name, path in build_variants(source).items()}, rounds)
    workshop.print_table([program.title, "Speed-up", "Share"], [
        [name, describe_gain(each),
         describe_share(each, gains["instrumented PGO"])]
        for name, each in gains.items()])


CASES: dict[str, Callable[[], Rebuildable]] = {
    "pgo-sqlite": lambda: SQLite("clang"), "pgo-cpython": CPython,
    "pgo-sqlite-gcc": lambda: SQLite("gcc")}
