"""Reads just enough of fdata and YAML to compare two profiles."""

import re
from collections import Counter
from pathlib import Path

Edges = Counter[tuple[str, ...]]


def read_fdata(path: Path) -> Edges:
    edges: Edges = Counter()
    for line in path.read_text().splitlines():
        *fields, count = line.split()
        if count.isdigit():  # It is no header.
            edges[tuple(fields[:6])] += int(count)
    return edges


def sum_inside(path: Path) -> int:
    """Returns the sum of the edges of an fdata file inside functions."""
    return sum(count for key, count in read_fdata(path).items()
               if key[1] == key[4])


def read_yaml(path: Path) -> Edges:
    """Returns the edges inside functions, by hash and block numbers."""
    edges: Edges = Counter()
    function = digest = block = ""
    for line in re.sub(r", *\n", ",", path.read_text()).splitlines():
        words = line.replace(",", " ").split()
        if words[:2] == ["-", "name:"]:
            function, digest = words[2].strip("'\"").split("(*")[0], ""
        elif words[:1] == ["hash:"]:
            digest = digest or str(int(words[1], 16))
        elif words[:2] == ["-", "bid:"]:
            block = words[2]
        else:
            for index, word in enumerate(words):
                if word == "bid:":
                    edge = function, digest, block, words[index + 1]
                    edges[edge] += int(words[index + 3])
    return edges


def overlap(first: Edges, second: Edges) -> float:
    """Sums, over the edges, the smaller of their two shares."""
    totals = first.total(), second.total()
    return sum(min(count / totals[0], second[edge] / totals[1])
               for edge, count in first.items())


def unseen(sampled: Edges, exact: Edges) -> float:
    """Returns the share of exact that lies on edges which sampled lacks."""
    return sum(count for edge, count in exact.items()
               if not sampled[edge]) / exact.total()


def agreement(first: Edges, second: Edges) -> float:
    """Returns the share of the counts that both have."""
    return (first & second).total() / (first | second).total()
