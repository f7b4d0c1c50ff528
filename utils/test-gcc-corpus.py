#!/usr/bin/python3
"""Puts the run tests of GCC's test suite through zbrs-optimize.

Each test checks itself. The tests take the six kinds of build in turn: by GCC
or Clang, and as a PIE, at a fixed address or static. One that then passes is
trained by counters, optimised with the default flags, and must pass again.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SUITES = ["gcc.c-torture/execute", "gcc.dg", "g++.dg", "g++.old-deja",
          "c-c++-common"]
COMPILERS = {"GCC": ("gcc", "g++"), "Clang": ("clang-22", "clang++-22")}
LINKS = {"PIE": ["-fPIE", "-pie"], "non-PIE": ["-fno-pie", "-no-pie"],
         "static": ["-static"]}
# The second group says for which targets the first holds.
OPTIONS = re.compile(r'dg-(?:additional-)?options +"([^"]*)" *(\{.*)?')
MOST_REFUSED = 0.005


class Build(NamedTuple):
    source: Path
    compiler: str
    link: str
    gcc_flags: list[str]

    def command(self) -> list[str | Path]:
        flags: list[str] = []
        for words, targets in OPTIONS.findall(read(self.source)):
            if not targets or re.search(r"x86_64|linux", targets):
                flags += shlex.split(words)
        if self.compiler == "GCC":
            flags += self.gcc_flags
        return [COMPILERS[self.compiler][self.source.suffix != ".c"], "-O2",
                "-w", "-fpermissive", *flags, *LINKS[self.link], self.source,
                "-Wl,--emit-relocs", "-pthread", "-lm", "-o", "app"]


class Result(NamedTuple):
    verdict: str  # "skipped", "right", "refused" or "broken"
    detail: str = ""


def read(source: Path) -> str:
    return source.read_text(errors="replace")


def unpack() -> Path:
    home = ROOT / "build/gcc-corpus"
    if not home.exists():
        partial = home.with_suffix(".partial")
        partial.mkdir(exist_ok=True)
        [archive] = Path("/usr/src/gcc-12").glob("gcc-12*.tar.*")
        subprocess.run(["tar", "-C", partial, "-xf", archive,
                        "--strip-components=3", "--wildcards",
                        *(f"*/gcc/testsuite/{each}" for each in SUITES)],
                       check=True)
        partial.rename(home)
    return home


def list_builds(home: Path, shift: int, gcc_flags: list[str]) -> list[Build]:
    sources = [path for path in sorted(home.rglob("*.[cC]"))
               if "gcc.c-torture" in path.parts
               or re.search(r"dg-do +run", read(path))]
    kinds = [(compiler, link) for compiler in COMPILERS for link in LINKS]
    return [Build(source, *kinds[(index + shift) % len(kinds)], gcc_flags)
            for index, source in enumerate(sources)]


def try_build(build: Build) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        def run(*command: str | Path, seconds: int = 120) -> tuple[bool, str]:
            with tempfile.TemporaryFile("w+", errors="replace") as log:
                status = subprocess.run(
                    ["timeout", "-s", "KILL", str(seconds), *command],
                    cwd=directory, stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL, stderr=log).returncode
                log.seek(0)
                return status == 0, log.read()

        if not (run(*build.command())[0] and run("./app", seconds=2)[0]):
            return Result("skipped")
        # A sum is not known to be exact, so where a test has few counts it
        # only has functions reordered.
        steps = [["zbrs-optimize", "app", "-o", "split", "--save-profile",
                  "exact.fdata", "--source=instrument", "--", "./app"],
                 ["zbrs-merge", *["exact.fdata"] * 2, "-o", "sum.fdata"],
                 ["zbrs-optimize", "app", "-o", "ordered", "-p", "sum.fdata"]]
        pins: list[str] = []
        for step in steps:
            passed, log = run(*step)
            if not passed:
                return Result("refused", "".join(
                    re.findall(r"error: (.*)", log)[-1:]) or "no message")
            pins += re.findall(r"will leave .*", log)
        for output in "./ordered", "./split":
            if not run(output, seconds=20)[0]:
                return Result("broken", f"{output} fails")
        return Result("right", "; ".join(dict.fromkeys(pins)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", metavar="REGEX",
                        help="take only the tests whose path has this")
    parser.add_argument("--shift", type=int, default=0, metavar="N",
                        help="from 1 to 5, give each test another build")
    parser.add_argument("--gcc-flags", type=shlex.split, default=[],
                        help="add these to each build by GCC, as in "
                        "--gcc-flags='-g -O3'")
    options = parser.parse_args()
    subprocess.run([ROOT / "utils/install-packages.sh", "build", "quickstart",
                    "test", "corpus"], check=True)
    subprocess.run([ROOT / "utils/build.sh", "zbrs-tools"], check=True)
    os.environ["PATH"] = f"{ROOT}/build/bin:{os.environ['PATH']}"
    home = unpack()
    builds = [each for each in
              list_builds(home, options.shift, options.gcc_flags)
              if re.search(options.match, str(each.source))]

    counts: Counter[tuple[str, str, str]] = Counter()
    # A job also waits, for the disk and for tests that sleep.
    with ThreadPoolExecutor((os.cpu_count() or 1) * 3 // 2) as pool:
        for build, result in zip(builds, pool.map(try_build, builds)):
            counts[build.compiler, build.link, result.verdict] += 1
            if result.detail:
                print(f"{result.verdict}: {build.source.relative_to(home)}, "
                      f"{build.compiler}, {build.link}: {result.detail}",
                      flush=True)

    verdicts = ["right", "refused", "broken"]
    print("| Build | Right | Refused | Broken |\n|---|---|---|---|")
    for compiler in COMPILERS:
        for link in LINKS:
            print(f"| {compiler}, {link} |", *(
                f"{counts[compiler, link, each]:,} |" for each in verdicts))
    right, refused, broken = (
        sum(count for key, count in counts.items() if key[2] == each)
        for each in verdicts)
    if broken or refused >= MOST_REFUSED * (right + refused):
        sys.exit(f"error: {broken} broke, and {refused} were refused")


if __name__ == "__main__":
    main()
