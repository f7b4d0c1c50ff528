#!/usr/bin/python3
"""Times zbrs-convert against perf2bolt, and against only reading the file.

It needs about 20 GB of disk, and as much memory to keep the inputs cached.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import profiles
import timing
import workshop
from timing import Job
from workshop import Command, run

# The tools differ on purpose in a few records that llvm-bolt cannot use.
LEAST_AGREEMENT = 0.999


@dataclass(frozen=True)
class Recording:
    workload: str
    megabytes: int
    depth: int = 16
    processes: int = 1
    packing: str = "plain"

    def program(self) -> Path:
        small = self.workload == "small"
        return workshop.sqlite() if small else workshop.compiler()

    def record_original(self, out: Path) -> None:
        job: Command = ["-F", "200", self.program()]
        if self.workload == "large":
            job = [*job, workshop.bitcode("patterns")]
        elif self.workload == "wide":
            numbers = "numbers", "-g", "-ffast-math"
            job = ["-F", "1500", self.program(),
                   workshop.bitcode("harness", "-g"),
                   workshop.bitcode("patterns", "-O0", "-g"),
                   workshop.bitcode(*numbers, "-march=x86-64-v4"),
                   workshop.bitcode(*numbers, "-Os")]
        run("zbrs-record", "--source=soft", "--depth=32", "-o", out, *job)

    def path(self) -> Path:
        original = workshop.make(f"{self.workload}.data", self.record_original)
        shape = [str(value) for value in vars(self).values()]
        return workshop.make("-".join(shape) + ".data", lambda out: print(
            run("repeat-recording", original, out, *shape[1:]), end="",
            file=sys.stderr))

    def convert(self, *flags: str, piped: bool = False) -> Job:
        return Job(["zbrs-convert", self.program(), "-o", "ours.txt", *flags,
                    "-p", "-" if piped else self.path()],
                   self.path() if piped else None)


LARGE = Recording("large", 1000)
SHORT = Recording("large", 100)
CROWDED = Recording("large", 100, processes=20_000)
RACES = {
    "large-100MB": (SHORT, "fdata"),
    "large-1GB": (LARGE, "fdata"),
    "large-1GB-yaml": (LARGE, "yaml"),
    "large-1GB-depth32": (Recording("large", 1000, depth=32), "fdata"),
    "large-1GB-zstd": (Recording("large", 1000, packing="zstd"), "fdata"),
    "wide-1GB": (Recording("wide", 1000, processes=100, packing="twins"),
                 "fdata"),
    "small-1GB": (Recording("small", 1000), "fdata"),
    "processes": (CROWDED, "fdata"),
}


def race(name: str, rounds: int) -> list[list[str]]:
    recording, form = RACES[name]
    flag = f"--profile-format={form}"
    jobs = {
        "zbrs-convert": recording.convert(flag),
        "perf2bolt": Job(["perf2bolt", "-strict=0", recording.program(), flag,
                          "-p", recording.path(), "-o", "theirs.txt"]),
    }
    for job in jobs.values():
        timing.measure(job)
    read = profiles.read_yaml if form == "yaml" else profiles.read_fdata
    agreed = profiles.agreement(read(Path("ours.txt")),
                                read(Path("theirs.txt")))
    if agreed < LEAST_AGREEMENT:
        sys.exit(f"error: {name}: only {agreed:.3%} of the counts agree")
    print(f"{name}: {agreed:.4%} of the counts agree", file=sys.stderr)

    jobs["touch-bytes"] = Job(["touch-bytes", recording.path()])
    if recording == SHORT:
        jobs["llvm-profgen"] = Job([
            "llvm-profgen", f"--binary={recording.program()}",
            f"--perfdata={recording.path()}", "--output=theirs.prof"])
    costs = timing.medians(jobs, rounds)
    return [[name, tool, *cost.cells(),
             f"{cost.cpu / costs['zbrs-convert'].cpu:.2f}x"]
            for tool, cost in costs.items()]


def scale(rounds: int) -> None:
    # These are as 'perf record -o -' writes them, which suits a file too.
    large = Recording("large", 1000, packing="pipe")
    huge = Recording("large", 10_000, packing="pipe")
    costs = timing.medians({
        "100 MB": SHORT.convert(),
        "100 MB, 20,000 processes": CROWDED.convert(),
        "1 GB, 1 thread": large.convert("-j1"),
        "1 GB, 2 threads": large.convert("-j2"),
        "10 GB, 2 threads": huge.convert("-j2"),
        "1 GB, pipe": large.convert(piped=True),
        "10 GB, pipe": huge.convert(piped=True),
    }, rounds)
    workshop.print_table(["Large binary", *timing.HEADING],
                         [[name, *cost.cells()]
                          for name, cost in costs.items()])
    gain = costs["1 GB, 1 thread"].wall / costs["1 GB, 2 threads"].wall
    print(f"2 threads against 1: {gain:.2f}x; "
          f"serial fraction by Amdahl's law: {2 / gain - 1:.0%}\n")


def main() -> None:
    cases = [*RACES, "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=cases,
                        help="run only this one; may be repeated")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    chosen = options.case or cases
    workshop.enter()
    if "scaling" in chosen:
        scale(options.rounds)
    if rows := [row for name in chosen if name in RACES
                for row in race(name, options.rounds)]:
        workshop.print_table(
            ["Case", "Tool", *timing.HEADING, "CPU against zbrs"], rows)


if __name__ == "__main__":
    main()
