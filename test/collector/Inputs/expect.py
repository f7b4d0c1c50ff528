"""Checks a recording as perf reads it against the recorder's own report."""

import argparse
import re
import subprocess

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", default="perf.data")
parser.add_argument("--faults", type=int, help="samples in fault()")
parser.add_argument("--tasks", type=int, help="threads with such samples")
parser.add_argument("--spin", action="store_true", help="samples in spin()")
parser.add_argument("--lossy", action="store_true")
args = parser.parse_args()

with open("log") as file:
    log = file.read()
print(log)


def reported(pattern):
    match = re.search(pattern, log)
    return int(match[1].replace(",", "")) if match else 0


script = subprocess.check_output(
    ["perf", "script", "-i", args.data, "-F", "tid,ip,sym"]
    + ["--show-lost-events"],
    text=True,
    errors="replace",
)
rows = [line.split() for line in script.splitlines()]
samples = [row for row in rows if "PERF_RECORD_LOST" not in row]
lost = sum(int(row[-1]) for row in rows if "PERF_RECORD_LOST" in row)
faults = [row[0] for row in samples if row[-1] == "fault"]
print(f"{len(samples)=} {lost=} {len(faults)=} {len(set(faults))=}")

assert len(samples) == reported(r"wrote ([\d,]+) sample") > 0
assert lost == reported(r"lost ([\d,]+) of the records")
if args.spin:
    assert any(row[-1] == "spin" for row in samples)
if args.lossy:
    assert lost > 0 and len(faults) < args.faults <= len(faults) + lost
elif args.faults is not None:
    # The kernel may move a page, or fault the function's own code in.
    slack = 5 + (args.tasks or 0)
    assert lost == 0 and args.faults <= len(faults) <= args.faults + slack
if args.tasks is not None:
    assert len(set(faults)) == args.tasks
