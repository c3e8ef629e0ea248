# SPDX-License-Identifier: GPL-2.0-only
"""The repairs that reach the stream."""

from lib import stream, tiny
from lib.filtering import WithPerf
from lib.stream import ABORT, MISPREDICTED, USUAL, WRONG_PATH, Branch, Event, Sample, words
from lib.tiny import KERNEL, LAP, PID

RETURN, SKIP, CALL, REPEAT = LAP
BOTH_LEVELS = Event(branches=Branch.ANY | Branch.USER | Branch.KERNEL)


class Repairing(WithPerf):
    OPTIONS = ()

    def recording(self, entries, event=None, **options):
        recording = self.tiny.recording(0, event, **options)
        recording.sample(PID, self.tiny.stack(entries), ip=1)
        return recording

    def check(self, entries, expected, *args, **options):
        """All else stays as it is, and a second filter finds nothing to do."""
        out = self.filter(self.recording(entries, **options), *self.OPTIONS, *args, layout="pipe")
        wanted = self.recording(expected, **options).pipe()
        self.assertEqual(stream.stacks_in(out), stream.stacks_in(wanted))
        self.assertEqual(out, wanted)
        self.assertEqual(self.filter(out, *self.OPTIONS, *args, layout="pipe"), out)

    def check_stays(self, entries, *args, **options):
        self.check(entries, entries, *args, **options)


class Repairs(Repairing):
    def test_sound_stacks_and_real_loops_stay(self):
        self.check_stays(LAP * 8)
        self.tiny = tiny.build("-DSPIN")
        self.check_stays([("spins", "spin")] * 16)

    def test_wrong_path_and_empty_entries_go(self):
        self.check([RETURN, ("odd", "lap", WRONG_PATH), *LAP[1:], (0, 0, 2), (0, 0, 2)], LAP)

    def test_doubles_go_and_the_older_flags_stay(self):
        self.check([(*SKIP, MISPREDICTED), SKIP, CALL, REPEAT, REPEAT], LAP[1:])

    def test_fused_source_moves(self):
        self.check([RETURN, ("work", "returns", MISPREDICTED), CALL],
                   [RETURN, (*SKIP, MISPREDICTED), CALL])

    def test_unfit_entry_goes_alone(self):
        self.check([RETURN, SKIP, ("odd", "lap"), CALL, REPEAT], LAP)

    def test_source_gets_its_sign(self):
        self.check([(KERNEL % 2**48, KERNEL + 64)], [(KERNEL, KERNEL + 64)], event=BOTH_LEVELS)

    def test_stray_returns_from_the_kernel_go(self):
        self.check([(KERNEL, "back"), RETURN, SKIP, (KERNEL, "skips"), CALL, REPEAT], LAP)

    def test_entry_stays_where_it_marks_a_gap(self):
        self.check([SKIP, (0, 0), (0, 0), CALL], [SKIP, (0, 0), CALL])
        self.check_stays([RETURN, (KERNEL, "work"), SKIP])
        self.check([CALL, (0, 0), SKIP], [CALL, SKIP])

    def test_interrupts_and_half_records_stay(self):
        self.check_stays([SKIP, (KERNEL + 8, "skips"), ("skips", KERNEL), CALL], event=BOTH_LEVELS)
        self.check_stays([SKIP, (0, "skips"), ("skips", 0), CALL])

    def test_repairs_that_need_code_wait_for_the_binary(self):
        faulty = [SKIP, SKIP, ("odd", "lap"), CALL, ("back", "lap")]
        gone = {"path": "/gone/tiny", "build_id": self.tiny.build_id}
        self.check(faulty, faulty[1:], **gone)
        self.check(faulty, LAP[1:], "-x", self.tiny.path, **gone)

    def test_another_build_at_the_path_costs_no_entries(self):
        self.check_stays(LAP * 2, path=tiny.rebuilt().path)

    def test_call_stacks_stay_and_filtered_stacks_have_no_doubles(self):
        self.check_stays([CALL, CALL, (0, 0)], event=Event(branches=Branch.CALL_STACK))
        self.check([CALL, CALL, (0, 0)], [CALL, CALL], event=Event(branches=Branch.ANY_CALL))

    def test_can_be_turned_off(self):
        self.check_stays([SKIP, SKIP, (0, 0), ("odd", "lap", WRONG_PATH)], "--no-repair")

    def test_counters_follow_their_entries_and_later_fields_stay(self):
        event = Event(Sample(sum(Sample)) & ~Sample.WEIGHT,
                      branches=Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS)

        def with_counters(entries, *counters):
            last = words(*self.tiny.stack(entries)[-1], 0)
            return self.recording(entries, event).pipe().replace(
                last + words(stream.JUNK) * len(entries), last + words(*counters))

        faulty = with_counters([SKIP, (*CALL, WRONG_PATH), CALL], 11, 12, 13)
        self.assertEqual(self.filter(faulty, layout="pipe"), with_counters([SKIP, CALL], 11, 13))

    def test_sample_that_waits_for_its_callchain_is_repaired_too(self):
        def recording(entries):
            result = self.tiny.recording(0, Event(USUAL | Sample.CALLCHAIN))
            result.sample(PID, self.tiny.stack(entries), frames=(stream.DEFERRED, 7))
            result.sample(PID, self.tiny.stack(entries[-1:]), copies=3)
            result.user_frames(PID, 7, (1, 2))
            return result

        self.assertEqual(self.filter(recording([SKIP, SKIP, ("back", "lap")])),
                         self.filter(recording([SKIP, REPEAT])))

    def test_more_binaries_than_can_be_open(self):
        def recording(entries):
            result = stream.Stream()
            for pid in 2 * list(range(1, 71)):
                self.tiny.load(result, pid, path=self.tmp / str(pid))
                result.sample(pid, self.tiny.stack(entries.pop()), ip=1)
            return result.pipe()

        self.tiny = tiny.build("-Wl,--build-id=none")
        for pid in range(1, 71):
            self.tiny.copy(self.tmp / str(pid))
        out = self.filter(recording([[("back", "lap")]] * 70 + [[("work", "returns")]] * 70),
                          layout="pipe")
        self.assertEqual(out, recording([[REPEAT]] * 70 + [[SKIP]] * 70))

    def test_repairs_are_counted_once_with_or_without_a_profile(self):
        recording = self.recording([RETURN, ("work", "returns"), CALL, REPEAT, REPEAT, (0, 0)])
        for args in (), self.profiling:
            messages = self.feed("filter", recording, "-v", *args).stderr
            for name in "fused-source", "doubled-entry", "empty-entry", "stream-repaired":
                self.assert_finding(messages, name, 1)

    def test_perf_reads_a_stack_that_was_emptied(self):
        event = Event(USUAL | Sample.WEIGHT, branches=Branch.ANY | Branch.HW_INDEX)
        lines = self.script(self.filter(self.recording([(0, 0)], event), to="file"), "tid,weight")
        self.assertEqual([line.split()[:2] for line in lines], [[b"100", b"%d" % stream.JUNK]])


class CutGaps(Repairing):
    OPTIONS = ("--cut-gaps",)

    def test_sound_stack_stays(self):
        self.check_stays(LAP * 8)

    def test_longest_run_stays(self):
        self.check([*LAP[2:], *LAP[1:]], LAP[1:])
        self.check([*LAP[:3], *LAP[:2]], LAP[:3])

    def test_newest_of_equal_runs_stays(self):
        self.check([*LAP[:2], (0, 0), *LAP[2:]], LAP[:2])

    def test_gap_that_only_the_code_shows(self):
        self.check([RETURN, SKIP, REPEAT], LAP[:2])

    def test_repair_is_no_gap(self):
        self.check([RETURN, ("work", "returns"), (*CALL, WRONG_PATH), (KERNEL, "work"),
                    CALL, CALL, REPEAT], LAP)

    def test_dropped_entry_abort_and_interrupt_are_gaps(self):
        self.check([SKIP, ("odd", "lap"), CALL, REPEAT], LAP[2:])
        self.check([(*SKIP, ABORT), CALL, REPEAT], LAP[2:])
        self.check([("skips", KERNEL), CALL, REPEAT], LAP[2:], event=BOTH_LEVELS)

    def test_profiles_still_count_all(self):
        messages = self.feed("filter", self.recording([*LAP[:3], *LAP[:2]]), "-v", "--cut-gaps",
                             *self.profiling).stderr
        self.assertEqual(self.tiny.traces(self.profile).total(), 5)
        self.assert_finding(messages, "stream-cut", 2)

    def test_needs_a_repaired_stream(self):
        self.feed("filter", self.recording(LAP), "--cut-gaps", "--no-repair", status=2)
        self.convert(self.recording(LAP), "--cut-gaps", status=2)
