"""What runs on the workers. Dask sends this code along with each task."""

from __future__ import annotations

import json
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

# Dask sends only a function's name if it can import the function's module. The
# workers lack this one, so it takes a name that nothing can import.
__name__ = "zbrs-fleet's worker"

# The bytes of a counts file, and the warnings given while it was made.
Counts = tuple[bytes, list[str]]


class NoSamples(RuntimeError):
    """The input is intact, but has nothing to count."""


def has_tools() -> bool:
    return all(map(shutil.which, ["zbrs-convert", "zbrs-merge"]))


def diagnostics(stderr: str, level: str) -> list[dict[str, str]]:
    found = [json.loads(line) for line in stderr.split("\n")
             if line.startswith('{"') and line.endswith("}")]
    return [each for each in found if each["level"] == level]


def run_tool(tool: str, *arguments: str, limit: int | None = None) -> Counts:
    if not shutil.which(tool):
        raise RuntimeError(f"{tool} is not on the worker's PATH")
    with tempfile.TemporaryDirectory(prefix="zbrs-fleet-") as directory:
        output = Path(directory, "out.zbrs")
        try:
            done = subprocess.run(
                [tool, *arguments, "-o", output], stdin=subprocess.DEVNULL,
                capture_output=True, text=True, errors="replace",
                env={**os.environ, "ZBRS_JSON_DIAGNOSTICS": "1"},
                timeout=limit)
        except subprocess.TimeoutExpired:
            raise RuntimeError(f"{tool} was still running after {limit} s",
                               "check its storage, or raise --time-limit")
        if done.returncode:
            lines, errors = [], diagnostics(done.stderr, "error")
            if errors and errors[0].get("no_samples"):
                raise NoSamples(errors[0]["message"])
            for error in errors:
                lines += [error["message"], *(
                    f"for {tool}: {note}"
                    for note in error["note"].splitlines())]
            raise RuntimeError(
                *lines or [f"{tool} ended with status {done.returncode}"])
        warnings = diagnostics(done.stderr, "warning")
        return output.read_bytes(), [each["message"] for each in warnings]


def count(path: str, flags: list[str], limit: int) -> Counts:
    """The directory of an idle host gives no bytes, and is no failure."""
    try:
        # The worker's --nthreads is what limits the load on its host.
        return run_tool("zbrs-convert", "-p", os.path.abspath(path),
                        "--jobs=1", "--profile-format=counts", *flags,
                        limit=limit)
    except NoSamples as error:
        if not os.path.isdir(path):
            raise RuntimeError(*error.args)
        return b"", [f"left out: {error}"]


def identify(counts: Counts) -> tuple[set[bytes], list[str]]:
    """Reads the digests of the recordings; see "Counts" in docs/formats.md."""
    data, warnings = counts
    if not data:
        return set(), warnings
    magic, version, number = struct.unpack_from("<8sII", data)
    if magic != b"ZBRSCNTS" or version not in (1, 2, 3):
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
