"""The command line of zbrs-fleet, which sums recordings on a Dask cluster."""

from __future__ import annotations

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from cluster import LOOPBACK, check_scheduler, sum_on_cluster
from console import Failure, complain, say
from job import Recording, explain
from worker import run_tool

USAGE = """\
Usage: zbrs-fleet RECORDING... -b BINARY -o PROFILE [flags]
       zbrs-fleet RECORDING... --output-dir DIR [flags]

Sums the recordings of many machines on a Dask cluster, and writes profiles for
'llvm-bolt -data' or a compiler. A RECORDING is a path that every worker can
read, or WORKER:PATH for a file that only the worker of that name holds. It
may be a directory, such as that of 'zbrs-record --output-dir'.

If a recording fails, it is listed, the rest are used and the exit status is 1.
"""


def write_profiles(total: bytes, options: argparse.Namespace) -> None:
    with tempfile.NamedTemporaryFile(prefix="zbrs-fleet-", suffix=".zbrs",
                                     delete=False) as file:
        file.write(total)
    output = (["-o", options.output] if options.output
              else ["--output-dir", options.output_dir])
    if subprocess.call(
            ["zbrs-convert", "-p", file.name, *["--ba"] * options.ba, *output,
             *(f"--old-binary={path}" for path in options.old_binary),
             f"--profile-format={options.profile_format}", "--",
             *options.binary]):
        raise Failure("zbrs-convert failed on the sum",
                      f"the sum is kept: give 'zbrs-convert -p {file.name}'")
    os.unlink(file.name)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(*message.split("\n"))
        sys.exit(2)


class StoreOnce(argparse.Action):
    """Stores a flag's value, and never drops an earlier one silently."""

    is_given = False

    def __call__(self, parser: argparse.ArgumentParser,
                 options: argparse.Namespace, value: object,
                 flag: str | None = None) -> None:
        if flag and self.is_given and getattr(options, self.dest) != value:
            if not isinstance(value, int):
                parser.error(f"{flag} is given twice\nkeep one of them")
            say(f"warning: {flag} is given twice; the last, {value}, holds")
        self.is_given = True
        setattr(options, self.dest, value)


def number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,6}", text):
        raise ValueError(text)
    return int(text)


def make_parser() -> Parser:
    parser = Parser(usage=argparse.SUPPRESS, description=USAGE, add_help=False,
                    formatter_class=argparse.RawDescriptionHelpFormatter,
                    allow_abbrev=False)
    parser.register("action", None, StoreOnce)
    parser.add_argument("recordings", nargs="*", help=argparse.SUPPRESS)
    flag = parser.add_argument_group("Input").add_argument
    flag("-f", "--input-files", metavar="FILE", action="append", default=[],
         help="a list of recordings, one on each line")
    flag("-b", "--binary", metavar="FILE", action="append", default=[],
         help="the program or library; with --output-dir or for a compiler, "
         "any number")
    flag("--old-binary", metavar="FILE", action="append", default=[],
         help="an earlier build that a recording is of, or a directory of "
         "them")
    flag("--since", metavar="TIME",
         help="leave out the recorder's counts files from before an age or a "
         "date, as in 7d or 2027-01-31")
    flag("--ba", action="store_true",
         help="count where each sample was taken, and not its branches")
    flag = parser.add_argument_group("Output").add_argument
    flag("-o", "--output", metavar="FILE", help="the profile to write")
    flag("--output-dir", metavar="DIR",
         help="write a profile for each binary there; with none named, for "
         "every sampled file that can be found")
    flag("--profile-format", metavar="NAME", default="fdata",
         choices=["fdata", "yaml", "preagg", "llvm-sample",
                  "llvm-sample-text", "gcc-afdo", "propeller", "counts"],
         help="fdata (default), yaml, preagg, llvm-sample, llvm-sample-text, "
         "gcc-afdo, propeller, or counts, which needs no binary")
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


def check_since(since: str) -> None:
    """The workers' tools read the value, and so judge it here too."""
    try:
        run_tool("zbrs-merge", f"--since={since}")
    except RuntimeError as error:
        if any("--since" in line for line in error.args):
            raise Failure(*error.args)


def check_files(options: argparse.Namespace) -> None:
    """Finds now what would otherwise fail after all the work."""
    if bool(options.output) == bool(options.output_dir):
        raise Failure("give either -o or --output-dir")
    if options.profile_format == "counts":
        if options.binary or options.output_dir:
            raise Failure("counts are of every sampled file",
                          "leave out -b and --output-dir")
    elif options.output and (
            not options.binary or len(options.binary) > 1
            and options.profile_format in ["fdata", "yaml", "preagg"]):
        raise Failure("name one binary with -b",
                      "for several, use --output-dir")
    if options.since is not None:
        check_since(options.since)
    for path in [*options.binary, *options.old_binary, options.tls_ca_file,
                 options.tls_cert, options.tls_key]:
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
    # The tools that were installed with this one come first.
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.argv[0]).resolve().parent), *os.get_exec_path()])
    try:
        check_scheduler(options)
        recordings = list_recordings(options)
        check_files(options)
        check_not_overwritten(recordings, options)
    except Failure as error:
        parser.error("\n".join(error.args))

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
