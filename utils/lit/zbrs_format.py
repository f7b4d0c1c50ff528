"""lit's shell tests, with three more rules.

A test with a line "# ALONE:" measures shares of time, so no other test runs
beside it. Under -Dno-new-skips, a skipped test fails unless a pattern in
test/allowed-skips.txt matches it. -Dquick skips those of test/slow-tests.txt.
"""

import fcntl
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test


def is_listed(test: Any, list_name: str) -> bool:
    text = Path(test.suite.source_root, list_name).read_text()
    name = "/".join(test.path_in_suite)
    return any(fnmatch(name, pattern)
               for pattern in re.findall(r"^[^#\s]+", text, re.M))


class ZbrsTest(lit.formats.ShTest):  # type: ignore[misc]
    def execute(self, test: Any, lit_config: Any) -> Any:
        if "quick" in lit_config.params and is_listed(test, "slow-tests.txt"):
            return lit.Test.Result(lit.Test.UNSUPPORTED, "Test is slow")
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
                and not is_listed(test, "allowed-skips.txt")):
            return lit.Test.Result(
                lit.Test.FAIL, f"{result.output}\n"
                "test/allowed-skips.txt does not allow this skip")
        return result
