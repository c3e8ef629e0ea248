# SPDX-License-Identifier: GPL-2.0-only
"""Read LLVM text profiles and BOLT fdata files, and measure how far two of them agree.

A profile is a dict of tables, and a table is a Counter keyed by tuples of strings:

  body         (function, location, inlinee, location, ...), ending in a location
  totals       (function, location, inlinee, ...), ending in a name
  heads        (function,)
  targets      a body key followed by the callee
  counts       (from name, from offset, to name, to offset)
  mispredicts  the same

Usage: profiles.py A B    prints the overlaps and the largest differences
"""

import re
import signal
import sys
from collections import Counter
from pathlib import Path

# gcc gives some functions no linkage name, and their plain names hold spaces and colons.
_TARGET = re.compile(r"(.+?):(\d+)(?: |$)")
_FDATA_PLACE = r"[0-2] ((?:\\.|[^ \\])+) ([0-9a-f]+)"
_FDATA_LINE = re.compile(rf"{_FDATA_PLACE} {_FDATA_PLACE} (\d+) (\d+)")


def _add_body_line(profile, key, text):
    count, _, targets = text.partition(" ")
    profile["body"][key] += int(count)
    for callee, calls in _TARGET.findall(targets):
        profile["targets"][key + (callee,)] += int(calls)


def parse_llvm(text):
    """Parse an LLVM sample profile in text form. Lines with a count of 0 keep their keys."""
    profile = {name: Counter() for name in ("body", "totals", "heads", "targets")}
    frames = []
    for line in text.splitlines():
        content = line.lstrip(" ")
        depth = len(line) - len(content)
        if not content or content[0] in "!#":
            continue
        del frames[depth:]
        if depth == 0:
            name, total, head = content.rsplit(":", 2)
            frames.append((name,))
            profile["heads"][frames[-1]] += int(head)
        else:
            location, rest = content.split(": ", 1)
            key = frames[depth - 1] + (location,)
            if rest[0].isdigit():
                _add_body_line(profile, key, rest)
                continue
            name, total = rest.rsplit(":", 1)
            frames.append(key + (name,))
        profile["totals"][frames[-1]] += int(total)
    return profile


def parse_fdata(text):
    """Parse a BOLT profile of branches. Repeated edges add up."""
    profile = {"counts": Counter(), "mispredicts": Counter()}
    for line in text.splitlines():
        if line == "boltedcollection":
            continue
        match = _FDATA_LINE.fullmatch(line)
        if not match:
            raise ValueError(f"not an fdata branch line: {line!r}")
        edge = match.groups()[:4]
        profile["mispredicts"][edge] += int(match[5])
        profile["counts"][edge] += int(match[6])
    return profile


def load(path):
    """Read a profile in either format."""
    text = Path(path).read_text()
    is_fdata = text.startswith("boltedcollection\n") or _FDATA_LINE.match(text)
    return parse_fdata(text) if is_fdata else parse_llvm(text)


def overlap(a, b):
    """Sum of minima over sum of maxima of two tables; 1 if neither has any weight."""
    maxima = sum((a | b).values())
    return sum((a & b).values()) / maxima if maxima else 1.0


def overlaps(a, b):
    """The overlap of each table of two profiles."""
    if a.keys() != b.keys():
        raise ValueError("the profiles are of different formats")
    return {name: overlap(a[name], b[name]) for name in a}


def summary(a, b):
    """The overlaps of two profiles on one line."""
    return ", ".join(f"{name} {value:.3%}" for name, value in overlaps(a, b).items())


def differences(a, b, limit=20):
    """The largest differences of two tables, a line each: count in a, count in b, key."""
    keys = [key for key in a.keys() | b.keys() if a[key] != b[key]]
    keys.sort(key=lambda key: (-abs(a[key] - b[key]), key))
    return "\n".join(f"{a[key]:12} {b[key]:12}  {' '.join(key)}" for key in keys[:limit])


def main(args):
    if len(args) != 2:
        sys.exit("usage: profiles.py A B")
    a, b = load(args[0]), load(args[1])
    print(summary(a, b))
    for name in a:
        lines = differences(a[name], b[name])
        if lines:
            print(f"\n{'A':>12} {'B':>12}  {name}\n{lines}")


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    main(sys.argv[1:])
