# SPDX-License-Identifier: GPL-2.0-only
"""FreeBSD's hwpmc logs as an input. They are made from the published layout, not by FreeBSD."""

import struct
from collections import Counter

from lib import filtering, hwpmc, tiny, tools
from lib.hwpmc import Log, lbr
from lib.tiny import BASE, KERNEL, OTHER_BASE, PID, laps

LOADER_BASE = 0x800200000
LOADER = "/libexec/ld-elf.so.1"


class Hwpmc(filtering.WithPerf):
    def setUp(self):
        super().setUp()
        self.library = tiny.library()
        self.loader = tiny.build("-DSHIFT=19", "-shared", name="ld-elf.so.1")
        self.fixed = tiny.build("-no-pie", f"-Wl,--dynamic-linker={LOADER},--no-as-needed",
                                str(self.library.path), name="fixed")
        self.root = self.tmp / "root"
        self.fixed.copy(self.root / "usr/local/bin/fixed")
        self.library.copy(self.root / "lib/libtiny.so")
        self.loader.copy(self.root / LOADER[1:])

    def run_laps(self, log, program, base, count, pid=PID, **options):
        for _ in range(count):
            log.sample(pid, [base + program.labels[label] for label in ("odd", "back")],
                       lbr(program.stack(base=base)), **options)

    def map_in(self, log, program, base, path=None, **options):
        for _, address, _ in program.code_segments():
            log.map_in(PID, base + (address & -4096), path or program.path, **options)

    def attached(self, abi=10, count=3):
        log = Log(abi)
        self.map_in(log, self.tiny, BASE)
        self.run_laps(log, self.tiny, BASE, count)
        return log

    def whole_run(self, abi):
        log = Log(abi)
        log.map_in(-1, KERNEL, "/boot/kernel/kernel")
        log.exec(PID, "/usr/local/bin/fixed", LOADER_BASE + self.loader.labels["_start"],
                 LOADER_BASE)
        self.run_laps(log, self.loader, LOADER_BASE, 2)
        self.map_in(log, self.library, OTHER_BASE, "/lib/libtiny.so")
        self.run_laps(log, self.fixed, 0, 3)
        log.fork(PID, 200)
        log.map_out(PID, OTHER_BASE, OTHER_BASE + 0x10000)
        self.run_laps(log, self.library, OTHER_BASE, 1)
        self.run_laps(log, self.library, OTHER_BASE, 5, pid=200)
        log.exit(200)
        self.run_laps(log, self.fixed, 0, 1, pid=200)
        log.sample(PID, [KERNEL + 16, self.fixed.labels["odd"]])
        return log

    def test_both_abis_give_the_same_profiles(self):
        logs = (self.whole_run(9), self.whole_run(10), self.whole_run(10).with_prefix())
        for program, count in ((self.fixed, 4), (self.loader, 2), (self.library, 5)):
            for layout in tiny.LAYOUTS:
                profiles = set()
                for data in logs:
                    self.convert(data, "--symfs", self.root, "--llvm", self.out / "llvm",
                                 binary=program.path, layout=layout)
                    self.assertEqual(program.traces(self.profile), laps(count))
                    profiles.add((self.out / "llvm").read_bytes())
                self.assertEqual(len(profiles), 1)

    def test_callchains(self):
        for abi in (9, 10):
            folded = self.feed("convert", self.whole_run(abi), "--symfs", self.root,
                               "--folded", "-")
            self.assertEqual(sorted(folded.stdout.decode().splitlines()),
                             ["fixed;[unknown];[unknown] 1", "fixed;_start;work 11",
                              "fixed;work;[kernel] 1"])

    def check_perf_reads(self, perf):
        log = Log()
        self.map_in(log, self.tiny, BASE)
        for label in ("work", "work", "work", "_start"):
            log.sample(PID, [BASE + self.tiny.labels[label]])
        for to in ("pipe", "file"):
            report = self.perf_reads(self.filter(log, to=to), "report", "--stdio", "--no-children",
                                     perf=perf).stdout.decode()
            self.assertRegex(report, r"(?s)hwpmc-0xc4.*75.00% .* tiny +\[.\] work.*25.00%.* _start")
            report = self.perf_reads(self.filter(self.whole_run(9), "--symfs", self.root, to=to),
                                     "report", "-b", "--stdio", "--symfs", self.root, perf=perf)
            self.assertRegex(report.stdout.decode(), r"libtiny.so +\[.\] calls +\[.\] work")

    def test_perf_reads_the_stream(self):
        self.check_perf_reads("perf")

    def test_a_new_perf_reads_the_stream(self):
        self.check_perf_reads(tools.new_perf())

    def test_a_pie(self):
        static = tiny.build("-static-pie", "-Wl,--no-dynamic-linker")
        for abi, program in ((10, self.tiny), (10, static), (9, static), (9, self.tiny)):
            log = Log(abi)
            log.exec(PID, program.path, BASE + program.labels["_start"], LOADER_BASE, BASE)
            self.run_laps(log, program, BASE, 3)
            if (abi, program) != (9, self.tiny):
                self.assert_traces(log, laps(3), program)
        self.assertIn("does not say where the PIE", self.convert(log, status=3).stderr)

    def test_several_code_segments(self):
        program = tiny.build("-DFAR", "-Wl,--section-start=.far=0x200000")
        self.assertEqual(len(program.code_segments()), 2)
        log = Log()
        self.map_in(log, program, BASE)
        self.run_laps(log, program, BASE, 2)
        self.assert_traces(log, laps(2), program)

    def test_a_mapping_that_is_stored_after_its_samples(self):
        log = Log()
        self.run_laps(log, self.tiny, BASE, 1, time=4000)
        self.run_laps(log, self.tiny, BASE, 1, time=9000)
        self.map_in(log, self.tiny, BASE, time=5000)
        self.assert_traces(log, laps(1))
        log.records[3:4] *= 200_000
        self.assert_traces(log, laps(200_000), layouts=("file",))

    def test_the_flags_of_entries(self):
        log = self.attached(count=0)
        entries = [(*entry, hwpmc.MISPREDICTED, hwpmc.VALID) for entry in self.tiny.stack()]
        entries.insert(1, (*self.tiny.stack()[2], 0, hwpmc.SPECULATIVE))
        log.sample(PID, [], lbr(entries))
        self.assert_finding(self.assert_traces(log, laps(1)), "wrong-path", 1)
        log.sample(PID, [], lbr([(KERNEL + 1, KERNEL + 9)]))
        text = b" ".join(self.script(self.filter(log, "--no-repair"), "brstack")).decode()
        self.assertEqual(text.count("/M/"), 4)
        self.assertIn(f"{KERNEL + 1:#x}/{KERNEL + 9:#x}/P/", text)
        self.assertIn("Zen 4", self.feed("check", log, status=None).stdout.decode())

    def test_ibs(self):
        log = self.attached(count=0)
        work, lap = (BASE + self.tiny.labels[label] for label in ("work", "lap"))
        log.sample(PID, [], (hwpmc.IBS_FETCH, [1, 2, work, 4]))
        log.sample(PID, [], (hwpmc.IBS_OP, [1, work]))
        log.sample(PID, [lap], (9, [1, 2, 3]), (hwpmc.IBS_OP, [1, work, 1 << 38]))
        lines = self.script(self.filter(log), "cpu", "-G")
        self.assertEqual(Counter(line.split()[-1] for line in lines), {b"work": 2, b"lap": 1})

    def test_counters_of_one_event_are_one(self):
        log = self.attached()
        for counter, event in ((7, 0xc4), (8, 0x76)):
            log.allocate(counter, event)
            self.run_laps(log, self.tiny, BASE, counter, counter=counter)
        self.convert(log, "-e", "hwpmc-0xc4")
        self.assertEqual(self.tiny.traces(self.profile), laps(10))

    def test_a_file_that_is_elsewhere(self):
        log = Log()
        self.map_in(log, self.tiny, BASE, "/gone/tiny")
        self.map_in(log, self.library, OTHER_BASE, "/gone/libc.so.7")
        self.run_laps(log, self.tiny, BASE, 3)
        messages = self.assert_traces(log, laps(3))
        self.assert_finding(messages, "matched-by-name", 1)
        self.assertRegex(messages, "libc.so.7.*--symfs")

    def test_other_abis(self):
        log = self.attached(11)
        log.add(99, bytes(12))
        self.run_laps(log, self.tiny, BASE, 1)
        messages = self.assert_traces(log, laps(4))
        self.assertRegex(messages, r"hwpmc ABI 11\.3, hwpmc record type 99.*\[newer-format\]")
        self.assert_no_warning(messages)
        old = struct.pack("<HBB8xII", 20, 3, 0xee, 3 << 24, 0)
        self.assertIn("older than ABI 9", self.convert(old, status=1).stderr)

    def test_damage_and_loss(self):
        log = self.attached()
        log.add(2)
        log.add(99)
        log.add(14, bytes(4))
        messages = self.assert_traces(log.encode()[:-3], laps(3))
        for name, count in (("lost-records", 1), ("import-skipped", 2), ("cut-short", 1)):
            self.assert_finding(messages, name, count)
        good = b"".join(log.records)
        self.assertIn(f"damaged at offset {len(good)}",
                      self.convert(good + bytes(32), status=1).stderr)
