#!/usr/bin/python3
"""Checks the rules of docs/architecture.md that the compiler cannot.

CMake passes a public dependency on, so a module could include more than it
lists. And nothing else keeps a library from printing or from naming a flag,
or two modules from defining one type, whose functions the linker would mix up.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRINTS = re.compile(
    r"\b(outs\(\)|errs\(\)|std::(cout|cerr|exit)|f?printf\(|(?<!\w)::exit\()")
DEFINES_TYPE = re.compile(r"(?:struct|class|enum(?: class)?) (\w+) [:{f]")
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


def find_namesakes() -> Iterator[str]:
    places: dict[tuple[str, ...], Path] = {}
    for path in sorted([*ROOT.glob("lib/**/*.*"), *ROOT.glob("tools/**/*.*")]):
        if path.suffix not in (".h", ".cpp"):
            continue
        scopes: list[str] = []
        for line in path.read_text().splitlines():
            if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
                scopes.append(opened[1])
            elif line.startswith("} // namespace"):
                scopes.pop()
            elif (defined := DEFINES_TYPE.match(line)) and "" not in scopes:
                name = (*"::".join(scopes).split("::"), defined[1])
                if (first := places.setdefault(name, path)) != path:
                    yield (f"{path.relative_to(ROOT)}: {defined[1]} is also "
                           f"defined in {first.relative_to(ROOT)}")


if __name__ == "__main__":
    faults = [fault for each in sorted(ROOT.glob("lib/*/CMakeLists.txt"))
              for fault in find_faults(each.parent)]
    sys.exit("\n".join([*faults, *find_namesakes()]) or None)
