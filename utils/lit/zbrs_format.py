"""lit's shell tests, with two more rules.

A test with a line "# ALONE:" measures shares of time, so no other test runs
beside it. Under -Dno-new-skips, a skipped test fails unless a pattern in
test/allowed-skips.txt matches it.
"""

import fcntl
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test


def may_be_skipped(test: Any, is_quick: bool) -> bool:
    path = Path(test.suite.source_root, "allowed-skips.txt")
    always, _, if_quick = path.read_text().partition("[quick]")
    patterns = re.findall(r"^[^#\s]+", always + if_quick * is_quick, re.M)
    name = "/".join(test.path_in_suite)
    return any(fnmatch(name, pattern) for pattern in patterns)


class ZbrsTest(lit.formats.ShTest):  # type: ignore[misc]
    def execute(self, test: Any, lit_config: Any) -> Any:
        is_alone = b"\n# ALONE:" in Path(test.getSourcePath()).read_bytes()
        directory = Path(test.suite.exec_root)
        with (open(directory / "entry.lock", "w") as entry,
              open(directory / "running.lock", "w") as running):
            # While a test waits to be alone, no other one gets past the entry.
            fcntl.flock(entry, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
            fcntl.flock(entry, fcntl.LOCK_UN)
            result = super().execute(test, lit_config)
        if (result.code == lit.Test.UNSUPPORTED
                and "no-new-skips" in lit_config.params
                and not may_be_skipped(test, "quick" in lit_config.params)):
            return lit.Test.Result(
                lit.Test.FAIL, f"{result.output}\n"
                "test/allowed-skips.txt does not allow this skip")
        return result
