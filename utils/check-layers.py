#!/usr/bin/python3
"""Checks the rules of docs/architecture.md that the compiler cannot.

CMake passes a public dependency on, so a module could include more than it
lists. And nothing else keeps a library from printing or from naming a flag.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRINTS = re.compile(
    r"\b(outs\(\)|errs\(\)|std::(cout|cerr|exit)|f?printf\(|(?<!\w)::exit\()")
SPELLINGS = (ROOT / "tools/common/Spelling.cpp").read_text()
LONG_FLAGS = "|".join(re.findall(r'\{"(--[a-z-]+)"', SPELLINGS))
NAMES_FLAG = re.compile(rf'^[^/]*"[^"]*(?<![\w-])({LONG_FLAGS})(?![\w-])')


def find_faults(module: Path) -> Iterator[str]:
    lists = (module / "CMakeLists.txt").read_text()
    listed = re.findall(r"zbrs::(\w+)", lists)
    allowed = {module.name, "Support", *listed}
    for path in sorted([*module.rglob("*.h"), *module.rglob("*.cpp")]):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            place = f"{path.relative_to(ROOT)}:{number}"
            used = re.match(r'#include "zbrs/(\w+)/', line)
            if used and used[1] not in allowed:
                yield f"{place}: CMakeLists.txt does not list {used[1]}"
            if PRINTS.search(line):
                yield f"{place}: a library must not print or exit"
            if NAMES_FLAG.search(line):
                yield f"{place}: refer to a Setting instead of its flag"


if __name__ == "__main__":
    faults = [fault for each in sorted(ROOT.glob("lib/*/CMakeLists.txt"))
              for fault in find_faults(each.parent)]
    sys.exit("\n".join(faults) or None)
