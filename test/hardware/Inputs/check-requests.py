"""check-requests.py TABLE [SETTING]...

Holds zbrs-record and the kernel double against each other. The table's first
line names machines. Each other line reads

    FLAGS | FIELDS | an outcome for each machine

where FIELDS tell open-event the attribute that FLAGS stand for. An outcome is

    ok    every event opens at the first try, and the workload runs
    soft  the software source takes over, and the double rejects FIELDS
    RULE  zbrs-record refuses with a remedy before the workload runs, and the
          double rejects FIELDS by that rule
    -     the request means nothing on that machine

The settings go to on-machine.
"""

import re
import subprocess
import sys
from pathlib import Path


def run(machine, *command):
    result = subprocess.run(["on-machine", machine, *sys.argv[2:], *command],
                            stderr=subprocess.PIPE, text=True)
    return result.returncode, result.stderr


def check(machine, flags, fields, outcome):
    """Returns the logs if the outcome is another."""
    mark = Path("ran")
    mark.unlink(missing_ok=True)
    status, log = run(machine, "zbrs-record", *flags, "--", "touch", "ran")
    recorded = status == 0 and mark.exists()
    if outcome == "ok":
        uses_pmu = re.search(r"kernel: opened type=(?!1 )", log)
        good = (recorded and "kernel: rejected" not in log
                and "source: soft" not in log
                and (uses_pmu or "--source=ip" in flags))
        return None if good else log

    rejected, verdict = run(machine, "open-event", *fields)
    if outcome == "soft":
        good = recorded and "source: soft" in log and rejected
    else:
        # The double's silence shows that the refusal is zbrs-record's own.
        # Only the rights to a target are the kernel's to judge.
        own = "kernel: rejected" not in log or outcome == "T2"
        good = (status in (1, 2) and not mark.exists() and own
                and "error: " in log and "note: " in log
                and f"rejected by {outcome}:" in verdict)
    return None if good else log + verdict


def main():
    heading, *rows = filter(None, Path(sys.argv[1]).read_text().splitlines())
    failed = False
    for row in rows:
        flags, fields, outcomes = (part.split() for part in row.split("|"))
        for machine, outcome in zip(heading.split(), outcomes, strict=True):
            log = outcome != "-" and check(machine, flags, fields, outcome)
            if log not in (None, False):
                print(f"{machine}: {flags}: expected {outcome}, but:\n{log}")
                failed = True
    return failed


sys.exit(main())
