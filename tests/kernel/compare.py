# SPDX-License-Identifier: GPL-2.0-only
"""Judges the profiles of a recorded kernel by llvm-profgen, perf and llvm-symbolizer.

Usage: compare.py RECORDING VMLINUX MODULE    MODULE is a .ko with DWARF that has samples
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lib import profiles, stream, tools  # noqa: E402

PATIENCE = 1800


def vmlinux_figures(recording, vmlinux, folder):
    tools.perf_fdo("convert", "-i", recording, "-k", vmlinux, "--llvm-text", folder / "ours",
                   "--report", folder / "report")
    tools.run(tools.LLVM_PROFGEN, "--kernel", f"--binary={vmlinux}", f"--perfdata={recording}",
              "--format=text", "-o", folder / "peer", cwd=folder, timeout=PATIENCE)
    ours, peer = (profiles.load(folder / name) for name in ("ours", "peer"))
    for table in ours:
        common = (ours[table] & peer[table]).total()
        print(f"{table:8} ours hold {common / peer[table].total():.2%} of llvm-profgen's, "
              f"which hold {common / ours[table].total():.2%} of ours")

    found = {item["name"]: item["count"] for item in json.loads(
        (folder / "report").read_text())["findings"]}
    total = json.loads((folder / "report").read_text())["ranges"]["total"]
    rejected = sum(found.get(name, 0) for name in ("unfit-range", "gap", "interrupted-range"))
    print(f"ranges   {rejected:,} of {total:,} rejected ({rejected / total:.4%})")


def module_base(recording, module):
    for item in stream.parse(recording.read_bytes()).records:
        if stream.type_of(item) in (stream.Type.MMAP, stream.Type.MMAP2) and \
                f"/{module.name}".encode() in item:
            return int.from_bytes(item[16:24], "little")


def module_figures(recording, module, folder):
    """Counts calls and the sources of branches in .text apart from perf-fdo."""
    tools.perf_fdo("convert", "-i", recording, "-x", module, "--llvm-text", folder / "module")
    ours = profiles.load(folder / "module")
    base = module_base(recording, module)
    symbols = re.findall(r"^(\w+) .* F \.text\t(\w+) (\S+)$",
                         tools.run("objdump", "-t", module).stdout, re.MULTILINE)
    entries = {int(start, 16): name for start, _, name in symbols
               if "." not in name and not name.startswith("__pfx")}
    end = max(int(start, 16) + int(size, 16) for start, size, _ in symbols)

    calls, sources = Counter(), Counter()
    for stack in stream.stacks_in(recording.read_bytes()):
        calls.update(entries[entry[1] - base] for entry in stack if entry[1] - base in entries)
        sources.update(entry[0] - base for entry in stack[:-1] if 0 <= entry[0] - base < end)
    heads = Counter({name: ours["heads"][name,] for name in calls})
    print(f"module   head counts agree {profiles.overlap(calls, heads):.2%}")

    frames = tools.run(tools.LLVM_BIN / "llvm-symbolizer", f"--obj={module}", "--no-demangle",
                       "--output-style=JSON", input="\n".join(map(hex, sources))).stdout
    lines = Counter()
    for key, count in ours["body"].items():
        lines[key[::2] + (key[-1].split(".")[0],)] += count
    covered = placed = 0
    for count, text in zip(sources.values(), frames.splitlines()):
        stack = json.loads(text)["Symbol"]
        # All sections of a module start at 0, and the symbolizer may look in the wrong one.
        if not stack[0]["StartLine"]:
            continue
        placed += count
        offset = (stack[0]["Line"] - stack[0]["StartLine"]) & 0xffff
        key = (*(frame["FunctionName"].split(".")[0] for frame in reversed(stack)), str(offset))
        covered += min(count, lines[key])
    print(f"module   lines hold {covered / placed:.2%} of the branches taken from them; "
          f"llvm-symbolizer places {placed / sources.total():.2%}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    paths = [Path(arg).resolve() for arg in sys.argv[1:]]
    with tempfile.TemporaryDirectory(prefix="fdo-test-") as scratch:
        vmlinux_figures(paths[0], paths[1], Path(scratch))
        module_figures(paths[0], paths[2], Path(scratch))
