#!/usr/bin/python3
"""Times zbrs-merge against merge-fdata on 200 large profiles.

It needs 4 GB of disk, which it frees at the end.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import conversion
import timing
import workshop
from timing import Job

HOSTS = 200
TOTAL_BYTES = 4e9
LINES_IN_PIECE = 50
SCALES = range(1, 5)


def original() -> Path:
    recording = conversion.SHORT
    return workshop.make("merging.fdata", lambda out: workshop.run(
        "zbrs-convert", recording.program(), "-p", recording.path(),
        "--profile-format=fdata", "-o", out))


def scaled(lines: list[bytes], scale: int) -> bytes:
    records = (line.rsplit(b" ", 1) for line in lines)
    return b"".join(b"%s %d\n" % (key, int(count) * scale)
                    for key, count in records)


def write_hosts(directory: Path) -> list[Path]:
    """Gives each host some pieces of one profile, each at some scale."""
    profile = original().read_bytes()
    lines = profile.splitlines()
    pieces = [[scaled(lines[at:at + LINES_IN_PIECE], by) for by in SCALES]
              for at in range(0, len(lines), LINES_IN_PIECE)]
    share = TOTAL_BYTES / HOSTS / len(profile)
    dice = random.Random(0)
    hosts = [directory / f"{host}.fdata" for host in range(HOSTS)]
    for host in hosts:
        host.write_bytes(b"".join(dice.choice(piece) for piece in pieces
                                  if dice.random() < share))
    return hosts


def sorted_lines(path: Path) -> list[bytes]:
    return sorted(path.read_bytes().splitlines())


def race(directory: Path, rounds: int) -> None:
    hosts = write_hosts(directory)
    ours, theirs = directory / "ours", directory / "theirs"
    costs = timing.medians({
        "zbrs-merge": Job(["zbrs-merge", *hosts, "-o", ours]),
        "merge-fdata": Job(["merge-fdata", *hosts, "-o", theirs]),
        "zbrs-merge, a tenth of the files":
            Job(["zbrs-merge", *hosts[::10], "-o", directory / "tenth"]),
    }, rounds)
    records = sorted_lines(ours)
    if records != sorted_lines(theirs):
        sys.exit("error: the sums differ")
    size = sum(host.stat().st_size for host in hosts)
    print(f"{len(hosts)} files, {size / 1e9:.2f} GB, {len(records):,} "
          "distinct records; the sums are equal\n")
    workshop.print_table(
        ["Tool", *timing.HEADING, "Share of merge-fdata's wall time"],
        [[tool, *cost.cells(), f"{cost.wall / costs['merge-fdata'].wall:.2f}"]
         for tool, cost in costs.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    workshop.enter()
    with tempfile.TemporaryDirectory(dir=".") as directory:
        race(Path(directory), options.rounds)


if __name__ == "__main__":
    main()
