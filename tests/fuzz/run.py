# SPDX-License-Identifier: GPL-2.0-only
"""Run each fuzz target for a while, on a corpus that grows in the build folder from run to run."""

import argparse
import os
import re
import resource
import shutil
import sys

from lib import tools

from .fixtures import Fixtures
from .seeds import SEEDS

BUILD = tools.BUILD / "fuzz"

# An input of a few kilobytes that needs more than this has found something.
BOUNDS = ("-max_len=16384", "-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=1024")


def program(target):
    return BUILD / "tests" / "fuzz" / target


def sow(folder, target, fixtures):
    folder.mkdir(parents=True, exist_ok=True)
    for index, data in enumerate(dict.fromkeys(SEEDS[target](fixtures))):
        (folder / f"seed-{index:03}").write_bytes(data)


def fuzz(target, corpus, fixtures, *options, timeout=None):
    """Returns the CompletedProcess. An input that finds something is kept beside the corpus."""
    return tools.run(program(target), corpus, *BOUNDS, f"-artifact_prefix={corpus}-", *options,
                     env={**os.environ, "FUZZ_FIXTURES": str(fixtures.folder)}, status=None,
                     timeout=timeout)


def figures(result):
    """The runs, and the edges that they have covered."""
    return tuple(map(int, re.findall(r"(?m)^#(\d+)\s.* cov: (\d+)", result.stderr)[-1]))


def report(result):
    """Of a finding."""
    return re.sub(r"(?m)^(#\d+\s|\w*COVERED_|  UNCOVERED_).*\n", "", result.stderr)


def cpu_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=int, required=True, help="seconds for each target")
    parser.add_argument("--only", default="", help="run the targets whose name holds this")
    args = parser.parse_args()
    targets = [target for target in SEEDS if args.only in target]
    if not targets:
        sys.exit(f"no such target; choose from {', '.join(SEEDS)}")
    if not program(targets[0]).exists():
        sys.exit("fuzzing needs clang 22 and its runtime, libclang-rt-22-dev")

    shutil.rmtree(BUILD / "fixtures", ignore_errors=True)
    (BUILD / "fixtures").mkdir()
    fixtures, failed = Fixtures(BUILD / "fixtures"), False
    for target in targets:
        corpus = BUILD / "corpus" / target
        sow(corpus, target, fixtures)
        start = cpu_time()
        result = fuzz(target, corpus, fixtures, f"-max_total_time={args.time}")
        if result.returncode:
            failed = True
            print(report(result))
        else:
            print("{}: {:,} runs cover {:,} edges, in {:.0f} s of CPU".format(
                target, *figures(result), cpu_time() - start), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
