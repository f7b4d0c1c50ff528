"""Connects to a Dask cluster, or starts a private one."""

from __future__ import annotations

import argparse
import importlib
import ipaddress
import logging
import re
import sys
import tempfile
from contextlib import AsyncExitStack
from typing import Any

from console import Failure
from job import Job, Recording

LOOPBACK = "127.0.0.1"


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


def load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Failure(f"{sys.executable} cannot load '{module}': {error}",
                      f"install the package python3-{module}, or run: "
                      f"python3 -m pip install {module}")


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
