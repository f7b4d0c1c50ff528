#!/usr/bin/python3
"""Follows the kernel's manual for AutoFDO and Propeller, on an emulated Zen3.

It builds Linux four times, in build/kernel. The emulator counts instructions
and branches, but its times mean nothing, so no kernel is timed.
"""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import profiles
import timing
import workshop
from programs import JOBS
from timing import Job
from workshop import INPUTS, ROOT, print_table, run

EMULATOR = ROOT / "test/emulator"
# The emulator runs few branches in a second, so the default would be too long.
PERIOD = 2003
# What the guest's scripts begin with. $0 is the kernel's build tree.
PRELUDE = """
    echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
    mkdir /run/{lower,upper,work,files}
    mount_overlay() {
      insmod "$0/fs/overlayfs/overlay.ko"
      mount -t overlay overlay /run/files \\
        -o lowerdir=/run/lower,upperdir=/run/upper,workdir=/run/work
    }
    export -f mount_overlay"""


class Counts(NamedTuple):
    branches: int
    instructions: int
    in_module: int


def build(name: str, *variables: str) -> Path:
    """The kernel's make does not notice that a profile has changed."""
    tree = Path(name).absolute()
    make = ["make", "-s", "-C", "linux", f"O={tree}", "LLVM=1", f"-j{JOBS}"]
    if variables:
        shutil.rmtree(tree, ignore_errors=True)
    if not (tree / ".config").exists():
        run(*make, "tinyconfig")
        with open(tree / ".config", "a") as config:
            for part in EMULATOR, INPUTS:
                config.write((part / "kernel.config").read_text())
            config.write("CONFIG_PROPELLER_CLANG=y\n" if variables else "")
        run(*make, "olddefconfig")
    print(f"building {name}", file=sys.stderr, flush=True)
    run(*make, *variables, "bzImage", "modules")
    shutil.copy(tree / "arch/x86/boot/bzImage",
                ROOT / f"build/zen/linux-{name}.image")
    return tree


def boot(tree: Path, script: str, *environment: str) -> str:
    return run("env", *environment, EMULATOR / "boot", tree.name, "3", "bash",
               "-ec", PRELUDE + script, tree)


def train(tree: Path) -> Path:
    """Meanwhile the module is loaded, gives way to another, and comes back."""
    boot(tree, f"""
        zbrs-record --kernel -c {PERIOD} -o /run/data -- bash -ec '
          mount_overlay; ./system-calls /run/files 5000
          umount /run/files; rmmod overlay; insmod "$0/fs/binfmt_misc.ko"
          mount_overlay; ./system-calls /run/files 5000' "$0"
        cp /run/data "$0.data" """)
    return Path(f"{tree}.data")


def count(tree: Path) -> Counts:
    """Timer interrupts add to a count, so it is the least of three. No counter
    tells a module from the rest, so its share is that of the samples."""
    log = boot(tree, f"""
        mount_overlay
        for _ in 1 2 3; do
          perf stat -x, -e rc4:k,instructions:k ./system-calls /run/files 5000
        done
        zbrs-record --kernel -c {PERIOD} -o /run/data \\
          ./system-calls /run/files 5000
        cp /run/data "$0.steady.data" """)
    branches, instructions = (
        min(map(int, re.findall(rf"(?m)^(\d+),,{event}:k", log)))
        for event in ["rc4", "instructions"])
    report = json.loads(run("zbrs-report", "-p", f"{tree}.steady.data",
                            "--json"))
    [module] = (each["branch_entries"] for each in report["objects"]
                if each["path"] == "[overlay.ko]")
    return Counts(branches, instructions,
                  branches * module // report["branch_entries"])


def convert(recording: Path, format: str, name: str, *files: Path) -> Path:
    print(run("zbrs-convert", *files, "-p", recording, "-o", name,
              f"--profile-format={format}"), file=sys.stderr, flush=True)
    return Path(name).absolute()


def check(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"error: it is not so that {claim}")


def follow_manual(plain: Path) -> None:
    recording = train(plain)
    ours = convert(recording, "llvm-sample", "zbrs.prof", plain)
    autofdo = build("autofdo", f"CLANG_AUTOFDO_PROFILE={ours}")
    prefix = convert(train(autofdo), "propeller", "zbrs", autofdo)
    propeller = build("propeller", f"CLANG_AUTOFDO_PROFILE={ours}",
                      f"CLANG_PROPELLER_PROFILE_PREFIX={prefix}")

    theirs = Path("profgen.prof").absolute()
    run("llvm-profgen", "--kernel", f"--binary={plain}/vmlinux",
        f"--perfdata={recording}", "-o", theirs)
    peer = build("profgen", f"CLANG_AUTOFDO_PROFILE={theirs}")
    overlap = run("llvm-profdata", "overlap", "--sample", theirs, convert(
        recording, "llvm-sample", "vmlinux.prof", plain / "vmlinux"))
    [similarity] = re.findall(r"profile similarity: ([\d.]+)%", overlap)
    print(f"The profiles of vmlinux are {similarity}% alike.\n")

    counts = {"Plain": count(plain), "AutoFDO, by llvm-profgen": count(peer),
              "AutoFDO, by zbrs": count(autofdo),
              "That and Propeller": count(propeller)}
    base, by_profgen, by_zbrs, laid_out = counts.values()
    print_table(
        ["Kernel", "Taken branches", "Instructions", "The module's branches"],
        [[name, *(f"{new:,} ({new / old - 1:+.1%})"
                  for new, old in zip(each, base))]
         for name, each in counts.items()])
    check(float(similarity) >= 97, "the profiles are 97% alike")
    check(by_zbrs.branches <= by_profgen.branches
          and by_zbrs.instructions <= by_profgen.instructions,
          "AutoFDO gains as much as with llvm-profgen")
    check(by_zbrs.in_module < base.in_module, "the module gains")
    check(laid_out.branches < by_zbrs.branches, "Propeller gains more")


def race_profgen(plain: Path, rounds: int) -> None:
    if not Path("plain.steady.data").exists():
        count(plain)
    rows = []
    for megabytes in 100, 1000:
        run("repeat-recording", "plain.steady.data", "repeated.data",
            str(megabytes), "16", "1", "plain")
        ours, theirs = timing.medians({
            "ours": Job(["zbrs-convert", plain / "vmlinux", "-prepeated.data",
                         "--profile-format=llvm-sample", "-oours.prof"],
                        repeats=3),
            "theirs": Job(["llvm-profgen", "--kernel", "-o", "theirs.prof",
                           f"--binary={plain}/vmlinux",
                           "--perfdata=repeated.data"])}, rounds).values()
        rows.append([f"{megabytes} MB", f"{ours.cpu:.2f} s",
                     f"{theirs.cpu:.2f} s", f"{theirs.cpu / ours.cpu:.0f}x",
                     f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"])
    os.remove("repeated.data")
    print_table(["Recording", "zbrs CPU", "llvm-profgen CPU", "Ratio",
                 "zbrs memory", "llvm-profgen memory"], rows)


def compare_fdata(plain: Path) -> None:
    """perf2bolt knows neither KASLR nor fused compares. That of BOLT 22 needs
    a section that Linux 7 lacks, and misreads another."""
    boot(plain, f"""
        perf record -e rc4:k -a -N -b -c {PERIOD} -o /run/data \\
          ./system-calls /run/files 3000
        cp /run/data perf.data""", "ZEN_ARGUMENTS=nokaslr", "ZEN_FUSION=0")
    Path("empty-symbol").write_bytes(bytes(12))
    run("llvm-objcopy", "--add-section=__ksymtab_gpl=empty-symbol",
        "--rename-section=__bug_table=bugs", plain / "vmlinux", "vmlinux")
    for tool in "zbrs-convert", "perf2bolt":
        run(tool, "vmlinux", "-p", "perf.data", "-o", f"{tool}.fdata")
    agreed = profiles.agreement(
        *(profiles.read_fdata(Path(f"{tool}.fdata"))
          for tool in ["zbrs-convert", "perf2bolt"]))
    print(f"{agreed:.2%} of the counts in fdata agree with perf2bolt's.\n")


def main() -> None:
    cases: dict[str, Callable[[Path], None]] = {
        "manual": follow_manual, "fdata": compare_fdata,
        "speed": lambda plain: race_profgen(plain, options.rounds)}
    parser = workshop.make_parser(__doc__, 1, cases)
    options: argparse.Namespace = parser.parse_args()
    workshop.enter("zen")
    run(EMULATOR / "build", ROOT / "build/zen", "qemu")
    run(EMULATOR / "build", ROOT / "build/kernel", "source",
        "trixie-backports", "linux")
    os.chdir(ROOT / "build/kernel")
    run("gcc", "-O2", "-static", INPUTS / "system-calls.c", "-o",
        "system-calls")
    plain = build("plain")
    for name in options.case or cases:
        cases[name](plain)


if __name__ == "__main__":
    main()
