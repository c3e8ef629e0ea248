#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The branches that Duktape takes when GCC builds it without a profile, and with each kind.

Usage: gains_gcc.py FOLDER    prints the rows, and leaves the builds there
"""

import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from lib import gcov, tools  # noqa: E402

DUKTAPE = Path("/usr/share/duktape")
WORK = (tools.PROGRAMS / "duktape" / "work.js", 20)
PERIOD = 10007


def build(gcc, binary, *flags):
    tools.run(gcc, "-O2", "-g", *flags, f"-I{DUKTAPE}", DUKTAPE / "duktape.c",
              tools.PROGRAMS / "duktape" / "main.c", "-lm", "-o", binary, timeout=1800)
    return binary


def record(binary):
    recording = binary.with_suffix(".data")
    tools.emulate(binary, *WORK, output=recording, period=PERIOD, timeout=1800)
    return recording


def builds(gcc, folder):
    """Yields (how, binary), the plain build first."""
    # Debian's create_gcov can read no other DWARF, and write for no later GCC.
    has_peer = gcov.release(gcc) <= 11 and shutil.which("create_gcov")
    plain = build(gcc, folder / "plain", *(["-gdwarf-4", "-no-pie"] if has_peer else []))
    yield "-O2", plain

    recording, ours = record(plain), folder / "ours.gcov"
    tools.perf_fdo("convert", "-i", recording, "-x", plain, "--gcc", ours)
    yield "with perf-fdo's profile", build(gcc, folder / "ours", f"-fauto-profile={ours}")

    if has_peer:
        peer = gcov.create_gcov(plain, recording, folder / "peer.gcov")
        yield "with create_gcov's profile", build(gcc, folder / "peer", f"-fauto-profile={peer}")

    tools.run(build(gcc, folder / "pgo", "-fprofile-generate"), *WORK)
    yield "with instrumented PGO", build(gcc, folder / "pgo", "-fprofile-use")


def rows_of(gcc, folder):
    label = f"gcc {gcov.release(gcc)}"
    folder = Path(folder).resolve() / label.replace(" ", "-")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    expected = None
    for how, binary in builds(gcc, folder):
        output, taken = tools.taken_branches(binary, *WORK, timeout=1800)
        expected = expected or output
        if output != expected:
            raise RuntimeError(f"{binary} prints something else than the plain build")
        yield f"{label} {how}", taken


def rows(folder):
    """(label, taken branches) for gcc-11, gcc and NEW_GCC, as far as they are installed."""
    found = filter(shutil.which, ("gcc-11", "gcc", os.environ.get("NEW_GCC") or "gcc"))
    by_release = {gcov.release(gcc): gcc for gcc in found}
    return [row for gcc in by_release.values() for row in rows_of(gcc, folder)]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: gains_gcc.py FOLDER")
    for name, count in rows(sys.argv[1]):
        print(f"{count:14,}  {name}")
