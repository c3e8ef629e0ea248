# SPDX-License-Identifier: GPL-2.0-only
"""--compat gives streams that the older readers themselves accept."""

import re
from itertools import product

from lib import builds, packing, stream, tools
from lib.filtering import WithPerf
from lib.stream import USUAL, Branch, Event, Read, Sample, Stream, record, words
from lib.tiny import LAYOUTS, PID, laps

EVERY_FIELD = Sample(sum(Sample)) & ~Sample.WEIGHT


class Perf61(WithPerf):
    def new_recording(self):
        recording = self.tiny.recording(5, Event(
            USUAL | Sample.WEIGHT_STRUCT, size=144, flags=1 << 44,
            branches=Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS))
        recording.name_events("cycles:u")
        recording.features[33] = words(62)
        recording.add(record(84, bytes(64)))
        return recording

    def test_perf_reads_what_it_would_refuse(self):
        expected = self.script(self.tiny.recording(5).file())
        packed = packing.compressed(self.new_recording())
        for layout, to, flags in product(LAYOUTS, LAYOUTS, ((), ("-z",))):
            with self.subTest(layout=layout, to=to, flags=flags):
                data = self.filter(packed, "--compat=6.1", *flags, layout=layout, to=to)
                self.assertEqual(self.script(data), expected)
                report = self.perf_reads(data, "report", "--stdio")
                self.assertIn(b"cycles:u", report.stdout)
                self.assertNotIn(b"nknown", report.stderr)

    def test_what_was_dropped_is_listed(self):
        messages = self.feed("filter", self.new_recording(), "--compat=6.1").stderr
        line, = (line for line in messages.splitlines() if "compat-dropped" in line)
        for part in "128 to 143", "attr flag 44", "branch counters", "feature 33", "type 84":
            self.assertIn(part, line)

    def test_stream_that_it_knows_is_unchanged(self):
        recording = self.tiny.recording(event=Event(EVERY_FIELD, Read(sum(Read))))
        result = self.feed("filter", recording, "--compat=6.1", layout="pipe")
        self.assertEqual(result.stdout, recording.pipe())
        self.assertNotIn("dropped", result.stderr)

    def test_unknown_reader_is_refused_with_the_choices(self):
        result = self.feed("filter", Stream(), "--compat=5.4", status=2)
        self.assertIn("6.1, autofdo", result.stderr)


class AutoFDO(WithPerf):
    def setUp(self):
        super().setUp()
        tools.require("create_gcov", "dump_gcov")
        self.build = builds.build("c_gcc_o3_dwarf4_nopie")
        self.plain = self.build.recording.read_bytes()

    def gcov(self, data):
        """What create_gcov makes of a recording, and what it says."""
        path = self.out / "gcov"
        path.unlink(missing_ok=True)
        said = tools.run("create_gcov", f"--binary={self.build.binary}", "-gcov_version=1",
                         f"--profile={self.save(data, 'for-gcov')}", f"--gcov={path}", status=None)
        if not path.exists():
            return "", said.stderr
        return tools.run("dump_gcov", "-gcov_version=1", path).stdout, said.stderr

    def test_create_gcov_reads_a_compressed_recording(self):
        expected, _ = self.gcov(self.plain)
        hottest = max(re.findall(r"^(\w+):(\d+):", self.build.ours.llvm_text.read_text(), re.M),
                      key=lambda function: int(function[1]))[0]
        self.assertIn(f"{hottest} total:", expected)
        packed = self.filter(self.plain, "-z", to="file")
        self.assertEqual(self.gcov(packed)[0], "")
        for to in LAYOUTS:
            self.assertEqual(self.gcov(self.filter(packed, "--compat=autofdo", to=to)),
                             (expected, ""))

    def test_unmapped_addresses_and_odd_mappings_do_not_cost_the_profile(self):
        expected, _ = self.gcov(self.plain)
        piped = self.filter(self.plain)
        event = Event(int.from_bytes(stream.parse(piped).events[0][0][24:32], "little"), ids=())
        more = Stream(event)
        more.mmap(7, 0x10000, 0, 0, "/empty")
        more.mmap(7, 0x20080, 0x123, 0x80, "/jitted.so")
        more.sample(7, [(0xffffffff81000000, 0x7e0000000000)], copies=5000)
        self.assertEqual(self.gcov(piped + more.data())[0], "")
        data = self.filter(piped + more.data(), "--compat=autofdo", to="file")
        self.assertEqual(self.gcov(data), (expected, ""))

    def test_fields_that_it_does_not_know_are_cut_out(self):
        event = Event(EVERY_FIELD, Read.GROUP | Read.ID | Read.LOST, size=144,
                      branches=Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS)
        recording = Stream(event)
        recording.kernel_map(0xffffffff81000000, 0x1234567, 0xffffffff81000000)
        recording.records += self.tiny.recording(event=event).records
        recording.sample(PID)
        for to in LAYOUTS:
            data = self.filter(recording, "--compat=autofdo", to=to)
            self.assertEqual(self.gcov(data)[1], "")
            self.assert_traces(data, laps(3), layouts=["file"])
