"""Makes thinner recordings out of a dense one, which is in pipe format."""

import mmap
import random
import struct
from pathlib import Path

SAMPLE = 9
PIPE_HEADER = 16
# Before its time, a sample has a header, an address and a task.
TIME = slice(24, 32)


def thin(dense: Path, output: Path, share: float) -> None:
    """Keeps all the stacks of some ticks, as a lower rate would."""
    with dense.open("rb") as source, output.open("wb") as out:
        data = mmap.mmap(source.fileno(), 0, prot=mmap.PROT_READ)
        out.write(data[:PIPE_HEADER])
        offset = PIPE_HEADER
        while offset < len(data):
            kind, _misc, size = struct.unpack_from("IHH", data, offset)
            record = data[offset:offset + size]
            if kind != SAMPLE or random.Random(record[TIME]).random() < share:
                out.write(record)
            offset += size
