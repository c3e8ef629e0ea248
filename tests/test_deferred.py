# SPDX-License-Identifier: GPL-2.0-only
"""Samples are joined with their deferred user frames, and the stream stays in a valid order."""

from itertools import product

from lib import stream, tiny
from lib.filtering import Filter, WithPerf
from lib.stream import (DEFERRED, IN_KERNEL, IN_USER, USUAL, Event, Sample, Stream, Type,
                        frames_of, time_of, type_of)
from lib.tiny import BASE, LAYOUTS, PID, laps

DEFER_FLAGS = 3 << 38
KERNEL = (IN_KERNEL, 0xffffffff81000010, 0xffffffff81000020)


def recording(flags=DEFER_FLAGS):
    return Stream(Event(USUAL | Sample.CALLCHAIN, flags=flags))


def defer(to, cookie, kernel=KERNEL, entries=(), **options):
    to.sample(PID, entries, frames=(*kernel, DEFERRED, cookie), **options)


class Stitching(Filter):
    def setUp(self):
        super().setUp()
        self.recording = recording()

    def stitch(self, layout="pipe"):
        """Returns the records that come out. They must keep the promise of their rounds."""
        result = self.feed("filter", self.recording, "-v", layout=layout)
        self.messages = result.stderr
        records = stream.parse(result.stdout).records
        passed = promised = latest = 0
        for item in records:
            if type_of(item) == Type.ROUND:
                passed, promised = promised, latest
            elif type_of(item) < Type.ATTR:
                self.assertNotEqual(type_of(item), Type.DEFERRED)
                self.assertGreaterEqual(time_of(item), passed)
                latest = max(latest, time_of(item))
        return records

    def chains(self, **options):
        """By time."""
        return {time_of(item): frames_of(item) for item in self.stitch(**options)
                if type_of(item) == Type.SAMPLE}

    def go_on(self, rounds, copies=1):
        """Another thread keeps the stream going."""
        for _ in range(rounds):
            self.recording.sample(PID + 1, frames=(), copies=copies)
            self.recording.round()

    def test_result_is_what_perf_writes_without_deferring(self):
        expected = recording(flags=0)
        for stack in self.tiny.stack(), ():
            defer(self.recording, 7, entries=stack)
            expected.sample(PID, stack, frames=(*KERNEL, IN_USER, 1, 2, 3))
        self.recording.user_frames(PID, 7, (1, 2, 3))
        for each in self.recording, expected:
            each.name_events("cycles")
        for layout, to in product(LAYOUTS, LAYOUTS):
            self.assertEqual(self.filter(self.recording, layout=layout, to=to),
                             self.filter(expected, layout=layout, to=to))

    def test_record_stored_before_its_samples(self):
        self.recording.user_frames(PID, 7, (1, 2), time=30)
        defer(self.recording, 7, time=10)
        self.recording.round()
        defer(self.recording, 7, kernel=(), time=20)
        self.assertEqual(self.chains(), {10: (*KERNEL, IN_USER, 1, 2), 20: (IN_USER, 1, 2)})
        self.assert_finding(self.messages, "deferred-joined", 2)

    def test_sample_taken_long_after_its_record(self):
        """The thread was preempted between the unwinding and its return to user mode."""
        self.recording.user_frames(PID, 7, (1, 2))
        self.go_on(10)
        defer(self.recording, 7, time=1000)
        self.assertEqual(self.chains()[1000], (*KERNEL, IN_USER, 1, 2))

    def test_next_cookie_stored_first_does_not_end_the_wait(self):
        """The thread went to another CPU and came back."""
        defer(self.recording, 7, time=10)
        defer(self.recording, 9, time=30)
        self.recording.user_frames(PID, 9, (2,), time=40)
        self.recording.exit(PID, time=50)
        self.recording.round()
        self.recording.user_frames(PID, 7, (1,), time=20)
        self.assertEqual(self.chains(), {10: (*KERNEL, IN_USER, 1), 30: (*KERNEL, IN_USER, 2)})

    def test_two_threads_with_one_cookie(self):
        defer(self.recording, 7, tid=201, time=10)
        defer(self.recording, 7, tid=202, time=20)
        self.recording.user_frames(PID, 7, (2,), tid=202)
        self.recording.user_frames(PID, 7, (1,), tid=201)
        self.assertEqual(self.chains(), {10: (*KERNEL, IN_USER, 1), 20: (*KERNEL, IN_USER, 2)})

    def test_empty_record_and_inline_chain(self):
        defer(self.recording, 7, time=10)
        self.recording.sample(PID, frames=(IN_USER, 5, 6), time=20)
        self.recording.user_frames(PID, 7, ())
        self.assertEqual(self.chains(), {10: KERNEL, 20: (IN_USER, 5, 6)})
        self.assertNotIn("warning", self.messages)

    def test_record_that_never_comes(self):
        defer(self.recording, 7, time=10)
        self.go_on(5)
        for layout in LAYOUTS:
            self.assertEqual(self.chains(layout=layout)[10], KERNEL)
            self.assert_finding(self.messages, "deferred-missing", 1)

    def test_lost_record_is_given_up_at_the_next_cookie_or_the_exit(self):
        for go_past in (lambda: self.recording.user_frames(PID, 9, (2,)),
                        lambda: self.recording.exit(PID)):
            self.recording = recording()
            defer(self.recording, 7, time=10)
            self.go_on(3)
            go_past()
            self.go_on(50)
            records = self.stitch()
            at, = (i for i, item in enumerate(records) if len(item) > 8 and time_of(item) == 10)
            self.assertEqual(frames_of(records[at]), KERNEL)
            self.assertLess(at, 10)
            self.assertGreater(list(map(type_of, records)).count(Type.ROUND), 45)

    def test_thread_that_sleeps_for_many_rounds(self):
        defer(self.recording, 7, time=10)
        self.go_on(100)
        self.recording.user_frames(PID, 7, (1,))
        self.go_on(10)
        self.assertEqual(self.chains()[10], (*KERNEL, IN_USER, 1))
        self.assertEqual(list(map(type_of, self.stitch())).count(Type.ROUND), 11)

    def test_waiting_samples_are_limited(self):
        deep = (IN_KERNEL, *[KERNEL[1]] * 5000)
        for tid in range(1000, 2000):
            defer(self.recording, 7, deep, tid=tid)
        self.recording.user_frames(PID, 7, (1,), tid=1000)
        self.recording.user_frames(PID, 7, (1,), tid=1999)
        chains = self.chains(layout="file")
        self.assertEqual((len(chains), chains[10], chains[10_000]),
                         (1000, deep, (*deep, IN_USER, 1)))

    def test_chain_too_long_for_a_record_loses_its_outermost_frames(self):
        defer(self.recording, 7, (IN_KERNEL, *[KERNEL[1]] * 4000), time=10)
        self.recording.user_frames(PID, 7, range(1, 8001))
        sample, = self.stitch()
        self.assertEqual(len(sample), 65528)
        user = frames_of(sample)[4001:]
        self.assertEqual(user, (IN_USER, *range(1, len(user))))
        self.assert_finding(self.messages, "deferred-cut", 1)

    def test_nothing_lands_inside_a_payload_that_is_cut_short(self):
        defer(self.recording, 7)
        self.recording.auxtrace(bytes(4096))
        cut = self.recording.pipe()[:-100]
        self.assertTrue(self.filter(cut, layout="pipe").endswith(cut[-4044:]))
        file = self.filter(cut, layout="pipe", to="file")
        self.assertNotIn("warning", self.feed("filter", file).stderr)

    def test_record_that_claims_too_many_frames(self):
        self.recording.add(stream.record(Type.DEFERRED, stream.words(7, 2**61, 1, 2)))
        result = self.feed("filter", self.recording, status=1)
        self.assertIn(f"offset {self.recording.offset(0, 'file')} ", result.stderr)

    def test_branches_count_whether_the_frames_come_or_not(self):
        self.tiny.load(self.recording)
        for cookie in 7, 9:
            defer(self.recording, cookie, entries=self.tiny.stack())
        self.recording.user_frames(PID, 7, (1,))
        self.filter(self.recording, *self.profiling)
        self.assertEqual(self.tiny.traces(self.profile), laps(2))
        self.assert_traces(self.recording, laps(2))

    def test_folded_frames_of_an_exec_are_the_new_programs(self):
        self.recording.exec(PID, "old")
        tiny.rebuilt().load(self.recording)
        defer(self.recording, 7, ())
        self.recording.exec(PID, "new")
        self.tiny.load(self.recording, base=tiny.OTHER_BASE)
        self.recording.user_frames(PID, 7, (tiny.OTHER_BASE + self.tiny.labels["_start"],))
        self.assertEqual(self.feed("convert", self.recording, "--folded", "-").stdout,
                         b"new;_start 1\n")


class PerfReads(WithPerf):
    def test_perf_shows_the_user_frames_in_order(self):
        data = recording()
        self.tiny.load(data)
        for cookie in range(1, 40, 2):
            defer(data, cookie)
            for _ in range(cookie % 5):
                data.sample(PID + 1, frames=(IN_USER, 1))
                data.round()
            data.user_frames(PID, cookie, (BASE + self.tiny.labels["work"],))
        for to in LAYOUTS:
            result = self.perf_reads(self.filter(data, to=to), "script", "-F", "ip,sym")
            self.assertEqual(result.stdout.split().count(b"work"), 20)
            self.assertNotIn(b"out of order", result.stderr)
