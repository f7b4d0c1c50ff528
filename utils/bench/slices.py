"""Compares the CPU time of commands on a machine whose speed drifts.

All commands start together, and run one at a time in short, shuffled slices,
so each meets the same conditions.
"""

import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping

from workshop import Command

SLICE_SECONDS = 0.04


def race(commands: Mapping[str, Command]) -> dict[str, float]:
    """Returns the CPU seconds of each command, with its children."""
    running = {}
    for name, command in commands.items():
        running[name] = subprocess.Popen(command, process_group=0,
                                         stdout=subprocess.DEVNULL,
                                         stderr=subprocess.DEVNULL)
        os.killpg(running[name].pid, signal.SIGSTOP)
    seconds = {}
    try:
        while running:
            for name in random.sample(list(running), len(running)):
                pid = running[name].pid
                os.killpg(pid, signal.SIGCONT)
                time.sleep(SLICE_SECONDS)
                os.killpg(pid, signal.SIGSTOP)
                ended, status, usage = os.wait4(pid, os.WNOHANG)
                if not ended:
                    continue
                running.pop(name).returncode = status
                if status:
                    sys.exit(f"error: {commands[name]} failed")
                seconds[name] = usage.ru_utime + usage.ru_stime
    finally:
        for process in running.values():
            os.killpg(process.pid, signal.SIGKILL)
    return seconds


def ratios(commands: Mapping[str, Command], baseline: Command,
           rounds: int) -> dict[str, float]:
    """Returns the median ratio of each command's CPU time to baseline's."""
    results = [race({"": baseline, **commands}) for _ in range(rounds)]
    return {name: statistics.median(each[name] / each[""] for each in results)
            for name in commands}
