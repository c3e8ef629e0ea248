# SPDX-License-Identifier: GPL-2.0-only
"""However a recording is laid out and delivered, the same branches are counted."""

import os
import socket
import subprocess

from lib import profiles, stream, tiny, tools
from lib.stream import USUAL, Branch, Event, Read, Sample, Stream, Type, record, words
from lib.tiny import LAP, PID, laps

EVERY_FIELD = Sample(sum(Sample)) & ~Sample.WEIGHT


class Counts(tiny.TestCase):
    def test_bolt_profile_has_branches_mispredicts_and_fall_throughs(self):
        recording = self.tiny.recording(5)
        odd_lap = [("returns", "back"), ("calls", "work"), ("repeats", "lap", stream.MISPREDICTED)]
        recording.sample(PID, self.tiny.stack(odd_lap), copies=2)
        self.convert(recording, "--bolt", self.out / "fdata")
        profile = profiles.load(self.out / "fdata")
        repeat = ("_start", "d", "_start", "5")
        self.assertEqual(profile["counts"][repeat], 7)
        self.assertEqual(+profile["mispredicts"], {repeat: 2})
        self.assertEqual(profile["counts"]["_start", "6", "work/1", "0"], 7)
        self.assertEqual(profile["counts"]["work/1", "3", "work/1", "7"], 5)
        self.assertEqual(profile["counts"]["work/1", "3", "work/1", "5"], 2)

    def test_llvm_profile_has_head_counts_and_call_targets(self):
        self.convert(self.tiny.recording(5), "--llvm-text", self.out / "text")
        profile = profiles.load(self.out / "text")
        self.assertEqual(+profile["heads"], {("work",): 5})
        self.assertEqual([(key[0], key[-1], count) for key, count in profile["targets"].items()],
                         [("_start", "work", 5)])

    def test_summary_counts_samples_and_branches(self):
        self.assertRegex(self.convert(self.tiny.recording(1234)).stderr,
                         r"\b1,234 samples.* 4,936 branches")


class Layouts(tiny.TestCase):
    def check(self, *args, **options):
        self.assert_traces(self.tiny.recording(3, Event(*args, **options)), laps(3))

    def test_each_further_field(self):
        for field in Sample(sum(Sample)) & ~USUAL:
            with self.subTest(field.name):
                self.check(USUAL | field)

    def test_each_field_missing(self):
        for field in EVERY_FIELD & ~Sample.BRANCH_STACK:
            with self.subTest(field.name):
                self.check(EVERY_FIELD & ~field)

    def test_all_fields_at_once(self):
        self.check(EVERY_FIELD, Read(sum(Read)), Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS)

    def test_nothing_but_the_stack(self):
        self.check(Sample.BRANCH_STACK)

    def test_every_read_format(self):
        for read_format in range(sum(Read) + 1):
            with self.subTest(Read(read_format)):
                self.check(USUAL | Sample.READ, read_format)

    def test_branch_options_that_filter_nothing(self):
        for option in (Branch.HW_INDEX | Branch.COUNTERS | Branch.TYPE_SAVE | Branch.PRIV_SAVE |
                       Branch.NO_FLAGS | Branch.NO_CYCLES | Branch.KERNEL | Branch.ANY_CALL):
            with self.subTest(option.name):
                self.check(branches=Branch.ANY | option)

    def test_empty_stack_has_no_hardware_index(self):
        recording = self.tiny.recording(3, Event(branches=Branch.ANY | Branch.HW_INDEX))
        recording.sample(PID, [], copies=2)
        self.assert_finding(self.assert_traces(recording, laps(3)), "no-branch-stack", 2)

    def test_attrs_of_any_age(self):
        for size in (80, 96, 112, 136, 144, 176, 200, 1024):
            with self.subTest(size):
                self.check(size=size)

    def test_lone_event_needs_no_ids(self):
        self.check(USUAL | Sample.ID, ids=())

    def test_side_band_without_trailers(self):
        self.check(sample_id_all=False)

    def test_trailers_of_every_shape_give_their_time(self):
        for extra in (Sample.ID, Sample.STREAM_ID, Sample.CPU, Sample.IDENTIFIER, EVERY_FIELD):
            with self.subTest(extra.name):
                recording = Stream(Event(USUAL | extra))
                recording.sample(PID, self.tiny.stack(), time=1001, copies=3)
                self.tiny.load(recording, time=1000)
                recording.sample(PID, self.tiny.stack(), time=999)
                self.assert_traces(recording, laps(3))

    def test_without_timestamps_stored_order_decides(self):
        recording = Stream(Event(USUAL & ~Sample.TIME))
        recording.sample(PID, self.tiny.stack(), copies=1)
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack(), copies=2)
        recording.exec(PID)
        recording.sample(PID, self.tiny.stack(), copies=4)
        self.assert_traces(recording, laps(2))

    def test_deepest_stack_that_a_record_holds(self):
        recording = self.tiny.recording(0)
        recording.sample(PID, self.tiny.stack(LAP * 682), copies=9)
        expected = laps(682 * 9)
        expected["returns", "back", None] = 9
        expected["returns", "back", "repeats"] = 681 * 9
        self.assert_traces(recording, expected)


class Events(tiny.TestCase):
    def check_three_layouts(self, common, first_only=0):
        events = (Event(common | first_only | Sample.CALLCHAIN, ids=(30, 7)),
                  Event(common | USUAL | Sample.READ, Read.GROUP | Read.LOST, ids=(8, 2**40)),
                  Event(common | USUAL | Sample.RAW | Sample.STACK_USER, ids=(31, 6),
                        branches=Branch.ANY | Branch.HW_INDEX))
        recording = Stream(*events)
        self.tiny.load(recording)
        for copies, event in zip((1, 2, 4), events):
            recording.sample(PID, self.tiny.stack(), event=event, copies=copies)
        self.assert_traces(recording, laps(6))

    def test_told_apart_by_id(self):
        self.check_three_layouts(Sample.IP | Sample.TID | Sample.TIME | Sample.ADDR | Sample.ID)

    def test_told_apart_by_identifier(self):
        self.check_three_layouts(Sample.IDENTIFIER, Sample.TID | Sample.TIME | Sample.CPU)

    def test_dummy_event_owns_the_side_band(self):
        branches = Event(USUAL | Sample.IDENTIFIER)
        dummy = Event(Sample.TID | Sample.TIME | Sample.CPU | Sample.STREAM_ID | Sample.IDENTIFIER,
                      ids=(2,), dummy=True)
        for events in ((branches, dummy), (dummy, branches)):
            recording = Stream(*events, side_band=dummy)
            recording.sample(PID, self.tiny.stack(), time=200, event=branches, copies=3)
            recording.sample(PID, self.tiny.stack(), time=50, event=branches)
            self.tiny.load(recording, time=100)
            self.assert_traces(recording, laps(3))

    def test_event_without_timestamps_does_not_cost_the_others_their_order(self):
        """perf record -e cycles -e cpu-clock/time=0/ makes such a pair."""
        untimed = Event(Sample.IP | Sample.TID | Sample.IDENTIFIER, ids=(2,))
        recording = Stream(Event(USUAL | Sample.IDENTIFIER), untimed)
        recording.sample(PID, self.tiny.stack(), time=200, copies=3)
        self.tiny.load(recording, time=100)
        recording.sample(PID, self.tiny.stack(), time=300)
        self.assert_traces(recording, laps(4))

    def test_samples_of_an_unlisted_event_are_left_out(self):
        layout = USUAL | Sample.IDENTIFIER
        recording = Stream(Event(layout), Event(layout, ids=(2,)))
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack(), copies=3)
        recording.sample(PID, self.tiny.stack(), event=Event(layout, ids=(99,)), copies=2)
        self.assert_finding(self.assert_traces(recording, laps(3)), "unknown-event", 2)

    def test_pipe_may_announce_an_event_late(self):
        late = Event(USUAL | Sample.IDENTIFIER | Sample.CALLCHAIN, ids=(2,), size=144)
        recording = self.tiny.recording(3, Event(USUAL | Sample.IDENTIFIER))
        recording.add(record(Type.ATTR, late.attr() + words(2)))
        recording.sample(PID, self.tiny.stack(), event=late, copies=2)
        self.assert_traces(recording, laps(5), layouts=["pipe"])


class OtherRecords(tiny.TestCase):
    def setUp(self):
        super().setUp()
        self.recording = self.tiny.recording(1)
        # Payloads hold this, so that reading them as records shows in the counts.
        self.decoy = self.recording.records[2]

    def check(self, **options):
        self.recording.sample(PID, self.tiny.stack(), copies=2)
        return self.assert_traces(self.recording, laps(3), **options)

    def test_unknown_records_are_skipped(self):
        for kind in (0, 22, 40, 63, 84, 99, 2**15, 2**16 - 1):
            self.recording.add(record(kind))
            self.recording.add(record(kind, self.decoy))
        self.recording.add(record(99, bytes(65520)))
        self.recording.add(record(Type.TIME_CONV, bytes(72)))
        self.assert_no_warning(self.check())

    def test_unknown_and_unaligned_features_are_skipped(self):
        self.recording.features.update({40: b"odd", 255: self.decoy})
        self.assert_no_warning(self.check())

    def test_auxtrace_payloads_are_skipped(self):
        for copies in (0, 1, 9000):
            self.recording.auxtrace(self.decoy * copies)
        self.check()

    def test_tracing_payloads_are_skipped(self):
        self.recording.tracing_data(self.decoy * 9000)
        self.recording.tracing_data(self.decoy, old=True)
        self.check(layouts=["pipe"])

    def test_lost_records_add_up_to_a_warning(self):
        self.recording.lost(1000)
        self.recording.lost(234)
        self.assert_finding(self.check(), "lost-records", 1234)


class Delivery(tiny.TestCase):
    FORMATS = ("llvm", "llvm-text", "bolt", "bolt-preagg")

    def setUp(self):
        super().setUp()
        self.recording = self.tiny.recording(5)
        self.recording.auxtrace(bytes(24))
        self.recording.sample(PID, self.tiny.stack(), copies=2)
        self.command = [tools.PERF_FDO, "convert", "-x", self.tiny.path]
        for name in self.FORMATS:
            self.command += [f"--{name}", self.out / name]

    def take_profiles(self, samples=7):
        self.assertEqual(self.tiny.traces(self.out / "bolt-preagg"), laps(samples))
        taken = {name: (self.out / name).read_bytes() for name in self.FORMATS}
        for name in self.FORMATS:
            (self.out / name).unlink()
        return taken

    def convert_from(self, *args, samples=7, **options):
        tools.run(*self.command, *args, text=False, **options)
        return self.take_profiles(samples)

    def test_every_route_gives_the_same_bytes(self):
        file, pipe = self.save(self.recording.file()), self.save(self.recording.pipe(), "pipe")
        expected = self.convert_from("-i", file)
        self.assertEqual(self.convert_from(cwd=self.tmp), expected)
        self.assertEqual(self.convert_from("-i", pipe), expected)
        self.assertEqual(self.convert_from(input=pipe.read_bytes()), expected)
        self.assertEqual(self.convert_from("-i", "/dev/stdin", input=pipe.read_bytes()), expected)
        for path in (file, pipe):
            with path.open("rb") as redirected:
                self.assertEqual(self.convert_from("-i", "-", stdin=redirected), expected)

    def test_reads_of_a_few_bytes_give_the_same_bytes(self):
        """A pipe would merge the writes. A packet socket hands over one for each read."""
        data = self.recording.pipe()
        expected = self.convert_from(input=data)
        for size, blocking in ((1, True), (1, False), (2, True), (8, True)):
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            theirs.setblocking(blocking)
            with subprocess.Popen(self.command, stdin=theirs, stderr=subprocess.DEVNULL) as child:
                theirs.close()
                with ours:
                    for at in range(0, len(data), size):
                        ours.send(data[at:at + size])
            self.assertEqual(child.returncode, 0)
            self.assertEqual(self.take_profiles(), expected)

    def test_inputs_add_up(self):
        moved = self.tiny.recording(10, Event(EVERY_FIELD), base=tiny.OTHER_BASE)
        added = self.convert_from("-i", self.save(self.recording.file()), "-i", "-",
                                  "-i", self.save(self.tiny.recording(100).pipe(), "saved"),
                                  input=moved.pipe(), samples=117)
        self.assertEqual(added,
                         self.convert_from(input=self.tiny.recording(117).pipe(), samples=117))

    def test_mappings_do_not_carry_over_to_the_next_input(self):
        unmapped = Stream()
        unmapped.sample(PID, self.tiny.stack(), time=10**9)
        self.convert_from("-i", self.save(self.recording.file()), "-i", "-", input=unmapped.pipe())

    def test_needs_neither_perf_nor_a_temporary_folder(self):
        self.convert_from(input=self.recording.pipe(),
                          env={**os.environ, "PATH": "/nowhere", "TMPDIR": "/nowhere"})


class NoRounds(tiny.TestCase):
    LONG = 520_000  # samples, which take more than 64 MiB

    def mapped_last(self, samples):
        recording = Stream()
        recording.sample(PID, self.tiny.stack(), time=200, copies=samples)
        self.tiny.load(recording, time=100)
        return recording

    def test_short_stream_is_exact(self):
        self.assertNotIn("warning", self.assert_traces(self.mapped_last(20_000), laps(20_000)))

    def test_long_file_is_exact(self):
        messages = self.assert_traces(self.mapped_last(self.LONG), laps(self.LONG),
                                      layouts=["file"])
        self.assertNotIn("warning", messages)

    def test_long_pipe_warns_but_counts_what_is_in_order(self):
        messages = self.assert_traces(self.tiny.recording(self.LONG), laps(self.LONG),
                                      layouts=["pipe"])
        self.assert_finding(messages, "order-overflow")

    def test_long_pipe_with_rounds_does_not_warn(self):
        recording = self.tiny.recording(0)
        for _ in range(self.LONG // 1000):
            recording.sample(PID, self.tiny.stack(), copies=1000)
            recording.round()
        messages = self.assert_traces(recording, laps(self.LONG), layouts=["pipe"])
        self.assertNotIn("warning", messages)
