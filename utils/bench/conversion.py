#!/usr/bin/python3
"""Times zbrs-convert against perf2bolt and llvm-profgen, and zbrs-report.

It needs about 20 GB of disk, and as much memory to keep the inputs cached.
"""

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
REPEATS = 7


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
        elif self.workload == "dense":
            sources = "harness", "logs", "patterns", "numbers"
            job = ["-F", "3000", "--max-size", f"{self.megabytes}M",
                   self.program(),
                   *(workshop.bitcode(name, "-g") for name in sources * 2)]
        elif self.workload == "perf":
            run("perf", "record", "-e", "cpu-clock:u", "-F", "20000", "-o",
                out, self.program(), workshop.bitcode("harness", "-g"))
            return
        run("zbrs-record", "--source=soft", "--depth=32", "-o", out, *job)

    def path(self) -> Path:
        original = workshop.make(f"{self.workload}.data", self.record_original)
        if self.packing == "as recorded":
            return original
        shape = [str(value) for value in vars(self).values()]
        return workshop.make("-".join(shape) + ".data", lambda out: print(
            run("repeat-recording", original, out, *shape[1:]), end="",
            file=sys.stderr))

    def convert(self, *flags: str, piped: bool = False) -> Job:
        return Job(["zbrs-convert", self.program(), "-o", "ours.txt", *flags,
                    "-p", "-" if piped else self.path()],
                   self.path() if piped else None, REPEATS)


LARGE = Recording("large", 1000)
SHORT = Recording("large", 100)
CROWDED = Recording("large", 100, processes=20_000)
DENSE = Recording("dense", 1000, packing="as recorded")
FDATA, YAML = "--profile-format=fdata", "--profile-format=yaml"
RACES = {
    "large-100MB": (SHORT, FDATA),
    "large-1GB": (LARGE, FDATA),
    "large-1GB-yaml": (LARGE, YAML),
    "large-1GB-depth32": (Recording("large", 1000, depth=32), FDATA),
    "large-1GB-zstd": (Recording("large", 1000, packing="zstd"), FDATA),
    "dense-1GB": (DENSE, FDATA),
    "wide-1GB": (Recording("wide", 1000, processes=100, packing="twins"),
                 FDATA),
    "small-1GB": (Recording("small", 1000), FDATA),
    "processes": (CROWDED, FDATA),
    "perf-ips": (Recording("perf", 0, packing="as recorded"), "-ba"),
}


def compare(name: str, jobs: dict[str, Job], rounds: int) -> list[list[str]]:
    """The first job is the one that the others are held against."""
    costs = timing.medians(jobs, rounds)
    ours = next(iter(costs.values()))
    return [[name, tool, *cost.cells(), f"{cost.cpu / ours.cpu:.2f}x"]
            for tool, cost in costs.items()]


def race(name: str, rounds: int) -> list[list[str]]:
    recording, flag = RACES[name]
    inputs: Command = [recording.program(), "-p", recording.path()]
    run("touch-bytes", recording.path())
    jobs = {
        "zbrs-convert": recording.convert(flag),
        "perf2bolt": Job(["perf2bolt", "-strict=0", *inputs, flag, "-o",
                          "theirs.txt"]),
        "touch-bytes": Job(["touch-bytes", recording.path()]),
    }
    if recording in (SHORT, LARGE, DENSE) and flag == FDATA:
        jobs["zbrs-report"] = Job(["zbrs-report", *inputs], repeats=REPEATS)
    rows = compare(name, jobs, rounds)
    read = profiles.read_yaml if flag == YAML else profiles.read_fdata
    agreed = profiles.agreement(read(Path("ours.txt")),
                                read(Path("theirs.txt")))
    if agreed < LEAST_AGREEMENT:
        sys.exit(f"error: {name}: only {agreed:.3%} of the counts agree")
    print(f"{name}: {agreed:.4%} of the counts agree", file=sys.stderr)
    return rows


def race_text(recording: Recording, rounds: int) -> list[list[str]]:
    text = workshop.make(f"{recording.path().stem}.txt", lambda out: run(
        "sh", "-c", 'perf script -i "$0" -F ip,brstack --show-mmap-events '
        '> "$1"', recording.path(), out))
    program = recording.program()
    return compare(f"text, {text.stat().st_size / 1e6:.0f} MB", {
        "zbrs-convert": Job(["zbrs-convert", program, "-p", text, "-o",
                             "ours.txt"], repeats=3),
        "llvm-profgen": Job(["llvm-profgen", f"--binary={program}",
                             f"--perfscript={text}", "--output=theirs.txt"]),
    }, rounds)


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
    cases = [*RACES, "text", "scaling"]
    options = workshop.make_parser(__doc__, 1, cases).parse_args()
    chosen = options.case or cases
    workshop.enter()
    if "scaling" in chosen:
        scale(options.rounds)
    rows = [row for name in chosen if name in RACES
            for row in race(name, options.rounds)]
    if "text" in chosen:
        rows += race_text(SHORT, options.rounds)
        rows += race_text(LARGE, options.rounds)
    if rows:
        workshop.print_table(
            ["Case", "Tool", *timing.HEADING, "CPU against zbrs"], rows)


if __name__ == "__main__":
    main()
