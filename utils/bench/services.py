"""Runs programs in a cgroup, under the continuous recorder. It needs root."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from programs import PostgreSQL
from workshop import Command


@contextmanager
def make_cgroup() -> Iterator[Path]:
    roots = [root for root in ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"]
             if os.access(f"{root}/cgroup.threads", os.W_OK)]
    if not roots:
        sys.exit("error: this needs root, and a cgroup2 file system")
    group = Path(roots[0], f"zbrs-bench-{os.getpid()}")
    group.mkdir()
    try:
        yield group
    finally:
        (group / "cgroup.kill").write_text("1")
        while (group / "cgroup.procs").read_text():
            time.sleep(.05)
        group.rmdir()


def start_in(group: Path, command: Command) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group,
         *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def fresh_directory(name: str) -> Path:
    shutil.rmtree(name, ignore_errors=True)
    os.mkdir(name)
    return Path(name).absolute()


def recorder(group: Path, directory: Path, *flags: str,
             source: str = "soft") -> Command:
    return ["zbrs-record", f"--source={source}", f"--cgroup={group}",
            f"--output-dir={directory}", *flags]


def read_status(directory: Path) -> dict[str, float]:
    return {line.split("{")[0].removeprefix("zbrs_record_"):
            float(line.split()[-1])
            for line in (directory / "status.prom").read_text().splitlines()
            if not line.startswith("#")}


@contextmanager
def serving(program: PostgreSQL,
            binary: Path) -> Iterator[tuple[Path, Command]]:
    """Yields the server's cgroup, and the start of a pgbench command."""
    data = program.fresh_data(binary)
    with make_cgroup() as group:
        server = start_in(group, [*program.launcher, binary, "-D", data])
        while subprocess.call([program.bin / "pg_isready", "-qh", data]):
            time.sleep(.1)
        yield group, [*program.launcher, program.bin / "pgbench", "-h", data,
                      "postgres"]
        server.terminate()
        server.wait()


def set_suspended(process: subprocess.Popen[bytes], suspended: bool) -> None:
    process.send_signal(signal.SIGTSTP if suspended else signal.SIGCONT)
    if suspended:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)


@contextmanager
def recording(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    # The kernel discards a SIGTSTP for a process group that is orphaned.
    with subprocess.Popen(command, stderr=subprocess.DEVNULL,
                          process_group=0) as process:
        try:
            yield process
        finally:
            set_suspended(process, False)
            process.terminate()
    if process.returncode:
        sys.exit("error: zbrs-record failed")
