#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Duktape's time when clang builds it with a profile from "perf fdo record", live and emulated.

Usage: gains_plain.py FOLDER    prints the rows, and leaves the builds there
"""

import resource
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from gains_llvm import LINES, WORK, build  # noqa: E402
from lib import tools  # noqa: E402

LONG_WORK = (WORK[0], 500)
TIMED_WORK = (WORK[0], 100)
ROUNDS = 101


def rebuild(plain, name, work, *options):
    profile = plain.with_name(f"{name}.afdo")
    tools.perf_fdo("record", *options, "--llvm", profile, "--", plain, *work, timeout=1800)
    return build(plain.with_name(name), "-g", LINES, f"-fprofile-sample-use={profile}")


def seconds(binary):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    tools.run(binary, *TIMED_WORK)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def compare(binaries):
    """A shared machine drifts, so each run is set against the first build's of its round."""
    times = list(zip(*([seconds(binary) for binary in binaries.values()] for _ in range(ROUNDS))))
    results = [tools.taken_branches(binary, *WORK, timeout=1800) for binary in binaries.values()]
    if len({output for output, _ in results}) != 1:
        sys.exit("bench: the builds of Duktape print different results")
    for label, runs, (_, taken) in zip(binaries, times, results):
        ratios = [run / plain for run, plain in zip(runs, times[0])]
        print(f"{taken:14,}  {statistics.median(ratios) - 1:+6.1%} time, "
              f"faster in {sum(ratio < 1 for ratio in ratios)} of {ROUNDS}  clang {label}")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    plain = build(folder / "plain", "-g", LINES)
    compare({
        "-O2": plain,
        "with plain samples": rebuild(plain, "sampled", LONG_WORK, "-e", "cpu-clock:u"),
        "with emulated stacks": rebuild(plain, "emulated", WORK, "--emulate", "-c", 1009),
    })


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: gains_plain.py FOLDER")
    main(Path(sys.argv[1]).resolve() / "plain")
