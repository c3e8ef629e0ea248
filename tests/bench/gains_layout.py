#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The branches that Duktape takes with clang -O2, and after Propeller and BOLT.

Duktape seeds its hashes anew in each run, so a count is the median of several.

Usage: gains_layout.py FOLDER    builds, records and optimises there
"""

import re
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lib import profiles, tools  # noqa: E402

DUKTAPE = Path("/usr/share/duktape")
ARGUMENTS = (tools.PROGRAMS / "duktape" / "work.js", 20)
PERIOD = 307
RUNS = 5

# From a translated recording, perf2bolt drops two entries of each stack that has 32.
TRANSLATED_DEPTH = 16

BOLT_OPTIONS = ("-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
                "-split-all-cold", "-report-stale", "--enable-bat")


def _compile(output, *flags):
    result = tools.run(tools.CLANG, "-O2", "-g", f"--ld-path={tools.LLD}", "-Wl,--emit-relocs",
                       *flags, f"-I{DUKTAPE}", DUKTAPE / "duktape.c",
                       tools.PROGRAMS / "duktape" / "main.c", "-lm", "-o", output, timeout=1800)
    if result.stderr:
        sys.exit(f"bench: clang or lld complain of {output}:\n{result.stderr}")
    return output


def _profile(binary, *outputs, depth=None):
    """Returns perf-fdo's fdata and perf2bolt's, of one recording."""
    recording, ours, theirs = map(binary.with_suffix, (".data", ".fdata", ".peer"))
    tools.emulate(binary, *ARGUMENTS, output=recording, period=PERIOD, depth=depth, timeout=1800)
    tools.perf_fdo("convert", "-i", recording, "-x", binary, "--bolt", ours, *outputs)
    tools.run(tools.PERF2BOLT, binary, "-p", recording, "-o", theirs, timeout=1800)
    return ours, theirs


def _bolt(binary, profile, output):
    result = tools.run(tools.LLVM_BOLT, binary, f"-data={profile}", "-o", output, *BOLT_OPTIONS,
                       timeout=1800)
    for line in re.findall(r".*\bstale\b.*", result.stdout + result.stderr):
        print(f"{profile.name}: {line}")
    return output


def rows(folder):
    """(label, taken branches) for each build. Prints how far the translated profiles agree."""
    folder = Path(folder).resolve() / "layout"
    folder.mkdir(parents=True, exist_ok=True)

    # The map changes no code, so one build serves both optimisers.
    plain = _compile(folder / "plain", "-fbasic-block-address-map")
    ours, theirs = _profile(plain, "--propeller", plain)
    propeller = _compile(folder / "propeller", "-ffunction-sections",
                         f"-fbasic-block-sections=list={plain}_cc_profile.txt",
                         f"-Wl,--symbol-ordering-file={plain}_ld_profile.txt")
    bolted = _bolt(plain, ours, folder / "bolted")
    translated = _profile(bolted, depth=TRANSLATED_DEPTH)
    print("BAT profile beside perf2bolt's:", profiles.summary(*map(profiles.load, translated)))

    binaries = {
        "clang -O2": plain,
        "Propeller, perf-fdo's profile": propeller,
        "BOLT, perf-fdo's profile": bolted,
        "BOLT, perf2bolt's profile": _bolt(plain, theirs, folder / "bolted-peer"),
        "BOLT again, perf-fdo's profile of the optimised binary":
            _bolt(plain, translated[0], folder / "bolted-again"),
    }
    runs = {label: [tools.taken_branches(binary, *ARGUMENTS, timeout=1800) for _ in range(RUNS)]
            for label, binary in binaries.items()}
    if len({output for results in runs.values() for output, _ in results}) != 1:
        sys.exit("bench: the builds of Duktape print different results")
    return [(label, statistics.median(taken for _, taken in results))
            for label, results in runs.items()]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: gains_layout.py FOLDER")
    for row in rows(sys.argv[1]):
        print("{1:14,}  {0}".format(*row))
