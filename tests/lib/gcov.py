# SPDX-License-Identifier: GPL-2.0-only
"""GCC's AutoFDO files, read into the tables of profiles.py, and the compilers that take them.

NEW_GCC names a gcc of release 16 or later, with its g++ beside it.
"""

import io
import os
import struct
import unittest
from collections import Counter
from pathlib import Path

from . import tools


def release(gcc):
    return int(tools.run(gcc, "-dumpversion").stdout.split(".")[0])


def new_gcc():
    """Skips the running test if there is none."""
    path = os.environ.get("NEW_GCC") or "gcc"
    tools.require(path)
    if release(path) < 16:
        raise unittest.SkipTest("NEW_GCC does not name GCC 16 or later")
    return path


def cxx_of(gcc):
    return "g++".join(str(gcc).rsplit("gcc", 1))


def create_gcov(binary, recording, output):
    """The peer's version 1 profile. It needs DWARF 4, and an older form of recording."""
    tools.require("create_gcov")
    old = f"{output}.data"
    tools.perf_fdo("filter", "-i", recording, "-o", old, "--compat=autofdo")
    tools.run("create_gcov", f"--binary={binary}", f"--profile={old}", f"--gcov={output}",
              "-gcov_version=1")
    return output


class Profile:
    """`files` maps each name to its source file, or to None."""

    def __init__(self, path):
        self._stream = io.BytesIO(Path(path).read_bytes())
        self.tables = {name: Counter() for name in ("body", "heads", "targets")}
        _, self.version, _ = self._take("3I")
        if self.version == 3:
            _, *self.summary, cutoffs = self._take("I6Q")
            self.cutoffs = [self._take("IQQ") for _ in range(cutoffs)]
        self._read_names()
        for _ in range(self._take("3I")[2]):
            head, *_, name = self._take("QQI" if self.version == 3 else "QI")
            self.tables["heads"][self._names[name],] += head
            self._read_body((self._names[name],))

    def _take(self, layout):
        return struct.unpack("<" + layout, self._stream.read(struct.calcsize("<" + layout)))

    def _string(self):
        size = self._take("I")[0] * (4 if self.version == 1 else 1)
        return self._stream.read(size).rstrip(b"\0").decode()

    def _location(self):
        discriminator, line = self._take("HH")
        return f"{line}.{discriminator}" if discriminator else str(line)

    def _read_names(self):
        self._take("II")
        files = {}
        if self.version == 3:
            files = {i: self._string() for i in range(self._take("I")[0])}
        self._names, self.files = [], {}
        for _ in range(self._take("I")[0]):
            self._names.append(self._string())
            self.files[self._names[-1]] = files.get(self.version == 3 and self._take("I")[0])

    def _read_body(self, frames):
        lines, inlined = self._take("II")
        for _ in range(lines):
            key = frames + (self._location(),)
            targets, count = self._take("IQ")
            self.tables["body"][key] += count
            for _ in range(targets):
                _, name, calls = self._take("IQQ")
                self.tables["targets"][key + (self._names[name],)] += calls
        for _ in range(inlined):
            self._read_body(frames + (self._location(), self._names[self._take("I")[0]]))
