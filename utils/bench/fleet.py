#!/usr/bin/python3
"""Times zbrs-fleet over TLS, between hosts that are network namespaces.

Each host has a directory of copies of the files that the case "generations" of
production.py has left. It all runs in namespaces, and touches no real network.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import production
import services
import workshop
from workshop import Command, run

HOSTS, FILES = 4, 2500
SCHEDULER = "tls://10.0.0.1:8786"
QUIET = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(log: str, *command: str | Path) -> subprocess.Popen[bytes]:
    with open(log, "wb") as output:
        return subprocess.Popen(command, stdout=output, stderr=output)


def make_certificate(name: str, *flags: str) -> Command:
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}",
        "-keyout", f"{name}.key", "-out", f"{name}.pem", *flags)
    return ["--tls-ca-file", "ca.pem", "--tls-cert", f"{name}.pem",
            "--tls-key", f"{name}.key"]


def sign(name: str) -> Command:
    return make_certificate(name, "-CA", "ca.pem", "-CAkey", "ca.key")


class Host:
    def __init__(self, number: int, originals: list[bytes]) -> None:
        self.name, self.address = f"web{number}", f"10.0.0.{number + 1}"
        self.security = sign(self.name)
        for index in range(FILES):
            production.copy_as_another(
                originals[index % len(originals)], number * FILES + index,
                self.directory() / f"{index}.zbrs")
        run("sh", "-ec", f"""
            ip netns add {self.name}
            ip link add {self.name} master bridge up type veth \\
              peer eth0 netns {self.name}
            ip -n {self.name} address add {self.address}/24 dev eth0
            ip -n {self.name} link set eth0 up
            ip -n {self.name} link set lo up""")
        self.start_worker()

    def directory(self) -> Path:
        os.makedirs(self.name, exist_ok=True)
        return Path(self.name).absolute()

    def start_worker(self) -> None:
        self.worker = start(
            f"{self.name}.log", "ip", "netns", "exec", self.name, "setsid",
            "dask", "worker", SCHEDULER, "--name", self.name, "--host",
            self.address, "--nthreads=1", "--no-nanny", *QUIET, *self.security)

    def await_worker(self) -> None:
        while b"Registered to" not in Path(f"{self.name}.log").read_bytes():
            time.sleep(.1)

    def restart_worker(self) -> None:
        run("kill", "-KILL", "--", f"-{self.worker.pid}")
        self.worker.wait()
        self.start_worker()


def measure() -> None:
    originals = [path.read_bytes()
                 for path in Path("postgresql.week").rglob("*.zbrs")]
    os.chdir(services.fresh_directory("fleet"))
    run("sh", "-ec", """
        mount -t tmpfs tmpfs /run
        ip link set lo up
        ip link add bridge up type bridge
        ip address add 10.0.0.1/24 dev bridge""")
    make_certificate("ca")
    security = sign("head")
    start("scheduler.log", "dask", "scheduler", "--host", SCHEDULER, *QUIET,
          *security)
    hosts = [Host(number + 1, originals) for number in range(HOSTS)]
    fleet: Command = [
        "zbrs-fleet", "--scheduler", SCHEDULER, *security,
        "--profile-format=counts",
        *(f"{host.name}:{host.directory()}" for host in hosts)]
    jobs: dict[str, Command] = {
        "zbrs-merge, on one host": [
            "zbrs-merge", *(host.directory() for host in hosts)],
        "zbrs-fleet": fleet,
        "zbrs-fleet, with a worker killed": fleet}
    rows: list[list[str]] = []
    for name, command in jobs.items():
        for host in hosts:
            host.await_worker()
        began = time.monotonic()
        job = start("job.log", *command, "-o", f"{len(rows)}.zbrs")
        if "killed" in name:
            while subprocess.call(
                    ["pgrep", "-s", str(hosts[0].worker.pid), "zbrs-convert"],
                    stdout=subprocess.DEVNULL):
                time.sleep(.05)
            hosts[0].restart_worker()
        if job.wait():
            sys.exit(Path("job.log").read_text())
        seconds = time.monotonic() - began
        run("cmp", "0.zbrs", f"{len(rows)}.zbrs")
        rows.append([name, f"{seconds:.1f} s"])
    workshop.print_table([f"{HOSTS} hosts with {FILES:,} files each", "Wall"],
                         rows)


def main() -> None:
    if os.getpid() == 1:
        os.environ["PATH"] += ":/usr/sbin:/sbin"
        measure()
        return
    script = Path(__file__).resolve()
    workshop.enter()
    sys.exit(subprocess.call(
        ["unshare", "--map-root-user", "--net", "--pid", "--kill-child",
         "--mount-proc", script]))


if __name__ == "__main__":
    main()
