# SPDX-License-Identifier: GPL-2.0-only
"""Streams that are far longer than what the emulator records in good time."""

from collections.abc import Iterator
from pathlib import Path

from lib import stream, tiny


def repeated(path: Path, times: int) -> Iterator[bytes]:
    """An emulated stream in which the samples come again and again, each time later."""
    data = path.read_bytes()
    records = list(stream.split(data[16:]))
    yield data[:16] + b"".join(item for item in records if stream.type_of(item) != stream.Type.EXIT)

    again, clocks = bytearray(), []
    for item in records:
        if stream.type_of(item) == stream.Type.SAMPLE:
            clocks.append(len(again) // 8 + 3)
        if stream.type_of(item) in (stream.Type.SAMPLE, stream.Type.ROUND):
            again += item
    words = memoryview(again).cast("Q")
    span = words[clocks[-1]] - words[clocks[0]] + 1
    for _ in range(times - 1):
        for clock in clocks:
            words[clock] += span
        yield again


def short_lived(program: tiny.Program, processes: int) -> bytes:
    """Each inherits 40 mappings, loads the program at an address of its own, and has a sample."""
    recording = stream.Stream()
    recording.exec(1)
    for library in range(40):
        recording.mmap(1, tiny.OTHER_BASE + library * 0x1000, 0x1000, 0, f"/lib{library}.so")
    for pid in range(2, processes + 2):
        base = tiny.BASE + pid * 0x100000
        recording.fork(pid, 1)
        program.load(recording, pid, base)
        recording.sample(pid, program.stack(base=base))
        recording.exit(pid)
        if pid % 500 == 0:
            recording.round()
    return recording.pipe()
