#!/usr/bin/python3
"""Times zbrs-merge against merge-fdata on large fdata and YAML profiles.

It needs 5 GB of disk, which it frees at the end.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

import conversion
import profiles
import timing
import workshop
from timing import Job

HOSTS = 200
YAML_HOSTS = 50
TOTAL_BYTES = 4e9
LINES_IN_PIECE = 50
SCALES = range(1, 5)


def original(form: str) -> Path:
    recording = conversion.SHORT
    return workshop.make(f"merging.{form}", lambda out: workshop.run(
        "zbrs-convert", recording.program(), "-p", recording.path(),
        f"--profile-format={form}", "-o", out))


def scaled(lines: list[bytes], scale: int) -> bytes:
    records = (line.rsplit(b" ", 1) for line in lines)
    return b"".join(b"%s %d\n" % (key, int(count) * scale)
                    for key, count in records)


def write_hosts(directory: Path) -> list[Path]:
    """Gives each host some pieces of one profile, each at some scale."""
    profile = original("fdata").read_bytes()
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


def write_yaml_hosts(directory: Path) -> list[Path]:
    """Each host has the whole profile, at some scale."""
    profile = original("yaml").read_text()
    hosts = [directory / f"{host}.yaml" for host in range(YAML_HOSTS)]
    for scale in SCALES:
        text = re.sub(r"(?<=cnt: )\d+",
                      lambda count: str(int(count[0]) * scale), profile)
        for host in hosts[scale - 1::len(SCALES)]:
            host.write_text(text)
    return hosts


def race(hosts: list[Path], rounds: int) -> list[list[str]]:
    form = hosts[0].suffix
    ours, theirs = hosts[0].with_name("ours"), hosts[0].with_name("theirs")
    costs = timing.medians({
        "zbrs-merge": Job(["zbrs-merge", *hosts, "-o", ours], repeats=3),
        "merge-fdata": Job(["merge-fdata", *hosts, "-o", theirs]),
    }, rounds if form == ".fdata" else 1)
    read = profiles.read_fdata if form == ".fdata" else profiles.read_yaml
    if profiles.agreement(read(ours), read(theirs)) != 1:
        sys.exit(f"error: the sums of the {form} files differ")
    size = sum(host.stat().st_size for host in hosts)
    return [[f"{len(hosts)} {form}, {size / 1e9:.2f} GB", tool, *cost.cells(),
             f"{cost.wall / costs['merge-fdata'].wall:.2f}",
             f"{cost.cpu / size * 1e9:.2f}"] for tool, cost in costs.items()]


def main() -> None:
    options = workshop.make_parser(__doc__, 3).parse_args()
    workshop.enter()
    with tempfile.TemporaryDirectory(dir=".") as directory:
        rows = [row for write in (write_hosts, write_yaml_hosts)
                for row in race(write(Path(directory)), options.rounds)]
    workshop.print_table(
        ["Files", "Tool", *timing.HEADING, "Share of merge-fdata's wall time",
         "CPU s per GB"], rows)


if __name__ == "__main__":
    main()
