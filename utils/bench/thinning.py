"""Makes thinner recordings out of a dense one, which is in pipe format."""

import mmap
import random
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

SAMPLE = 9
PIPE_HEADER = 16
# Before these, a sample has a header, an address and a task.
TIME, COUNT, ENTRIES, ENTRY = 24, 32, 40, 24

Cutter = Callable[[bytes], Iterable[bytes]]


def thin(dense: Path, output: Path, cut: Cutter) -> None:
    """Puts what cut makes of each sample in its place."""
    with dense.open("rb") as source, output.open("wb") as out:
        data = mmap.mmap(source.fileno(), 0, prot=mmap.PROT_READ)
        out.write(data[:PIPE_HEADER])
        offset = PIPE_HEADER
        while offset < len(data):
            kind, _misc, size = struct.unpack_from("IHH", data, offset)
            record = data[offset:offset + size]
            out.writelines(cut(record) if kind == SAMPLE else [record])
            offset += size


def whole_ticks(share: float) -> Cutter:
    """Keeps all the stacks of some ticks, as a lower rate would."""
    return lambda record: (
        [record] if random.Random(record[TIME:COUNT]).random() < share else [])


def windows(share: float, depth: int) -> Cutter:
    """Keeps that share of the entries, as shallow stacks at random places."""
    dice = random.Random(0)

    def cut(record: bytes) -> Iterator[bytes]:
        entries = (len(record) - ENTRIES) // ENTRY
        length = min(entries, depth)
        for _ in range(int(entries * share / length + dice.random())):
            start = ENTRIES + ENTRY * dice.randrange(entries - length + 1)
            yield (record[:6] + struct.pack("H", ENTRIES + ENTRY * length)
                   + record[8:COUNT] + struct.pack("Q", length)
                   + record[start:start + ENTRY * length])
    return cut
