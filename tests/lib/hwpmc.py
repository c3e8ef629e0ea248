# SPDX-License-Identifier: GPL-2.0-only
"""Build FreeBSD hwpmc logs from the published layout. Nothing is shared with the reader."""

import struct

from .stream import words

COUNTER = 0x10203
IBS_FETCH, IBS_OP, LBR = 2, 3, 4
MISPREDICTED = VALID = 1 << 63
SPECULATIVE = 1 << 62


def _string(text):
    return str(text).encode() + b"\0"


def lbr(entries):
    """A part of a sample. An entry is (from, to), or that with the flags of both."""
    values = []
    for source, target, *flags in entries:
        source_flags, target_flags = flags or (0, VALID)
        values += [source % 2**58 | source_flags, target % 2**58 | target_flags]
    return LBR, values


class Log:
    """A record without a `time` is later than all before it."""

    def __init__(self, abi=10, cpuid="AuthenticAMD-25-11-1"):
        self.abi = abi
        self.records = []
        self._clock = 0
        self.add(3, struct.pack("<IIQ16x64s", abi << 24 | 3 << 16, 0, 2 * 10**9, cpuid.encode()))
        self.allocate(COUNTER, 0xc4)

    def add(self, kind, body=b"", time=None):
        """The spare word and the padding hold stale bytes."""
        time = self._clock + 1000 if time is None else time
        self._clock = max(self._clock, time)
        body += b"Z" * (-len(body) % 4)
        header = struct.pack("<HBB4sQ", 16 + len(body), kind, 0xee, b"ZZZZ", time)
        self.records.append(header + body)

    def allocate(self, counter, event, period=1009):
        self.add(5, struct.pack("<III4xQ", counter, event, 0, period))

    def exec(self, pid, path, entry, loader_base=0, program_base=0, time=None):
        """ABI 9 logs where the process starts, and later ones the two bases."""
        places = words(entry) if self.abi == 9 else words(loader_base, program_base)
        self.add(9, struct.pack("<II", pid, COUNTER) + places + _string(path), time)

    def fork(self, parent, child):
        self.add(11, struct.pack("<II", parent, child))

    def exit(self, pid):
        self.add(10, struct.pack("<IIQ", COUNTER, pid, 5))
        self.add(12, struct.pack("<I", pid))

    def map_in(self, pid, start, path, time=None):
        self.add(14, struct.pack("<i4xQ", pid, start) + _string(path), time)

    def map_out(self, pid, start, end):
        self.add(15, struct.pack("<I4xQQ", pid, start, end))

    def sample(self, pid, frames, *parts, counter=COUNTER, cpu=1, time=None):
        flags = (not frames or frames[0] < 2**63) | bool(parts) << 1 | cpu << 16
        body = struct.pack("<4I", pid, 100_000 + pid, counter, flags)
        if parts:
            listing = [byte for kind, values in parts for byte in (kind, len(values))]
            body += bytes([*listing, 1, len(frames)]).ljust(8, b"\0")[:8]
            body += b"".join(words(*values) for _, values in parts)
        self.add(16, body + words(*frames), time)

    def encode(self, layout=None):
        return b"".join(self.records) + struct.pack("<HBB12x", 16, 1, 0xee)

    def with_prefix(self):
        """As pmc record writes it."""
        system = b"".join(text.ljust(64, b"\0") for text in (b"AMD EPYC", b"16.0", b"abcd"))
        blocks = ((1, system), (2, words(1009) + b"branches\0"), (0, b""))
        return struct.pack("<IHH", 0x504d434c, 0, 1) + b"".join(
            struct.pack("<BxH4x", kind, len(data)) + data for kind, data in blocks) + self.encode()
