#!/usr/bin/python3
"""Sums the recordings of many machines, on Dask Distributed.

A worker turns each recording into counts, which stay among the workers and are
added up as a tree. Only their digests and the sum come back here. Dask makes
again what a dead worker held, except for a recording that is bound to that
worker: it would wait for ever, so this script watches who is there.
"""

from __future__ import annotations

import argparse
import asyncio
import importlib
import ipaddress
import logging
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

USAGE = """\
Usage: zbrs-fleet RECORDING... -b BINARY -o PROFILE [flags]
       zbrs-fleet RECORDING... --output-dir DIR [flags]

Sums the recordings of many machines on a Dask cluster, and writes profiles for
'llvm-bolt -data'. A RECORDING is a path that every worker can read, or
WORKER:PATH for a file that only the worker of that name holds.

If a recording fails, it is listed, the rest are used and the exit status is 1.
"""
FAN_IN = 16
LOOPBACK = "127.0.0.1"

# The bytes of a counts file, and the warnings given while it was made.
Counts = tuple[bytes, list[str]]


class Failure(Exception):
    """Its arguments are what went wrong and, optionally, the remedy."""


class Stranded(Exception):
    """A task waits for a worker that has left."""


def say(text: str) -> None:
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase}zbrs-fleet: {text}", file=sys.stderr)


def complain(message: str, *notes: str) -> None:
    say(f"error: {message}")
    for note in notes:
        say(f"note: {note}")


# These five run on the workers. Dask sends their code along with each task.


def has_tools() -> bool:
    return all(map(shutil.which, ["zbrs-convert", "zbrs-merge"]))


def run_tool(tool: str, *arguments: str, limit: int | None = None) -> Counts:
    if not shutil.which(tool):
        raise RuntimeError(f"{tool} is not on the worker's PATH")
    with tempfile.TemporaryDirectory(prefix="zbrs-fleet-") as directory:
        output = Path(directory, "out.zbrs")
        try:
            done = subprocess.run(
                [tool, *arguments, "-o", output], stdin=subprocess.DEVNULL,
                capture_output=True, text=True, errors="replace",
                timeout=limit)
        except subprocess.TimeoutExpired:
            raise RuntimeError(f"{tool} was still running after {limit} s",
                               "check its storage, or raise --time-limit")
        if done.returncode:
            lines = re.findall(r"(?m)^\S+ error: (.*)", done.stderr)
            lines += [f"for {tool}: {note}" for note in
                      re.findall(r"(?m)^\S+ note: (.*)", done.stderr)]
            raise RuntimeError(
                *lines or [f"{tool} ended with status {done.returncode}"])
        warnings = re.findall(r"(?m)^\S+ warning: (.*)", done.stderr)
        return output.read_bytes(), warnings


def count(path: str, is_plain: bool, limit: int) -> Counts:
    # The worker's --nthreads is what limits the load on its host.
    return run_tool("zbrs-convert", "-p", os.path.abspath(path), "--jobs=1",
                    "--profile-format=counts", *["--ba"] * is_plain,
                    limit=limit)


def identify(counts: Counts) -> tuple[set[bytes], list[str]]:
    """Reads the digests of the recordings; see "Counts" in docs/formats.md."""
    data, warnings = counts
    magic, version, number = struct.unpack_from("<8sII", data)
    if (magic, version) != (b"ZBRSCNTS", 1):
        raise RuntimeError("the worker has another release of zbrs",
                           "install the same one everywhere")
    digests = struct.unpack_from("16s" * number, data, offset=16)
    return set(digests), warnings


def merge(*parts: Counts) -> Counts:
    with tempfile.TemporaryDirectory(prefix="zbrs-fleet-") as directory:
        paths = [f"{directory}/{index}.zbrs" for index in range(len(parts))]
        for path, (data, _) in zip(paths, parts):
            Path(path).write_bytes(data)
        return run_tool("zbrs-merge", "--jobs=1", *paths)


@dataclass
class Recording:
    name: str
    path: str
    worker: str | None = None
    attempts: int = 0
    bound_to: str | None = None  # The worker's address; a restart changes it.
    counts: Any = None  # A Dask future.
    digests: set[bytes] | None = None
    copy_of: str | None = None
    failure: list[str] | None = None


def explain(error: Exception) -> list[str]:
    if isinstance(error, Stranded):
        return ["its worker has left the cluster"]
    if isinstance(error, (RuntimeError, Failure)):
        return [str(line) for line in error.args]
    return [f"{type(error).__name__}: {error}"]


def leave_out_copies(recordings: list[Recording]) -> list[Recording]:
    """Two subtrees that shared a recording could not be added up."""
    holders: dict[bytes, Recording] = {}
    kept = []
    for each in sorted(recordings, key=lambda each: -len(each.digests or ())):
        digests, each.copy_of = each.digests or set(), None
        shared = [holders[digest] for digest in digests if digest in holders]
        if not shared:
            holders.update(dict.fromkeys(digests, each))
            kept.append(each)
        elif len(shared) == len(digests):
            each.copy_of = shared[0].name
        else:
            each.failure = [
                f"it shares some of its recordings with '{shared[0].name}'",
                "a sum cannot be taken apart: name the files it was made from"]
    return kept


class Job:
    def __init__(self, client: Any, recordings: list[Recording],
                 options: argparse.Namespace) -> None:
        self.client = client
        self.recordings = recordings
        self.options = options
        self.workers: dict[str, str] = {}  # Addresses, by name.
        self.merges: list[Any] = []
        # Each look costs time in proportion to the size of the fleet.
        self.interval = max(0.25, len(recordings) / 2000)

    async def run(self) -> bytes:
        await self.find_workers()
        await self.check_workers()
        tasks = [asyncio.create_task(self.watch()),
                 asyncio.create_task(self.add_up())]
        done, rest = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
        for task in rest:
            task.cancel()
        return done.pop().result()

    async def find_workers(self) -> None:
        workers = (await self.client.scheduler.identity())["workers"]
        self.workers = {str(worker["name"]): address
                        for address, worker in workers.items()}

    async def check_workers(self) -> None:
        """Dask would keep giving work to one that fails it at once."""
        ready = await self.client.run(has_tools, on_error="ignore")
        if unfit := sorted(name for name, address in self.workers.items()
                           if ready.get(address) is False):
            raise Failure(
                f"zbrs is not on the PATH of these workers: {' '.join(unfit)}",
                "install it there, or stop them")

    async def watch(self) -> bytes:
        """Follows the workers and shows progress; it ends only by an error."""
        logged = time.monotonic()
        while self.client.status == "running":
            await self.find_workers()
            if sys.stderr.isatty():
                print(f"\r\033[K{self.progress()}", end="", file=sys.stderr,
                      flush=True)
            elif time.monotonic() - logged >= 10:
                logged = time.monotonic()
                say(self.progress())
            await asyncio.sleep(self.interval)
        raise ConnectionError("the connection was lost")

    def progress(self) -> str:
        counted = sum(each.digests is not None for each in self.recordings)
        failed = sum(each.failure is not None for each in self.recordings)
        merged = sum(each.status == "finished" for each in self.merges)
        return (f"counted {counted}/{len(self.recordings)}, failed {failed}, "
                f"merged {merged}/{len(self.merges)}, "
                f"workers {len(self.workers)}")

    def is_lost(self, each: Recording) -> bool:
        """Whether Dask, left alone, would never have its counts."""
        if each.counts is None or each.counts.status == "error":
            return True
        if each.counts.status == "finished":
            return False
        if each.worker is None:
            return not self.workers
        return self.workers.get(each.worker) != each.bound_to

    async def result(self, future: Any, is_lost: Callable[[], bool]) -> Any:
        fetch = asyncio.ensure_future(self.client.gather([future]))
        # Nobody is left to take the error of a fetch that was given up.
        fetch.add_done_callback(lambda it: it.cancelled() or it.exception())
        while not (await asyncio.wait([fetch], timeout=self.interval))[0]:
            if not future.done() and is_lost():
                await self.client.cancel([future])
                raise Stranded
        if fetch.cancelled():
            raise ConnectionError("the scheduler dropped the job")
        return fetch.result()[0]

    async def await_worker(self, name: str | None) -> str | None:
        deadline = time.monotonic() + self.options.wait
        while not (self.workers if name is None else name in self.workers):
            if time.monotonic() < deadline:
                await asyncio.sleep(self.interval)
            elif name is None:
                raise Failure("the cluster has no worker")
            else:
                raise Failure(f"no worker named '{name}' is in the cluster",
                              f"start it with 'dask worker --name {name}'")
        return None if name is None else self.workers[name]

    async def count(self, each: Recording) -> None:
        each.digests = None
        reason = ["its counts were lost with their worker"]
        while each.attempts <= self.options.retries:
            each.attempts += 1
            each.counts = None
            try:
                each.bound_to = await self.await_worker(each.worker)
            except Failure as error:
                reason = explain(error)
                break
            if each.attempts > 1:
                say(f"trying '{each.name}' again")
            each.counts = self.client.submit(
                count, each.path, self.options.ba, self.options.time_limit,
                workers=each.bound_to, pure=False)
            try:
                each.digests, warnings = await self.result(
                    self.client.submit(identify, each.counts, pure=False),
                    lambda: each.counts.status != "error"
                    and self.is_lost(each))
            except ConnectionError:
                raise
            except Exception as error:  # A worker can send any kind.
                reason = explain(error)
                continue
            for warning in warnings:
                say(f"warning: {each.name}: {warning}")
            return
        each.counts, each.failure = None, reason

    def submit_tree(self, level: list[Any]) -> Any:
        self.merges = []
        while len(level) > 1:
            level = [
                self.client.submit(merge, *level[start:start + FAN_IN],
                                   retries=self.options.retries, pure=False)
                for start in range(0, len(level), FAN_IN)]
            self.merges += level
        return level[0]

    async def add_up(self) -> bytes:
        # A round that loses counts spends an attempt, so the rounds end.
        while True:
            await asyncio.gather(*(
                self.count(each) for each in self.recordings
                if not each.failure and self.is_lost(each)))
            kept = leave_out_copies(
                [each for each in self.recordings if not each.failure])
            if not kept:
                raise Failure("no recording could be counted")
            try:
                total: Counts = await self.result(
                    self.submit_tree([each.counts for each in kept]),
                    lambda: any(map(self.is_lost, kept)))
            except Stranded:
                continue
            except ConnectionError:
                raise
            except Exception as error:
                if any(map(self.is_lost, kept)):
                    continue
                cause, *notes = explain(error)
                raise Failure(f"cannot add up the counts: {cause}", *notes)
            for each in self.recordings:
                if each.copy_of and not each.failure:
                    say(f"warning: '{each.name}' is left out, as its samples "
                        f"are in '{each.copy_of}' too")
            say(self.progress())
            return total[0]


def load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Failure(f"{sys.executable} cannot load '{module}': {error}",
                      f"install the package python3-{module}")


async def start_cluster(stack: AsyncExitStack, threads: int,
                        security: Any) -> str:
    """One worker is enough, as it only waits for the tools that it runs."""
    distributed = load("distributed")
    load("dask").config.set({"distributed.scheduler.http.routes": [],
                             "distributed.worker.http.routes": []})
    # Without the host, Dask probes for a public address. It serves HTTP even
    # with no dashboard, and LocalCluster's workers do so on every interface.
    private = {"host": LOOPBACK, "port": 0, "protocol": "tls",
               "security": security, "dashboard": False,
               "dashboard_address": f"{LOOPBACK}:0"}
    directory = stack.enter_context(tempfile.TemporaryDirectory())
    scheduler = await stack.enter_async_context(
        distributed.Scheduler(**private))
    await stack.enter_async_context(distributed.Worker(
        scheduler.address, nthreads=threads, local_directory=directory,
        **private))
    return str(scheduler.address)


async def sum_on_cluster(recordings: list[Recording],
                         options: argparse.Namespace) -> bytes:
    distributed = load("distributed")
    logging.disable(logging.CRITICAL)  # Each failure is reported once, by us.
    async with AsyncExitStack() as stack:
        address, security = options.scheduler, None
        try:
            if options.tls_cert:
                security = distributed.Security(
                    require_encryption=True, tls_ca_file=options.tls_ca_file,
                    tls_client_cert=options.tls_cert,
                    tls_client_key=options.tls_key)
            if not address:
                # Otherwise every user of this machine could run code on it.
                load("cryptography")
                security = distributed.Security.temporary()
                address = await start_cluster(stack, options.jobs, security)
            client = await stack.enter_async_context(distributed.Client(
                address, security=security, timeout=max(options.wait, 1),
                direct_to_workers=False, asynchronous=True))
            total = await Job(client, recordings, options).run()
        except OSError as error:
            raise Failure(
                f"cannot use the scheduler at {options.scheduler or LOOPBACK}:"
                f" {error.__cause__ or error}",
                "check that it runs, its address and the certificates")
    return total


def write_profiles(total: bytes, options: argparse.Namespace) -> None:
    with tempfile.NamedTemporaryFile(prefix="zbrs-fleet-", suffix=".zbrs",
                                     delete=False) as file:
        file.write(total)
    output = (["-o", options.output] if options.output
              else ["--output-dir", options.output_dir])
    if subprocess.call(
            ["zbrs-convert", "-p", file.name, *["--ba"] * options.ba, *output,
             f"--profile-format={options.profile_format}", "--",
             *options.binary]):
        raise Failure("zbrs-convert failed on the sum",
                      f"the sum is kept: give 'zbrs-convert -p {file.name}'")
    os.unlink(file.name)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(*message.split("\n"))
        sys.exit(2)


def number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,6}", text):
        raise ValueError(text)
    return int(text)


def make_parser() -> Parser:
    parser = Parser(usage=argparse.SUPPRESS, description=USAGE, add_help=False,
                    formatter_class=argparse.RawDescriptionHelpFormatter,
                    allow_abbrev=False)
    parser.add_argument("recordings", nargs="*", help=argparse.SUPPRESS)
    flag = parser.add_argument_group("Input").add_argument
    flag("-f", "--input-files", metavar="FILE", action="append", default=[],
         help="a list of recordings, one on each line")
    flag("-b", "--binary", metavar="FILE", action="append", default=[],
         help="the program or library; with --output-dir, any number")
    flag("--ba", action="store_true",
         help="count where each sample was taken, and not its branches")
    flag = parser.add_argument_group("Output").add_argument
    flag("-o", "--output", metavar="FILE", help="the profile to write")
    flag("--output-dir", metavar="DIR",
         help="write a profile for each binary there; with none named, for "
         "every sampled file that can be found")
    flag("--profile-format", metavar="NAME", default="fdata",
         choices=["fdata", "yaml", "preagg", "counts"],
         help="fdata (default), yaml, preagg, or counts, which needs no "
         "binary")
    flag = parser.add_argument_group("Cluster").add_argument
    flag("--scheduler", metavar="NAME",
         help=f"tls://HOST:PORT (default: start a cluster on {LOOPBACK})")
    flag("--tls-ca-file", metavar="FILE", help="the cluster's authority")
    flag("--tls-cert", metavar="FILE", help="this client's certificate")
    flag("--tls-key", metavar="FILE", help="its key, if in another file")
    flag("--allow-unencrypted", action="store_true",
         help="accept tcp:// off loopback, where anyone who can reach the "
         "cluster can run code on it and here")
    flag("--retries", metavar="N", type=number, default=2,
         help="further attempts at a step that fails (default: 2)")
    flag("--time-limit", metavar="N", type=number, default=1800,
         help="seconds that one attempt at a recording may take "
         "(default: 1800)")
    flag("--wait", metavar="N", type=number, default=30,
         help="seconds to wait for an absent scheduler or worker "
         "(default: 30)")
    flag("-j", "--jobs", metavar="N", type=number,
         default=len(os.sched_getaffinity(0)),
         help="recordings at a time on a local cluster (default: one for "
         "each usable core)")
    flag = parser.add_argument_group("About").add_argument
    flag("-h", "--help", action="help", help="print this text")
    flag("--version", action="version", version="zbrs-fleet @PROJECT_VERSION@",
         help="print the version")
    return parser


def check_scheduler(options: argparse.Namespace) -> None:
    """Judges the address by its text alone, and spells it out for Dask."""
    has_tls = bool(options.tls_ca_file or options.tls_cert or options.tls_key)
    if options.scheduler is None:
        if has_tls:
            raise Failure("the TLS flags need --scheduler")
        return
    match = re.fullmatch(
        r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?",
        options.scheduler, re.ASCII)
    if not match or int(match[3] or 0) > 65535:
        raise Failure(f"'{options.scheduler}' is not a scheduler's address",
                      "for example: --scheduler tls://head:8786")
    scheme = match[1] or ("tls" if has_tls else "tcp")
    host = LOOPBACK if match[2] == "localhost" else match[2]
    options.scheduler = f"{scheme}://{host}:{match[3] or 8786}"
    try:
        is_loopback = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_loopback = False
    if scheme == "tls" and not (options.tls_ca_file and options.tls_cert):
        raise Failure("TLS needs --tls-ca-file and --tls-cert")
    if scheme == "tcp" and has_tls:
        raise Failure("tcp:// would not use the certificates", "write tls://")
    if scheme == "tcp" and not (is_loopback or options.allow_unencrypted):
        raise Failure(
            f"{options.scheduler} is off loopback and has no TLS, and Dask "
            "runs any code that is sent to it",
            "use tls:// with --tls-ca-file, --tls-cert and --tls-key, or "
            "give --allow-unencrypted")


def check_files(options: argparse.Namespace) -> None:
    """Finds now what would otherwise fail after all the work."""
    if bool(options.output) == bool(options.output_dir):
        raise Failure("give either -o or --output-dir")
    if options.profile_format == "counts":
        if options.binary or options.output_dir:
            raise Failure("counts are of every sampled file",
                          "leave out -b and --output-dir")
    elif options.output and len(options.binary) != 1:
        raise Failure("name one binary with -b",
                      "for several, use --output-dir")
    for path in [*options.binary, options.tls_ca_file, options.tls_cert,
                 options.tls_key]:
        if path and not os.access(path, os.R_OK):
            raise Failure(f"cannot read '{path}'",
                          "check its name and its permissions")
    if options.output and not Path(options.output).parent.is_dir():
        raise Failure(f"the directory of '{options.output}' does not exist")


def list_recordings(options: argparse.Namespace) -> list[Recording]:
    names = list(options.recordings)
    for path in options.input_files:
        try:
            text = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
        except OSError as error:
            raise Failure(f"cannot read '{path}': {error.strerror}")
        if b"\0" in text:
            raise Failure(f"'{path}' is not a list of recordings",
                          "write one name on each line, in UTF-8")
        names += [os.fsdecode(line) for line in text.splitlines()
                  if line.strip() and not line.startswith(b"#")]
    if not names:
        raise Failure("name the recordings",
                      "for example: zbrs-fleet *.data -b app -o app.fdata")
    recordings = []
    for name in dict.fromkeys(names):
        # As for scp, a slash before the first colon makes it a plain path.
        held = options.scheduler and re.fullmatch("(?s)([^/:]+):(.+)", name)
        if not held:
            recordings.append(Recording(name, os.path.abspath(name)))
            continue
        # Dask takes a name of digits for a number.
        worker = str(int(held[1])) if held[1].isdecimal() else held[1]
        recordings.append(Recording(name, held[2], worker))
    return recordings


def check_not_overwritten(recordings: list[Recording],
                          options: argparse.Namespace) -> None:
    if not options.output or not os.path.isfile(options.output):
        return
    with open(options.output, "rb") as file:
        if file.read(8) == b"ZBRSCNTS" and options.profile_format == "counts":
            return
    output = os.path.realpath(options.output)
    if any(not each.worker and os.path.realpath(each.path) == output
           for each in recordings):
        raise Failure(f"the output would overwrite '{options.output}'",
                      "give -o another name")


def check_output(recordings: list[Recording], output: str | None) -> None:
    """A running sum may be replaced, but only by one that holds it."""
    if not output or not os.path.isfile(output):
        return
    for each in recordings:
        # A worker's path cannot be resolved here, so names must do.
        if each.failure and Path(each.path).name == Path(output).name:
            raise Failure(f"'{output}' is kept, as '{each.name}' failed",
                          "mend that input, or give -o another name")


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    try:
        check_scheduler(options)
        recordings = list_recordings(options)
        check_files(options)
        check_not_overwritten(recordings, options)
    except Failure as error:
        parser.error("\n".join(error.args))
    # The tools that were installed with this one come first.
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(__file__).resolve().parent), *os.get_exec_path()])

    total, fatal = None, None
    try:
        summed = asyncio.run(sum_on_cluster(recordings, options))
        check_output(recordings, options.output)
        total = summed
        write_profiles(total, options)
    except (Failure, OSError) as error:
        fatal = explain(error)
    except KeyboardInterrupt:
        fatal = ["interrupted"]

    failed = [each for each in recordings if each.failure]
    for each in failed:
        cause, *notes = each.failure or []
        complain(f"{each.name}: {cause}", *notes)
    if fatal:
        complain(*fatal, *["no profile was written"] * (total is None))
    elif failed:
        complain(f"{len(failed)} of {len(recordings)} recordings failed",
                 f"'{options.output or options.output_dir}' was written from "
                 f"the other {len(recordings) - len(failed)}")
    return 1 if fatal or failed else 0


if __name__ == "__main__":
    sys.exit(main())
