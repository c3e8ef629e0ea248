# SPDX-License-Identifier: GPL-2.0-only
"""Compressed streams, folders and tracing data, as perf lays them out."""

import copy
import struct

from . import stream, tools
from .stream import Feature, Type, record, type_of, words

# A frame with a window of 128 KiB. Its blocks are stored as they are, and none is the last.
_FRAME_HEADER = bytes.fromhex("28b52ffd0038")


def _piece(data, kind):
    if kind == Type.COMPRESSED:
        return record(kind, data)
    return record(kind, words(len(data)) + data + bytes(-len(data) % 8))


def compress(records, kind=Type.COMPRESSED2, piece_size=1000):
    """The kernel's records in pieces that ignore their borders. perf's own stay outside."""
    packed, pending, start = [], b"", _FRAME_HEADER
    for item in [*records, None]:
        if item and type_of(item) < Type.ATTR:
            pending += item
            continue
        for at in range(0, len(pending), piece_size):
            block = pending[at:at + piece_size]
            packed.append(_piece(start + (len(block) << 3).to_bytes(3, "little") + block, kind))
            start = b""
        pending = b""
        packed += [item] if item else []
    return packed


def compressed(recording, **options):
    result = copy.copy(recording)
    result.records = compress(recording.records, **options)
    result.features = {**recording.features,
                       Feature.COMPRESSED: struct.pack("<5I", 0, 1, 1, 1, 1 << 20)}
    return result


def decompress(records):
    """What the compressed ones of these records hold, as the zstd command sees it."""
    tools.require("zstd")
    frame = b"".join(item[8:] for item in records if type_of(item) == Type.COMPRESSED)
    last_block = b"\1\0\0"
    data = tools.run("zstd", "-dc", input=frame + last_block, text=False).stdout
    return list(stream.split(data))


def write_folder(path, recording, threads):
    """`recording` is the main file, and `threads` has a list of records for each of the others."""
    recording.features[Feature.DIR_FORMAT] = words(1)
    path.mkdir()
    (path / "data").write_bytes(recording.file())
    for number, records in enumerate(threads):
        (path / f"data.{number}").write_bytes(b"".join(records))
    return path


def tracing_data(system, formats, order="<"):
    """`formats` maps (name, ID) to fields, each a (declaration, offset, size, is signed)."""
    def file(text):
        return struct.pack(f"{order}Q", len(text)) + text.encode()

    def lines(fields):
        return "".join(f"\tfield:{name};\toffset:{offset};\tsize:{size};\tsigned:{signed:d};\n"
                       for name, offset, size, signed in fields)

    common = lines([("unsigned short common_type", 0, 2, False), ("int common_pid", 4, 4, True)])
    data = b"\x17\x08Dtracing0.6\0" + struct.pack(f"{order}?BI", order == ">", 8, 4096)
    data += b"header_page\0" + file("") + b"header_event\0" + file("")
    data += struct.pack(f"{order}II", 0, 1) + system.encode() + b"\0"
    data += struct.pack(f"{order}I", len(formats))
    for (name, number), fields in formats.items():
        data += file(f'name: {name}\nID: {number}\nformat:\n{common}\n{lines(fields)}\n'
                     'print fmt: "%s", __from_the_future(REC->common_pid)\n')
    return data + bytes(16)
