"""Follows the recordings from the workers to their sum.

A worker turns each recording into counts, which stay among the workers and are
added up as a tree. Only their digests and the sum come back here. Dask makes
again what a dead worker held, except for a recording that is bound to that
worker: it would wait for ever, so the job watches who is there.
"""

from __future__ import annotations

import argparse
import asyncio
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from console import Failure, say
from worker import Counts, count, has_tools, identify, merge

FAN_IN = 16


class Stranded(Exception):
    """A task waits for a worker that has left."""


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
        self.flags = ["--ba"] * options.ba
        if options.since:
            self.flags.append(f"--since={options.since}")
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
                count, each.path, self.flags, self.options.time_limit,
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
                [each for each in self.recordings
                 if each.digests and not each.failure])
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
