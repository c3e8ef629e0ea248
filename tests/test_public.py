# SPDX-License-Identifier: GPL-2.0-only
"""Recordings from real machines, made by perf 3.2 to 6.x and by simpleperf."""

import re
import shutil
import unittest
from itertools import product

from lib import stream, tools
from lib.filtering import WithPerf
from lib.stream import Type
from lib.tiny import LAYOUTS

RECORDINGS = tools.TOP.parent / "shared" / "recordings"


@unittest.skipUnless(RECORDINGS.is_dir(), "the public recordings are absent")
class PublicRecordings(WithPerf):
    def each(self, compressed=True):
        paths = sorted(RECORDINGS.glob("*/*data*"))
        self.assertTrue(paths)
        return [(path.name, path.read_bytes()) for path in paths
                if compressed or "compressed" not in path.name]

    def samples(self, data, *args, **options):
        return self.script(data, "tid", "-G", *args, **options)

    def samples_for_6_1(self, data, to):
        return self.samples(self.filter(data, "--compat=6.1", to=to))

    def test_records_pass_unchanged_without_repairs(self):
        def body(data):
            return [item for item in stream.parse(data).records
                    if stream.type_of(item) not in (Type.BUILD_ID, Type.TRACING_DATA)]

        for (name, data), to in product(self.each(compressed=False), LAYOUTS):
            with self.subTest(name, to=to):
                self.assert_same(body(self.filter(data, "--no-repair", to=to)), body(data))

    def test_perf_reads_the_same_samples_after_the_filter(self):
        for name, data in self.each(compressed=False):
            # perf 6.1 takes a longer attr from a pipe, but never from a file.
            is_too_new = len(stream.parse(data).events[0][0]) > 128
            expected = self.samples(self.filter(data) if is_too_new else data)
            for to in LAYOUTS:
                with self.subTest(name, to=to):
                    self.assert_same(self.samples_for_6_1(data, to=to), expected)
                    if not is_too_new:
                        self.assert_same(self.samples(self.filter(data, to=to)), expected)

    def test_samples_are_counted_or_the_cause_is_named(self):
        for name, data in self.each():
            with self.subTest(name):
                shown = self.samples(self.filter(data, "--compat=6.1", "-z", to="file"),
                                     "--no-itrace")
                messages = self.convert(data, status=3).stderr
                self.assertIn(f"read {len(shown):,} samples", messages)
                if "compressed" not in name:
                    self.assertEqual(len(shown), len(stream.samples_in(data)))
                self.assertRegex(messages, "tiny has no samples|no branch stacks")
                self.assertNotIn("newer-format", messages)
                self.assert_outputs()

    def test_perf_6_1_shows_as_many_samples_as_a_new_perf_in_the_original(self):
        perf = tools.new_perf()
        for name, data in self.each():
            # One of them ends in stray text, at which perf fails.
            expected = len(self.samples(data, perf=perf, status=None))
            for to in LAYOUTS:
                with self.subTest(name, to=to):
                    self.assertEqual(len(self.samples_for_6_1(data, to=to)), expected)

    def test_create_gcov_has_no_complaint(self):
        tools.require("create_gcov")
        for (name, data), to in product(self.each(), LAYOUTS):
            with self.subTest(name, to=to):
                path = self.save(self.filter(data, "--compat=autofdo", to=to), "for-gcov")
                said = tools.run("create_gcov", f"--binary={self.tiny.path}", f"--profile={path}",
                                 f"--gcov={self.out / 'gcov'}", status=None).stderr
                self.assertIsNone(re.search(r"perf_\w+\.cc|address_mapper", said), said)

    def test_intel_pt_can_be_decoded_before_or_after_the_filter(self):
        def decode(data):
            """This quick mode needs no binaries. What perf has cached would change its result."""
            shutil.rmtree(self.tmp / ".debug", ignore_errors=True)
            self.perf_reads(data, "inject", "--itrace=qi1i", "-o", "decoded")
            return (self.tmp / "decoded").read_bytes()

        data = dict(self.each())["perf.data.intel_pt-4.14"]
        decoded = decode(data)
        expected = self.samples(decoded)
        self.assertGreater(len(expected), 1000)
        self.assert_same(self.samples(self.filter(decoded, to="file")), expected)
        for form in data, self.filter(data), self.filter(data, "-z", to="file"):
            self.assert_same(self.samples(decode(self.filter(form, to="file"))), expected)
