# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's programs, and their recordings, which are made once and then reused."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lib import tools

FOLDER = tools.BUILD / "bench"
SAMPLES = 400_000
DEPTH = 32

PYTHON = Path("/usr/bin/python3.11d")
GOOGLETEST = Path("/usr/src/googletest")
GOOGLETEST_SOURCES = (
    "googlemock/test/gmock-matchers-comparisons_test.cc",
    "googlemock/test/gmock-actions_test.cc",
    "googletest/src/gtest-all.cc",
    "googlemock/src/gmock-all.cc",
    "googlemock/src/gmock_main.cc",
)


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def need(path: Path, package: str) -> Path:
    if not path.exists():
        sys.exit(f"bench: {path} is missing: install {package}")
    return path


@dataclass(frozen=True)
class Workload:
    """A command that takes a little more than SAMPLES * period branches."""

    name: str
    description: str
    binary: Path
    arguments: tuple[object, ...]
    period: int

    def recorder(self, output: object, density: int = 1) -> list[object]:
        """The command that records `density` times SAMPLES samples of the same work."""
        return ["env", "PYTHONHASHSEED=0", tools.EMULATOR, "-o", output, "--depth", DEPTH,
                "--period", self.period // density, "--max-samples", SAMPLES * density,
                "--", self.binary, *self.arguments]

    def recording(self, pipe_mode: bool = False) -> Path:
        path = FOLDER / f"{self.name}.{'stream' if pipe_mode else 'data'}"
        # A package upgrade keeps the binary's old mtime, but changes its ctime.
        if path.exists() and path.stat().st_mtime > self.binary.stat().st_ctime:
            return path
        progress(f"recording {path}")
        partial = path.with_suffix(".partial")
        if pipe_mode:
            with partial.open("wb") as stream:
                tools.run(*self.recorder("-"), stdout=stream, timeout=1800)
        else:
            tools.run(*self.recorder(partial), timeout=1800)
        if partial.stat().st_size < SAMPLES * DEPTH * 24:
            sys.exit(f"bench: {self.name} ended before {SAMPLES} samples were taken")
        return partial.rename(path)


def python() -> Workload:
    script = Path(__file__).with_name("python_workload.py")
    return Workload("python", "CPython 3.11, Debian's debug build (C, gcc -Og)",
                    need(PYTHON, "python3.11-dbg"), ("-S", "-B", script, 22), 1009)


def _compile_googletest(source: str) -> Path:
    output = FOLDER / Path(source).with_suffix(".o").name
    includes = [f"-I{GOOGLETEST}/{part}/{folder}"
                for part in ("googletest", "googlemock") for folder in (".", "include")]
    tools.run(tools.CLANGXX, "-std=c++14", "-O2", "-g", "-fdebug-info-for-profiling", "-w",
              *includes, "-c", GOOGLETEST / source, "-o", output, timeout=1800)
    return output


def _build_googletest(binary: Path) -> None:
    need(GOOGLETEST, "googletest")
    progress(f"building {binary}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = list(pool.map(_compile_googletest, GOOGLETEST_SOURCES))
    tools.run(tools.CLANGXX, *objects, "-pthread", "-Wl,--emit-relocs", "-o", binary)
    for path in objects:
        path.unlink()


def gmock() -> Workload:
    binary = FOLDER / "gmock-tests"
    if not binary.exists():
        _build_googletest(binary)
    # Death tests fork for every assertion, and the other test passes only the first time.
    arguments = ("--gtest_filter=-*DeathTest*:*.GetWorksForMoveOnlyIfSet", "--gtest_brief=1",
                 "--gtest_repeat=170")
    return Workload("gmock", "GoogleMock's own tests (C++, clang -O2)", binary, arguments, 211)


WORKLOADS: dict[str, Callable[[], Workload]] = {"python": python, "gmock": gmock}
