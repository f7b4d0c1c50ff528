"""Holds zbrs-report against index.tsv and perf, for a folder of recordings."""

import csv
import json
import subprocess
import sys
from pathlib import Path


def output(*command, text=None):
    return subprocess.check_output(command, input=text, text=True)


def words(text):
    return [line.split() for line in text.splitlines()]


def check(path, row):
    report = json.loads(output("zbrs-report", "-p", path, "--json"))
    stacks = words(output("zbrs-report", "-p", path, "--stacks"))
    assert report["samples"] == len(stacks) > 0
    assert report["branch_entries"] == int(row["branch_entries"])
    if row["samples"] == "unknown":
        return
    assert report["samples"] == int(row["samples"])

    has_stacks = report["branch_entries"] > 0
    script = ["perf", "script", "-f", "--no-itrace", "-i", path, "-F"]
    fields = "pid,ip,brstack" if has_stacks else "pid,ip"
    try:
        theirs = output(*script, fields, "-G")
    except subprocess.CalledProcessError:
        print("  this perf cannot read it")
        return
    assert stacks == words(theirs)
    if not has_stacks:
        return
    shown = ["--show-mmap-events", "--show-task-events"]
    for flags in [fields], ["+brstack"]:
        text = output(*script, *flags, *shown)
        again = json.loads(output("zbrs-report", "-p-", "--json", text=text))
        assert summary(again) == summary(report), flags


def summary(report):
    objects = {(o["path"], o["branch_entries"]) for o in report["objects"]}
    return report["samples"], report["branch_entries"], objects


folder = Path(sys.argv[1])
with open(folder / "index.tsv") as index:
    for row in csv.DictReader(index, delimiter="\t"):
        print(row["file"], flush=True)
        check(folder / row["file"], row)
