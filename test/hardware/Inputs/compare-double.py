"""compare-double.py TABLE MACHINE

Holds the running kernel against the double of MACHINE, on a table as for
check-requests.py. Both must give open-event the same errno, and zbrs-record
must succeed on the kernel just where the table says "ok".
"""

import subprocess
import sys
from pathlib import Path

IBS_OF_DOUBLE = "type=11"
ibs = Path("/sys/bus/event_source/devices/ibs_op/type").read_text().strip()


def open_event(*command):
    log = subprocess.run(command, stderr=subprocess.PIPE, text=True).stderr
    return [line for line in log.splitlines() if line.startswith("open-event")]


table, machine = sys.argv[1:]
heading, *rows = filter(None, Path(table).read_text().splitlines())
failed = False
for row in rows:
    flags, fields, outcomes = (part.split() for part in row.split("|"))
    outcome = outcomes[heading.split().index(machine)]
    if outcome == "-":
        continue
    modelled = open_event("on-machine", machine, "open-event", *fields)
    real = open_event("open-event", *(
        f"type={ibs}" if each == IBS_OF_DOUBLE else each for each in fields))
    recorded = subprocess.run(["zbrs-record", *flags, "true"],
                              stderr=subprocess.PIPE, text=True)
    if real != modelled or (recorded.returncode == 0) != (outcome == "ok"):
        print(f"{row}\n  double: {modelled}\n  kernel: {real}\n"
              f"{recorded.stderr}")
        failed = True
sys.exit(failed)
