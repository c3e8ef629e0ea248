# SPDX-License-Identifier: GPL-2.0-only
"""What is counted of each kind of odd branch stack, exactly."""

from collections import Counter

from lib import profiles, stream, tiny
from lib.stream import (ABORT, MISPREDICTED, RETIRED, USUAL, WRONG_PATH, Branch, Event, Sample,
                        Stream)
from lib.tiny import BASE, KERNEL, LAP, OTHER_BASE, OUTSIDE, PID, laps

JIT = 0x9000
BOTH_LEVELS = Event(branches=Branch.ANY | Branch.USER | Branch.KERNEL)
ZEN3, ZEN4 = ["AuthenticAMD,25,1,1"], ["AuthenticAMD,25,17,1"]
ARM = [None, "aarch64"]


class OddStack(tiny.TestCase):
    def check(self, entries, *traces, event=None, cpu=(), **fields):
        """Counts one odd stack among many sound ones."""
        recording = self.tiny.recording(100, event).made_on(*cpu)
        recording.sample(PID, self.tiny.stack(entries), **fields)
        return self.assert_traces(recording, laps(100) + Counter(traces), layouts=["file"])

    def at(self, label, distance):
        return BASE + self.tiny.labels[label] + distance


class Stacks(OddStack):
    def test_single_entry_is_a_branch_without_a_range(self):
        self.check([("calls", "work")], ("calls", "work", None))

    def test_empty_entries_at_the_end_change_nothing(self):
        self.check([*LAP, (0, 0), (0, 0)], *laps(1))

    def test_f25_empty_entry_breaks_the_range(self):
        self.check([("calls", "work"), (0, 0), ("repeats", "lap")],
                   ("calls", "work", None), ("repeats", "lap", None))

    def test_f23_wrong_path_entry_is_taken_out(self):
        messages = self.check([("returns", "back"), ("skips", "returns", stream.WRONG_PATH),
                               ("calls", "work")],
                              ("returns", "back", None), ("calls", "work", "returns"))
        self.assert_finding(messages, "wrong-path", 1)

    def test_wrong_path_entry_on_top_ends_no_range(self):
        self.check([("skips", "returns", stream.WRONG_PATH), ("calls", "work")],
                   ("calls", "work", None))

    def test_other_flags_change_nothing(self):
        for speculation in (0, 2, 3):
            flags = 2**64 - 2 & ~(3 << 24 | stream.ABORT) | speculation << 24
            self.assert_no_warning(self.check([(*entry, flags) for entry in LAP], *laps(1)))

    def test_f26_range_across_a_return_is_dropped_alone(self):
        program = tiny.build("-DFAR", "-Wl,--section-start=.far=0x800")
        recording = program.recording(100)
        recording.sample(PID, program.stack([("repeats", "lap"), ("calls", "work")]))
        expected = laps(100) + Counter([("repeats", "lap", None), ("calls", "work", None)])
        self.assert_finding(self.assert_traces(recording, expected, program), "unfit-range", 1)

    def test_range_across_a_call_is_dropped_alone(self):
        messages = self.check([("repeats", "lap"), (JIT, "lap")],
                              ("repeats", "lap", None), (OUTSIDE, "lap", None))
        self.assert_finding(messages, "unfit-range", 1)

    def test_backward_range_is_dropped_alone(self):
        messages = self.check([("repeats", "lap"), ("calls", "work")],
                              ("repeats", "lap", None), ("calls", "work", None))
        self.assert_finding(messages, "gap", 1)

    def test_f26_source_inside_an_instruction_costs_its_branch_and_the_range_to_it(self):
        messages = self.check([LAP[0], (self.at("skips", 1), "returns"), *LAP[2:]],
                              ("returns", "back", None), (None, "returns", "returns"),
                              ("calls", "work", None), ("repeats", "lap", "calls"))
        self.assert_finding(messages, "unfit-branch", 1)
        self.assert_finding(messages, "unfit-range", 1)

    def test_target_inside_an_instruction_is_dropped(self):
        self.assert_finding(self.check([("returns", self.at("back", 1))]), "unfit-branch", 1)

    def test_source_that_is_no_branch_is_dropped(self):
        self.assert_finding(self.check([("odd", "back")]), "unfit-branch", 1)

    def test_direct_branch_to_another_target_is_dropped(self):
        self.assert_finding(self.check([("repeats", "done")]), "unfit-branch", 1)

    def test_mapped_address_beyond_the_code_is_dropped(self):
        self.assert_finding(self.check([("returns", self.at("work", 0x800))]), "unfit-branch", 1)

    def test_interrupt_return_is_no_edge_but_starts_a_range(self):
        messages = self.check([("returns", "back"), (KERNEL, "odd")],
                              ("returns", "back", None), (None, "odd", "returns"))
        self.assert_finding(messages, "kernel-source", 1)

    def test_range_does_not_end_in_the_kernel(self):
        messages = self.check([(KERNEL, KERNEL + 64), ("calls", "work")], ("calls", "work", None))
        self.assert_finding(messages, "range-leaves-binary", 1)

    def test_branches_to_and_from_unmapped_code_keep_their_known_end(self):
        messages = self.check([("returns", JIT), (JIT, "work")],
                              ("returns", OUTSIDE, None), (OUTSIDE, "work", "returns"))
        self.assert_finding(messages, "unmapped", 1)

    def test_many_misfits_are_a_warning(self):
        recording = self.tiny.recording(10)
        recording.sample(PID, self.tiny.stack([("odd", "back")]), copies=10)
        self.assert_finding(self.assert_traces(recording, laps(10)), "poor-fit")

    def test_f26_type_filtered_stacks_give_no_ranges(self):
        for kind in (Branch.ANY_CALL | Branch.ANY_RETURN | Branch.IND_CALL | Branch.COND |
                     Branch.IND_JUMP | Branch.CALL):
            with self.subTest(kind.name):
                recording = self.tiny.recording(3, Event(branches=kind | Branch.USER))
                messages = self.assert_traces(recording, {(*entry, None): 3 for entry in LAP})
                self.assert_finding(messages, "filtered-stack", 3)

    def test_call_stacks_are_not_counted(self):
        layout = USUAL | Sample.IDENTIFIER
        calls = Event(layout, branches=Branch.CALL_STACK | Branch.USER, ids=(2,))
        recording = Stream(Event(layout), calls)
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack(), copies=3)
        recording.sample(PID, self.tiny.stack([("calls", "work")]), event=calls, copies=2)
        self.assert_finding(self.assert_traces(recording, laps(3)), "call-stack-mode", 2)

    def test_range_that_ends_at_no_branch_is_dropped(self):
        self.check([("odd", "back"), ("calls", "work")], ("calls", "work", None))

    def test_unfit_branch_starts_no_range_where_no_other_branch_leads(self):
        messages = self.check([LAP[0], ("lap", "odd")], ("returns", "back", None))
        self.assert_finding(messages, "unfit-range", 1)

    def test_f23_range_across_a_wrong_path_entry_must_still_fit(self):
        self.check([("repeats", "lap"), ("calls", "work", WRONG_PATH), (JIT, "lap")],
                   ("repeats", "lap", None), (OUTSIDE, "lap", None))

    def test_f24_newer_flags_bring_no_message(self):
        recording = self.tiny.recording(0)
        for kind in range(16):
            flags = kind << 20 | RETIRED | 5 << 26 | 1 << 30 | 1 << 33 | 1 << 50
            recording.sample(PID, self.tiny.stack([(*entry, flags) for entry in LAP]), copies=160)
        self.assertEqual(len(self.assert_traces(recording, laps(2560)).splitlines()), 2)

    def test_f28_brs_has_no_flags_and_no_range_to_the_sample(self):
        self.check(LAP * 4, *laps(1), *list(LAP_AFTER_LAP) * 3, cpu=ZEN3, ip=self.at("repeats", 0))

    def test_many_gaps_are_a_warning(self):
        recording = self.tiny.recording(10)
        recording.sample(PID, self.tiny.stack([("repeats", "lap"), ("calls", "work")]), copies=4)
        self.assert_finding(self.convert(recording).stderr, "many-gaps")


LAP_AFTER_LAP = (("returns", "back", "repeats"), *list(laps(1))[1:])


class Fusion(OddStack):
    def test_f26_source_on_the_compare_is_moved_with_the_range_to_it(self):
        messages = self.check([LAP[0], ("work", "returns"), *LAP[2:]], *laps(1))
        self.assert_finding(messages, "fused-source", 1)
        self.assertNotIn("unfit", messages)

    def test_arithmetic_fuses_too(self):
        self.check([("back", "lap"), LAP[0]], ("repeats", "lap", None), LAP_AFTER_LAP[0])

    def test_jump_must_go_to_the_target(self):
        self.check([("work", "odd"), ("calls", "work")], ("calls", "work", None))

    def test_only_conditional_jumps_fuse(self):
        self.assert_finding(self.check([("lap", "work")]), "unfit-branch", 1)


class Privilege(OddStack):
    def test_f19_kernel_only_stack_has_an_expected_gap(self):
        for source in "skips", self.at("lap", 0x13c139):
            messages = self.check([(source, KERNEL + 0x80), (KERNEL + 0x1a0, KERNEL + 0x1bc)],
                                  event=Event(branches=Branch.ANY | Branch.KERNEL))
            self.assert_finding(messages, "range-leaves-binary", 1)
            self.assert_finding(messages, "kernel-crossing", 1)
            self.assert_no_warning(messages)

    def test_f19_range_does_not_span_two_files(self):
        library, recording = tiny.library(), self.tiny.recording(3)
        library.load(recording, base=BASE + 0x10000)
        recording.sample(PID, [*library.stack([("returns", "back")], BASE + 0x10000),
                               *self.tiny.stack([("calls", "work")])])
        messages = self.assert_traces(recording, laps(3) + Counter([("calls", "work", None)]))
        self.assert_finding(messages, "range-leaves-binary", 1)

    def test_f20_interrupt_return_on_top_is_no_call(self):
        self.check([(KERNEL, "work"), ("repeats", "lap")], ("repeats", "lap", None))

    def test_f20_interrupt_return_inside_a_range_joins_it(self):
        messages = self.check([*LAP[:2], (KERNEL, "skips"), (KERNEL, "work"), *LAP[2:]], *laps(1))
        self.assert_finding(messages, "kernel-source", 2)

    def test_return_to_another_place_joins_nothing(self):
        self.check([("returns", "back"), (KERNEL, "work"), ("skips", "returns")],
                   ("returns", "back", None), (None, "work", "returns"), ("skips", "returns", None))

    def test_interrupt_that_resumes_loses_nothing(self):
        visit = [(KERNEL + 80, "skips"), (KERNEL + 8, KERNEL + 64), ("skips", KERNEL)]
        messages = self.check([*LAP[:2], *visit, *LAP[2:]], *laps(1), event=BOTH_LEVELS)
        self.assert_finding(messages, "rejoined-range", 1)

    def test_interrupt_that_was_moved_to_a_branch_is_no_edge(self):
        visit = [(KERNEL + 8, "work"), ("skips", KERNEL)]
        self.check([*LAP[:2], *visit, *LAP[2:]], *laps(1), event=BOTH_LEVELS)

    def test_range_does_not_end_in_an_interrupt(self):
        messages = self.check([("skips", KERNEL), ("calls", "work")], ("calls", "work", None),
                              event=BOTH_LEVELS)
        self.assert_finding(messages, "interrupted-range", 1)

    def test_range_does_end_in_a_system_call(self):
        syscall = self.tiny.labels["work"] - 2
        self.check([(BASE + syscall, KERNEL), LAP[0]], ("returns", "back", f"{syscall:x}"),
                   event=BOTH_LEVELS)

    def test_source_without_its_sign_is_the_kernels(self):
        for bits in 48, 57, 58:
            messages = self.check([LAP[0], (KERNEL % 2**bits, "odd")], ("returns", "back", None),
                                  (None, "odd", "returns"), event=BOTH_LEVELS, cpu=ZEN3)
            self.assert_finding(messages, "sign-extended", 1)

    def test_wide_user_addresses_keep_their_sign(self):
        recording = self.tiny.recording(base=0xffff81000000)
        recording.sample(PID, self.tiny.stack([(0x55_0000_0000_0000, "work")], 0xffff81000000))
        self.assert_traces(recording, laps(3) + Counter([(OUTSIDE, "work", None)]))
        self.check([(KERNEL % 2**48, "work")], (OUTSIDE, "work", None), cpu=ARM)

    def test_handler_of_the_sample_itself_is_dropped(self):
        handler = [(KERNEL + 8, KERNEL + 64), ("back", KERNEL)]
        recording = self.tiny.recording(0, BOTH_LEVELS).made_on(*ZEN4)
        recording.sample(PID, self.tiny.stack([*handler, *LAP]), ip=self.at("back", 0), copies=5)
        messages = self.assert_traces(recording, laps(5))
        self.assert_finding(messages, "handler-entry", 10)
        self.assert_finding(messages, "no-freeze")
        self.assertNotIn("handler-entry", self.convert(recording.made_on(*ZEN3)).stderr)

    def test_kernel_loop_is_no_handler(self):
        recording = self.tiny.recording(3, BOTH_LEVELS).made_on(*ZEN4)
        for ip in range(KERNEL, KERNEL + 8):
            recording.sample(PID, [(KERNEL + 8, KERNEL)] * 2, ip=ip, misc=stream.MISC_KERNEL)
        self.assert_no_warning(self.assert_traces(recording, laps(3)))


class NoEdges(OddStack):
    def test_f25_half_records_bound_their_ranges(self):
        messages = self.check([(0, "returns"), ("odd", 0), ("calls", "work")],
                              ("calls", "work", "odd"))
        self.assert_finding(messages, "half-record", 2)

    def test_half_records_around_an_interrupt_count_it_once(self):
        self.check([*LAP[:2], (0, "skips"), ("skips", 0), *LAP[2:]], *laps(1))

    def test_abort_is_no_edge_and_ends_no_range(self):
        messages = self.check([LAP[0], ("skips", "returns", ABORT), ("calls", "work")],
                              ("returns", "back", None), (None, "returns", "returns"),
                              ("calls", "work", None))
        self.assert_finding(messages, "no-edge", 1)

    def synthesised(self, trace, entries):
        layout = USUAL | Sample.IDENTIFIER
        recording = Stream(Event(layout, branches=0),
                           Event(layout & ~Sample.BRANCH_STACK, ids=(2,)))
        recording.name_events("instructions", trace)
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack(entries))
        return recording

    def test_branch_not_taken_is_no_edge(self):
        recording = self.synthesised("arm_spe_0//",
                                     [("skips", "odd", stream.NOT_TAKEN), (0, "work")])
        self.assert_traces(recording, {(None, "skips", "returns"): 1})

    def test_trace_doubles_nothing_and_its_predictions_are_made_up(self):
        recording = self.synthesised("cs_etm//", [("calls", "work", MISPREDICTED)] * 2)
        self.assert_traces(recording, {("calls", "work", None): 2})
        self.assertNotIn("B ", self.profile.read_text())


class Doubles(OddStack):
    SPIN = ("spins", "spin")

    def setUp(self):
        super().setUp()
        self.tiny = tiny.build("-DSPIN")

    def spins(self, recording):
        self.convert(recording)
        return sum(count for trace, count in self.tiny.traces(self.profile).items()
                   if trace[:2] == self.SPIN)

    def test_f22_forward_double_counts_once(self):
        for at in 1, 2:
            messages = self.check([*LAP[:at + 1], *LAP[at:]], *laps(1))
            self.assert_finding(messages, "doubled-entry", 1)

    def test_f22_backward_double_that_is_no_loop_counts_once(self):
        messages = self.check([LAP[3], LAP[3], LAP[0]], ("repeats", "lap", None), LAP_AFTER_LAP[0])
        self.assert_finding(messages, "doubled-entry", 1)
        self.assertNotIn("unfit", messages)

    def test_double_between_two_binaries_counts_once_in_both(self):
        library, recording = tiny.library(), self.tiny.recording(1)
        library.load(recording, base=OTHER_BASE)
        recording.sample(PID, [(self.at("returns", 0), OTHER_BASE + library.labels["back"])] * 2)
        self.assert_traces(recording, laps(1) + Counter([("returns", OUTSIDE, None)]))
        self.assert_traces(recording, {(OUTSIDE, "back", None): 1}, library)

    def test_older_copy_has_the_true_flags(self):
        for newer, older in (MISPREDICTED, 0), (0, MISPREDICTED):
            recording = self.tiny.recording(0)
            recording.sample(PID, self.tiny.stack([(*LAP[1], newer), (*LAP[1], older)]))
            self.convert(recording, "--bolt", self.out / "fdata")
            profile = profiles.load(self.out / "fdata")
            self.assertEqual([sum(profile[table].values()) for table in profile], [1, older])

    def test_f22_tight_loop_keeps_every_lap_beside_doubles(self):
        recording = self.tiny.recording(0)
        recording.sample(PID, self.tiny.stack([LAP[1], *LAP[1:]]), copies=50)
        recording.sample(PID, self.tiny.stack([self.SPIN] * 16), copies=50)
        self.assertEqual(self.spins(recording), 800)

    def loops(self, doubled):
        """Runs of two laps, sampled at each branch. `doubled` of every 100 stacks are."""
        cycle = [self.SPIN, self.SPIN, ("leaps", "lands"), ("rewinds", "spin")][::-1]
        recording = self.tiny.recording(0)
        for start in range(4):
            stack = self.tiny.stack((cycle * 10)[start:][:33])
            recording.sample(PID, stack, copies=100 - doubled)
            recording.sample(PID, [stack[0], *stack], copies=doubled)
        return recording

    def test_loops_lose_as_many_laps_as_the_hardware_added(self):
        self.assertEqual(self.spins(self.loops(0)), 6600)
        for doubled in 25, 100:
            self.assertAlmostEqual(self.spins(self.loops(doubled)), 6600, delta=2)


class Events(tiny.TestCase):
    def two_events(self, *names):
        layout = USUAL | Sample.IDENTIFIER
        recording = Stream(Event(layout, counts=(4, 1)), Event(layout, counts=(4, 2), ids=(2,)))
        recording.name_events(*names)
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack(), copies=3)
        recording.sample(PID, self.tiny.stack(), copies=4, event=recording.events[1])
        return recording

    def test_f32_miss_event_is_left_out_unless_it_is_asked_for(self):
        recording = self.two_events("branches", "branch-misses")
        messages = self.assert_traces(recording, laps(3))
        self.assertRegex(messages, r": branch-misses; .*\[miss-event\]")
        self.assert_no_warning(messages)
        self.convert(recording, "--event", "branch-misses")
        self.assertEqual(self.tiny.traces(self.profile), laps(4))

    def test_f32_hybrid_twins_add_up(self):
        recording = self.two_events("cpu_core/branches/", "cpu_atom/branches/")
        self.assert_no_warning(self.assert_traces(recording, laps(7)))

    def test_miss_events_alone_are_used(self):
        self.assert_traces(self.two_events("cpu_core/br_misp/", "cpu_atom/br_misp/"), laps(7))
