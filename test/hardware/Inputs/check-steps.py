"""check-steps.py FDATA LEAST [LOG]

Holds a profile of steps.c against its exact counts. It must have LEAST of the
100 functions, and each quarter of them must have about a quarter of the
counts. The verdict in LOG must admit to at least half of what is missing.
"""

import re
import sys
from pathlib import Path

counts = [0] * 100
for number, count in re.findall(r"(?m)^1 step(\d\d) .* (\d+)$",
                                Path(sys.argv[1]).read_text()):
    counts[int(number)] += int(count)
missing = counts.count(0)
quarters = [round(100 * sum(counts[first:first + 25]) / sum(counts))
            for first in range(0, 100, 25)]
print(f"{100 - missing} functions; quarters: {quarters}")

least = int(sys.argv[2])
assert 100 - missing >= least
assert least < 90 or all(17 <= share <= 33 for share in quarters)
for log in sys.argv[3:]:
    text = Path(log).read_text()
    print(*re.findall(r".*(?:too little|marginal|enough).*", text))
    stated = re.search(r"About ([\d.]+)% of the execution", text)
    assert float(stated[1]) >= missing / 2 - 1 if stated else (
        "too little" in text)
