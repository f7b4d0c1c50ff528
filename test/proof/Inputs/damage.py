"""damage.py INPUT OUTPUT KIND...

Damages copies of a right OUTPUT, in seeded places of each kind, and demands
that the proof finds each. The places come from binutils and LLVM, and not from
zbrs's own readers.
"""

import random
import re
import struct
import subprocess
import sys
from pathlib import Path

ROUNDS = 25


def run(*command):
    return subprocess.run(command, check=True, capture_output=True,
                          text=True).stdout


program, output, *kinds = sys.argv[1:]
data = Path(output).read_bytes()
is_x86 = data[18] == 62
sections = {name: tuple(int(each, 16) for each in fields) for name, *fields in
            re.findall(r"\] (\S+) +\S+ +(\w{16}) (\w+) (\w+)",
                       run("llvm-readelf", "-SW", output))}


def offset_of(address):
    return next(offset + address - start
                for start, offset, size in sections.values()
                if start and start <= address < start + size)


def instructions(*names):
    """Gives the offset, the size and the text of each, but for padding."""
    listing = run("llvm-objdump", "-d", *(f"-j{each}" for each in names),
                  output)
    return [(offset_of(int(place, 16)), len(code.replace(" ", "")) // 2, text)
            for place, code, text in
            re.findall(r"(?m)^ *(\w+): ([\w ]+?) *\t(.*)", listing)
            if not re.match(r"nop|udf|int3", text)]


def flip(offset, bits=1):
    return offset, bytes([data[offset] ^ bits])


def read_uleb(at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def new_frames():
    """Gives the start and the LSDA of each new FDE, and the offsets of its
    augmentation and its end."""
    base = sections[".eh_frame"][1]
    for place, size, start, lsda in re.findall(
            r"(?m)^(\w+) (\w+) \w+ FDE .*pc=(\w+).*\n.*\n(?: *LSDA.*: (\w+))?",
            run("llvm-dwarfdump", "--eh-frame", output)):
        if int(start, 16) >= sections[".text"][0]:
            at = base + int(place, 16)
            yield (int(start, 16), int(lsda or "0", 16), at + 16,
                   at + 4 + int(size, 16))


def operands():
    for offset, size, text in instructions(".text", ".text.cold"):
        if size > 1 and not re.match(r"j|b\b|b\.|[ct]bn?z", text):
            yield flip(offset + size - 1) if is_x86 else flip(offset, 32)


def conditions():
    for offset, size, text in instructions(".text", ".text.cold"):
        if re.match(r"j(?!mp)|b\.", text):
            yield flip(offset + (size == 6))
        elif re.match(r"[ct]bn?z", text):
            yield flip(offset + 3)


def table_entries():
    """Exchanges one for its neighbour."""
    _, offset, size = sections[".rodata"]
    for at in range(offset, offset + size - 4, 4):
        if data[at:at + 4] != data[at + 4:at + 8]:
            yield at, data[at + 4:at + 8]


def pointers():
    """Leads one back to the old code, or to another function."""
    def addresses(path):
        return {name: int(address, 16) for address, name in
                re.findall(r"(\w+) T (\w+)", run("llvm-nm", path))}
    before, after = addresses(program), addresses(output)
    _, start, size = sections.get(".rela.dyn" if data[16] == 3 else ".data")
    for name in "sealed", "guarded":
        at = data.index(struct.pack("Q", after[name]), start, start + size)
        yield at, struct.pack("Q", before[name])
        yield at, struct.pack("Q", after["choose"])


def bindings():
    """Gives a PLT slot another symbol."""
    _, start, size = sections[".rela.plt"]
    return (flip(at + 12) for at in range(start, start + size, 24))


def slots():
    """Leads a call or a jump through the next slot of the GOT."""
    for offset, size, text in instructions(".text", ".text.cold"):
        if re.match(r"(call|jmp)q\s+\*.*%rip", text):
            distance, = struct.unpack_from("i", data, offset + 2)
            yield offset + 2, struct.pack("i", distance + 8)
            yield flip(offset + 1, 0x30)  # Between a call and a jump.


def calls():
    """Leads a direct call one byte astray."""
    for offset, size, text in instructions(".text", ".text.cold"):
        if re.match(r"callq\s+0x", text):
            yield flip(offset + size - 4)


def patched_calls():
    for offset, size, text in instructions(".bolt.org.text"):
        if re.search(r"call.*<attempt>", text):
            yield flip(offset + size - 4)


def unwind_rows():
    operand_counts = {0x0c: 2, 0x0e: 1, 0x2e: 1}
    for _, _, at, end in new_frames():
        at += 1 + data[at]
        while at < end:
            opcode, at = data[at], at + 1
            if opcode == 0x2d:  # The return address is signed, or no longer.
                yield at - 1, b"\0"
            at += {2: 1, 3: 2, 4: 4}.get(opcode, 0)
            for _ in range(operand_counts.get(opcode, opcode >> 6 == 2)):
                yield flip(at)
                _, at = read_uleb(at)


def call_sites():
    for start, lsda, field, _ in new_frames():
        if not lsda:
            continue
        at = offset_of(lsda)
        at += 1 if data[at] == 0xff else 5
        at = at + 1 if data[at] == 0xff else read_uleb(at + 1)[1]
        size, at = read_uleb(at + 1)
        end = at + size
        if size or f"{start:x} T sealed\n" in run("llvm-nm", output):
            yield field + 1, bytes(4)  # No table at all.
        while at < end:
            _, length = read_uleb(at)
            _, pad = read_uleb(length)
            _, action = read_uleb(pad)
            _, at = read_uleb(action)
            yield length, bytes([data[length] & 128])
            yield flip(pad, 64)
            yield flip(action)


def frame_index():
    _, start, size = sections[".eh_frame_hdr"]
    return (flip(at) for at in range(start, start + size))


dice = random.Random(1)
assert run("prove", program, output) == f"{output}: proven\n"
for kind in kinds:
    edits = list(globals()[kind]())
    assert edits, f"found no {kind}"
    names = []
    for offset, patch in dice.sample(edits, min(len(edits), ROUNDS)):
        names.append(f"{kind}-{offset:x}-{patch.hex()}")
        Path(names[-1]).write_bytes(
            data[:offset] + patch + data[offset + len(patch):])
    results = run("prove", program, *names).splitlines()
    assert len(results) == len(names)
    missed = [line for line in results if line.endswith(": proven")]
    assert not missed, missed
    print(f"{kind}: caught {len(names)}")
