# SPDX-License-Identifier: GPL-2.0-only
"""Measure perf-fdo beside llvm-profgen and perf2bolt, and print the figures as Markdown.

Programs, recordings and profiles stay in $PERF_FDO_BUILD/bench; delete it to record afresh.
"""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import measure  # noqa: E402
from lib import profiles, tools  # noqa: E402
from workloads import DEPTH, FOLDER, SAMPLES, WORKLOADS, Workload, need, progress  # noqa: E402

# How many times longer the input is that shows whether memory grows.
LONGER = 4


def output(workload: Workload, suffix: str) -> Path:
    return FOLDER / f"{workload.name}.{suffix}"


def perf_fdo(workload: Workload, command: str, *options: object) -> measure.Command:
    """A command that writes both profiles."""
    return [tools.PERF_FDO, command, *options, "-x", workload.binary,
            "--llvm", output(workload, f"{command}.afdo"),
            "--bolt", output(workload, f"{command}.fdata")]


def measure_all(workload: Workload, runs: int) -> dict[str, measure.Cost]:
    """The commands take turns, so that a busy spell of the machine hits them all."""
    recording = workload.recording()
    source = ["cat", workload.recording(pipe_mode=True)]
    commands: dict[str, tuple[measure.Command, measure.Command]] = {
        "reading the file (`cat`)": (["cat", recording], ()),
        "`perf-fdo convert`, both profiles": (perf_fdo(workload, "convert", "-i", recording), ()),
        "`cat` between two pipes": (["cat"], source),
        "`perf-fdo filter` between two pipes, both profiles":
            (perf_fdo(workload, "filter"), source),
        "llvm-profgen": ([tools.LLVM_PROFGEN, "--binary", workload.binary, "--perfdata", recording,
                          "--output", output(workload, "peer.afdo")], ()),
        "perf2bolt": ([tools.PERF2BOLT, workload.binary, "-p", recording,
                       "-o", output(workload, "peer.fdata")], ()),
    }
    measure.once([*source, recording, workload.binary])
    costs: dict[str, list[measure.Cost]] = {name: [] for name in commands}
    for run in range(runs):
        progress(f"{workload.name}: run {run + 1} of {runs}")
        for name, command in commands.items():
            costs[name].append(measure.once(*command))
    return {name: measure.summarise(found) for name, found in costs.items()}


def measure_longer(workload: Workload) -> measure.Cost:
    """The emulator feeds the filter directly, so only the memory figure means anything."""
    progress(f"{workload.name}: a {LONGER} times longer input")
    return measure.once(perf_fdo(workload, "filter"), workload.recorder("-", LONGER))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_table(costs: dict[str, measure.Cost], longer: measure.Cost) -> None:
    peers = costs["llvm-profgen"], costs["perf2bolt"]

    def memory(cost: measure.Cost) -> list[str]:
        return [f"{cost.megabytes:.0f} MB",
                *(f"{cost.megabytes / peer.megabytes:.1%}" for peer in peers)]

    print_row("Command", "Time", "Speed vs llvm-profgen", "vs perf2bolt",
              "Memory", "of llvm-profgen's", "of perf2bolt's")
    print_row("---", *["---:"] * 6)
    for name, cost in costs.items():
        speeds = (f"{peer.seconds / cost.seconds:.1f}x" for peer in peers)
        print_row(name, f"{cost.seconds:.3f} s", *speeds, *memory(cost))
    print_row(f"`perf-fdo filter`, {LONGER} times the samples", "", "", "", *memory(longer))


def as_text(extbinary: Path) -> Path:
    text = extbinary.with_suffix(".txt")
    tools.run(tools.LLVM_PROFDATA, "merge", "--sample", "--text", extbinary, "-o", text)
    return text


def print_agreement(workload: Workload) -> None:
    llvm = [as_text(output(workload, f"{maker}.afdo")) for maker in ("convert", "peer")]
    bolt = [output(workload, f"{maker}.fdata") for maker in ("convert", "peer")]
    for peer, paths in ("llvm-profgen", llvm), ("perf2bolt", bolt):
        print(f"- Agreement with {peer}: {profiles.summary(*map(profiles.load, paths))}")


def benchmark(workload: Workload, runs: int) -> None:
    costs = measure_all(workload, runs)
    longer = measure_longer(workload)
    print(f"\n### {workload.description}\n")
    print(f"{SAMPLES:,} emulated samples of depth {DEPTH}, "
          f"{workload.recording().stat().st_size / 1e6:.0f} MB; "
          f"the binary has {workload.binary.stat().st_size / 1e6:.0f} MB.\n")
    print_table(costs, longer)
    print()
    print_agreement(workload)
    sys.stdout.flush()


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else "unknown"


def print_machine(runs: int) -> None:
    cpu = find(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    llvm = find(r"version (\S+)", tools.run(tools.LLVM_PROFGEN, "--version").stdout)
    perf = find(r"version (\S+)", tools.run("perf", "--version").stdout)
    print(f"{cpu}, {len(os.sched_getaffinity(0))} CPUs, {memory / 2**30:.0f} GiB, "
          f"load {os.getloadavg()[0]:.1f} at the start; "
          f"{platform.freedesktop_os_release()['PRETTY_NAME']}, LLVM {llvm}, perf {perf}.")
    print(f"Wall time from the page cache: the median of {runs} runs, taken in turns.")
    print("Memory is the maximum resident size.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS, help="measure this workload alone")
    parser.add_argument("--runs", type=int, default=5, help="of each command (default 5)")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not tools.PERF_FDO.exists():
        sys.exit(f"bench: {tools.PERF_FDO} is missing: run 'make'")
    need(Path(measure.GNU_TIME), "time")
    need(tools.LLVM_PROFGEN, "llvm-22")
    need(tools.PERF2BOLT, "bolt-22")
    FOLDER.mkdir(parents=True, exist_ok=True)
    print_machine(args.runs)
    for name in [args.only] if args.only else WORKLOADS:
        benchmark(WORKLOADS[name](), args.runs)


if __name__ == "__main__":
    main()
