"""lit's configuration. The build's test/lit.site.cfg.py loads it."""

import ctypes
import importlib
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

# lit defines both before it runs this file.
config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

source = Path(config.zbrs_source_dir)
build = Path(config.zbrs_binary_dir)

sys.dont_write_bytecode = True
sys.path.append(str(source / "utils" / "lit"))

config.name = "zbrs"
config.test_format = importlib.import_module("zbrs_format").ZbrsTest(
    execute_external=True
)
config.suffixes = [".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
lit_config.maxIndividualTestTime = 300

config.environment["LC_ALL"] = "C"
# A sanitizer's exit status would otherwise pass for an expected failure.
# LLVM's libraries are not instrumented, so they would trip over what the
# allocators in its headers poison.
config.environment["ASAN_OPTIONS"] = "abort_on_error=1:allow_user_poisoning=0"
config.environment["UBSAN_OPTIONS"] = "abort_on_error=1"
config.environment["PATH"] = os.pathsep.join(
    [
        str(build / "bin"),
        str(source / "test" / "bin"),
        str(build / "test" / "interpret"),
        str(build / "test" / "kernel-double"),
        str(build / "test" / "proof"),
        str(build / "test" / "unit"),
        config.llvm_tools_dir,
        # Debian's Python packages are not visible to any other Python.
        "/usr/bin",
        config.environment["PATH"],
    ]
)

config.substitutions += [
    # Unpacks a test, and links loop.s for it. BOLT takes a label for an entry
    # point, so "app" has none; make-perf-data finds them in "labelled".
    (
        "%{setup}",
        "rm -rf %t && if grep -q '^#---' %s; then split-file %s %t; fi && "
        "mkdir -p %t && cd %t && "
        "gcc -static -nostdlib -Wl,--emit-relocs,--build-id %{inputs}/loop.s "
        "-o labelled && llvm-objcopy --discard-all labelled app",
    ),
    ("%{source}", str(source)),
    ("%{inputs}", str(source / "test" / "Inputs")),
]

# Tests use these to get small disks, chosen pids and a lone loopback device.
unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
    config.available_features.add("namespaces")

if os.geteuid() == 0:
    config.available_features.add("root")

# Tests make cgroups for their own processes below this one.
for cgroups in "/sys/fs/cgroup", "/sys/fs/cgroup/unified":
    if os.geteuid() == 0 and os.access(f"{cgroups}/cgroup.threads", os.W_OK):
        config.available_features.add("cgroups")
        config.environment["CGROUPS"] = cgroups


def may_open_event(pid: int, read_format: int = 0) -> bool:
    """Whether the kernel lets this process count user time on one CPU."""
    perf_event_open, software, size, exclude_kernel = 298, 1, 64, 1 << 5
    attr = struct.pack(
        "II24xQQ16x", software, size, read_format, exclude_kernel
    )
    rest = map(ctypes.c_long, (pid, min(os.sched_getaffinity(0)), -1, 0))
    event: int = ctypes.CDLL(None).syscall(perf_event_open, attr, *rest)
    if event >= 0:
        os.close(event)
    return event >= 0


if may_open_event(0):
    config.available_features.add("perf-events")
if may_open_event(-1):
    config.available_features.add("system-wide-events")
if may_open_event(0, read_format=1 << 4):
    config.available_features.add("lost-counts")
if " avx512bw " in Path("/proc/cpuinfo").read_text():
    config.available_features.add("avx512")

if config.zbrs_sanitizers:
    config.available_features.add("sanitizers")

# Debian 12 is the last release that has it.
if shutil.which("llvm-bolt-16"):
    config.available_features.add("bolt-16")

# utils/test-bolt23.sh puts perf2bolt-23 on PATH.
if "bolt-23" in lit_config.params:
    config.available_features.add("bolt-23")

# Branch hardware that this user may sample with.
pmus = Path("/sys/bus/event_source/devices")
if any(pmus.glob("*/caps/branches")):
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if os.geteuid() == 0 or paranoid <= 2:
        has_brs = (pmus / "cpu" / "events" / "branch-brs").exists()
        config.available_features.add("brs" if has_brs else "lbr")
if (pmus / "ibs_op").exists():
    config.available_features.add("ibs")
if (pmus / "ibs_op" / "caps" / "ldlat").exists():
    config.available_features.add("ibs-latency-filter")

# Recordings from real machines belong to their authors and are not kept here.
if recordings := os.environ.get("ZBRS_RECORDINGS"):
    config.available_features.add("recordings")
    config.substitutions.append(("%{recordings}", recordings))
