# SPDX-License-Identifier: GPL-2.0-only
"""The emulator under qemu-system, judged by perf and by what any true stack must satisfy.

KERNEL_IMAGE names a bzImage with KASLR. KERNEL_MODULES may list modules for load.c, in order.
"""

import os
import re
import tempfile
import unittest
from bisect import bisect_left
from collections import defaultdict, namedtuple
from pathlib import Path

from lib import tools
from lib.tools import run

EMULATOR = tools.TOP / "scripts" / "perf-fdo-emulate-kernel"
QEMU = "qemu-system-x86_64"
IMAGE = os.environ.get("KERNEL_IMAGE")
MODULES = [Path(path).resolve() for path in os.environ.get("KERNEL_MODULES", "").split()]
LINK_ADDRESS = 0xffffffff81000000
DEPTH, PERIOD = 32, 31

Entry = namedtuple("Entry", "source target type")
Map = namedtuple("Map", "start size offset name")


def in_kernel(address):
    return address >> 63 == 1


def boot(*args, **options):
    return run(EMULATOR, *(f"--module={path}" for path in MODULES), *args, timeout=600, **options)


def perf(data, *args):
    return run("perf", *args, "-i", data, env={**os.environ, "HOME": str(data.parent)}).stdout


def read_stacks(data):
    """Oldest entry first."""
    def parse(word):
        fields = word.split("/")
        return Entry(int(fields[0], 16), int(fields[1], 16), fields[6])

    return [[parse(word) for word in reversed(re.findall(r"0x\w+/\S+", line))]
            for line in perf(data, "script", "-F", "brstack").splitlines()]


def read_maps(data):
    text = perf(data, "script", "-F", "tid", "--show-mmap-events")
    rows = re.findall(r"MMAP -1/0: \[(\w+)\((\w+)\) @ (\w+)\]: x (.*)", text)
    return [Map(*(int(number, 16) for number in row[:3]), row[3]) for row in rows]


class UsageTest(tools.TestCase):
    def test_bad_usage(self):
        for args in [], ["image"], ["-o"], ["--bogus", "image", "load"]:
            with self.subTest(args):
                self.assertIn("--help", run(EMULATOR, *args, status=2).stderr)

    def test_missing_files(self):
        absent = self.tmp / "absent"
        for args, status in (([absent, EMULATOR], 1), ([EMULATOR, absent], 127),
                             (["-m", absent, EMULATOR, EMULATOR], 1)):
            with self.subTest(args):
                self.assertIn(str(absent), run(EMULATOR, *args, status=status).stderr)


class KernelTest(tools.TestCase):
    @classmethod
    def setUpClass(cls):
        if not IMAGE:
            raise unittest.SkipTest("KERNEL_IMAGE does not name a bzImage")
        tools.require("cc", "cpio", "objdump", "perf", QEMU)
        folder = tempfile.TemporaryDirectory(prefix="emulator-")
        cls.addClassCleanup(folder.cleanup)
        cls.load, cls.data, cls.stats = (Path(folder.name).resolve() / name
                                         for name in ("load", "perf.data", "stats"))
        run("cc", "-O2", "-static", tools.TOP / "tests" / "kernel" / "load.c", "-o", cls.load)
        cls.output = boot("-o", cls.data, "--stats", cls.stats, "--cpu=sapphirerapids",
                          f"-c{PERIOD}", IMAGE, cls.load, 10).stdout
        cls.stacks = read_stacks(cls.data)
        cls.entries = {entry for stack in cls.stacks for entry in stack}
        cls.pairs = {pair for stack in cls.stacks for pair in zip(stack, stack[1:])}

    def test_load_ran_and_was_counted(self):
        self.assertIn("fork\n", self.output)
        counts = dict(map(str.split, self.stats.read_text().splitlines()))
        self.assertEqual(len(self.stacks), int(counts["samples"]))
        self.assertEqual(len(self.stacks), int(counts["taken-branches"]) // PERIOD)
        self.assertEqual({len(stack) for stack in self.stacks[1:]}, {DEPTH})

    def test_counts_repeat_with_faults_and_in_a_pipe(self):
        data, stats = self.tmp / "pipe.data", self.tmp / "stats"
        data.write_bytes(boot("-o-", "--stats", stats, "--quirk=unextended", f"-c{PERIOD}",
                              "--cpu=sapphirerapids", IMAGE, self.load, 10, text=False).stdout)
        self.assertEqual(stats.read_text(), self.stats.read_text())
        self.assertTrue(read_stacks(data) == [
            [entry._replace(source=entry.source % 2**48) for entry in stack]
            for stack in self.stacks])

    def test_maps_and_build_ids(self):
        kernel, *modules = maps = read_maps(self.data)
        self.assertEqual((kernel.name, kernel.offset), ("[kernel.kallsyms]_text", kernel.start))
        self.assertNotEqual(kernel.start, LINK_ADDRESS)
        self.assertEqual([(m.name, m.offset) for m in modules], [(str(m), 0) for m in MODULES])
        self.assertLessEqual({"[kernel.kallsyms]", *map(str, MODULES)},
                             set(perf(self.data, "buildid-list").split()))
        # A kernel may also run thunks that it has generated.
        targets = [entry.target for stack in self.stacks for entry in stack]
        mapped = sum(any(0 <= target - m.start < m.size for m in maps) for target in targets)
        self.assertGreater(mapped, 0.95 * len(targets))

    def test_filter_tests_the_target(self):
        self.assertTrue(all(in_kernel(entry.target) for entry in self.entries))
        from_user = defaultdict(set)
        for entry in self.entries:
            if not in_kernel(entry.source):
                from_user[entry.type].add(entry.source)
        self.assertEqual(set(from_user), {"SYSCALL", "IRQ"})
        listing = run("objdump", "-d", self.load).stdout
        for kind, mnemonic in ("SYSCALL", "syscall"), ("IRQ", ""):
            found = re.findall(rf"^ +(\w+):\t.*\t{mnemonic}", listing, re.MULTILINE)
            # The guest's init and the vDSO may add a few.
            strangers = from_user[kind] - {int(address, 16) for address in found}
            self.assertLess(len(strangers), len(from_user[kind]) / 5, kind)

    def test_interrupts_return_to_their_source(self):
        sources = {e.source for e in self.entries if e.type == "IRQ" and in_kernel(e.source)}
        returns = {e.target for e in self.entries if e.type == "ERET"}
        self.assertTrue(sources & returns)

    def test_direct_branches_have_one_target(self):
        direct = [e.source for e in self.entries if e.type in ("COND", "UNCOND", "CALL")]
        self.assertGreater(len(direct), 1000)
        self.assertEqual(len(direct), len(set(direct)))

    def test_no_range_passes_a_branch_that_is_always_taken(self):
        """The kernel turns some jumps into no-ops after their first use."""
        stops = sorted({e.source for e in self.entries if e.type not in ("COND", "IRQ")})
        stops.append(2**64)
        last_jump = {entry.source: when for when, stack in enumerate(self.stacks)
                     for entry in stack if entry.type == "UNCOND"}
        wrong = set()
        for when, stack in enumerate(self.stacks):
            for older, newer in zip(stack, stack[1:]):
                at = bisect_left(stops, older.target)
                while last_jump.get(stops[at], when) < when and stops[at] < newer.source:
                    at += 1
                if in_kernel(newer.source) and not older.target <= newer.source <= stops[at]:
                    wrong.add((older, newer))
        self.assertEqual(wrong, set())

    def test_failures(self):
        for args, status, message in ((["/bin/sh"], 126, "-static"),
                                      (["--quirk=half", self.load], 2, "only for programs"),
                                      (["-m", self.load, self.load], 125, "cannot load")):
            with self.subTest(args):
                result = boot("--stats", self.tmp / "stats", *args[:-1], IMAGE, args[-1],
                              status=status)
                self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
