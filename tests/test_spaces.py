# SPDX-License-Identifier: GPL-2.0-only
"""Each branch is counted in the binary that was mapped at its address and time.

Groups of samples have sizes that are powers of two, so that a sum tells which were counted.
"""

import os
import random
from collections import Counter

from lib import stream, tiny, tools
from lib.stream import Stream, Type
from lib.tiny import BASE, OTHER_BASE, OUTSIDE, PID, laps

CHILD = 200
CODE = BASE + 0x1000  # the page of the default build's code
NO_ID = "-Wl,--build-id=none"


class Scenario(tiny.TestCase):
    """Has a recording to fill, in which self.tiny and self.other may run."""

    def setUp(self):
        super().setUp()
        self.other = tiny.rebuilt(name="other")
        self.recording = Stream()

    def start(self, program, pid=PID, **options):
        program.load(self.recording, pid, **options)

    def runs(self, program, copies, pid=PID, base=BASE, **options):
        self.recording.sample(pid, program.stack(base=base), copies=copies, **options)

    def let_rounds_pass(self):
        """Enough for the reader to forget all that it believes to be over."""
        for _ in range(5):
            self.recording.sample(1, [(0x10, 0x20)])
            self.recording.round()

    def check(self, samples, other=0):
        """A sample in the wrong binary would not fit, since all labels differ."""
        for program, count in ((self.tiny, samples), (self.other, other)):
            if count:
                messages = self.assert_traces(self.recording, laps(count), program)
                self.assertNotIn("unfit", messages)


class Processes(Scenario):
    def test_instances_at_different_addresses_add_up(self):
        self.start(self.tiny)
        self.start(self.tiny, CHILD, base=OTHER_BASE)
        for _ in range(3):
            self.runs(self.tiny, 1)
            self.runs(self.tiny, 4, CHILD, OTHER_BASE)
            self.runs(self.tiny, 16, CHILD)
        self.check(15)

    def test_programs_at_the_same_address_stay_apart(self):
        self.start(self.tiny)
        self.start(self.other, CHILD)
        for _ in range(3):
            self.runs(self.tiny, 1)
            self.runs(self.other, 4, CHILD)
        self.check(3, other=12)

    def test_fork_inherits_through_parents_that_are_gone(self):
        self.start(self.tiny)
        self.recording.fork(CHILD, PID)
        self.recording.exit(PID)
        self.let_rounds_pass()
        self.recording.fork(300, CHILD)
        self.runs(self.tiny, 1, CHILD)
        self.runs(self.tiny, 2, 300)
        self.check(3)

    def test_fork_makes_a_copy(self):
        self.start(self.tiny)
        self.recording.fork(CHILD, PID)
        self.start(self.other)
        self.start(self.tiny, CHILD, base=OTHER_BASE)
        self.runs(self.tiny, 1, CHILD)
        self.runs(self.other, 2)
        self.runs(self.tiny, 4, base=OTHER_BASE)
        self.check(1, other=2)

    def test_fork_of_a_process_that_perf_found_running_inherits_nothing(self):
        self.start(self.tiny, time=0)
        self.recording.fork(CHILD, PID, time=0, misc=stream.MISC_EXEC)
        self.runs(self.tiny, 1)
        self.runs(self.tiny, 2, CHILD)
        self.check(1)

    def test_exec_clears_only_its_own_process(self):
        self.start(self.tiny)
        self.recording.fork(CHILD, PID)
        self.runs(self.tiny, 1, CHILD)
        self.recording.exec(CHILD)
        self.runs(self.tiny, 2, CHILD)
        self.runs(self.tiny, 4)
        self.check(5)

    def test_new_name_is_no_exec(self):
        self.start(self.tiny)
        self.recording.comm(PID, "worker")
        self.runs(self.tiny, 1)
        self.check(1)

    def test_threads_share_mappings(self):
        self.recording.thread(PID, 101)
        self.start(self.tiny, tid=101)
        self.recording.thread(PID, 102)
        self.recording.exit(PID, 101)
        self.let_rounds_pass()
        self.runs(self.tiny, 1)
        self.runs(self.tiny, 2, tid=102)
        self.check(3)

    def test_threads_outlive_their_leader(self):
        self.start(self.tiny)
        self.recording.thread(PID, 101)
        self.recording.thread(PID, 102)
        self.recording.exit(PID)
        self.recording.exit(PID, 101)
        self.let_rounds_pass()
        self.runs(self.tiny, 1, tid=102)
        self.check(1)

    def test_thread_whose_fork_was_lost_outlives_its_leader(self):
        self.start(self.tiny)
        self.recording.lost(1)
        self.runs(self.tiny, 1, tid=101)
        self.recording.exit(PID)
        self.let_rounds_pass()
        self.runs(self.tiny, 2, tid=101)
        self.check(3)

    def test_exec_by_a_thread_survives_the_exit_of_the_leader(self):
        self.start(self.other)
        self.recording.thread(PID, 101)
        self.recording.exit(PID)
        self.recording.exec(PID)
        self.start(self.tiny)
        self.let_rounds_pass()
        self.runs(self.tiny, 1)
        self.check(1)

    def test_sample_just_after_the_exit_counts(self):
        self.start(self.tiny)
        self.recording.exit(PID)
        self.recording.round()
        self.runs(self.tiny, 1)
        self.check(1)

    def test_reused_pid_starts_afresh(self):
        self.start(self.other, CHILD)
        self.start(self.tiny, base=OTHER_BASE)
        self.runs(self.tiny, 1, base=OTHER_BASE)
        self.recording.exit(PID)
        self.recording.fork(PID, CHILD)
        self.runs(self.tiny, 2, base=OTHER_BASE)
        self.let_rounds_pass()
        self.runs(self.other, 4)
        self.check(1, other=4)

    def fork_many(self, children, rounds):
        """A server with 500 mappings starts short-lived children, one at a time."""
        self.start(self.tiny)
        for i in range(500):
            self.recording.mmap(PID, OTHER_BASE + i * 0x2000, 0x1000, 0, f"/gone/lib{i}.so")
        for pid in range(1000, 1000 + children):
            self.recording.fork(pid, PID)
            self.runs(self.tiny, 1, pid)
            self.recording.exit(pid)
            if rounds and pid % 100 == 0:
                self.recording.round()

    def test_many_short_lived_children(self):
        self.fork_many(10_000, rounds=True)
        self.check(10_000)

    def test_many_short_lived_children_without_rounds(self):
        self.fork_many(10_000, rounds=False)
        self.check(10_000)


class Mappings(Scenario):
    def test_old_mmap_record(self):
        self.start(self.tiny, kind=Type.MMAP)
        self.runs(self.tiny, 1)
        self.check(1)

    def test_later_mapping_replaces_an_earlier_one(self):
        for program, copies in ((self.tiny, 1), (self.other, 2), (self.tiny, 4)):
            self.start(program)
            self.runs(program, copies)
        self.check(5, other=2)

    def test_anonymous_and_data_mappings_replace_code(self):
        for path, code in (("//anon", True), ("/gone/table", False)):
            self.start(self.tiny)
            self.runs(self.tiny, 1)
            self.recording.mmap(PID, BASE - 0x10000, 0x20000, 0, path, code=code)
            self.runs(self.tiny, 4)
        self.check(2)

    def test_pieces_of_a_split_mapping_keep_their_offsets(self):
        for start, size in ((BASE, 0x1000), (BASE + 0x400, 0x400), (BASE - 0x1000, 0x2000),
                            (CODE + 0x1000, 0x1000), (CODE + 0x1000, 0x9000)):
            self.recording.mmap(PID, BASE, 0x4000, 0, self.tiny.path)
            self.recording.mmap(PID, start, size, 0, "/gone/patch")
            self.runs(self.tiny, 1)
        self.check(5)

    def test_middle_of_a_split_mapping_changes_hands(self):
        self.recording.mmap(PID, BASE, 0x4000, 0, self.tiny.path)
        self.runs(self.tiny, 1)
        self.start(self.other)
        self.runs(self.other, 2)
        self.check(1, other=2)

    def test_file_mapped_twice_in_one_process(self):
        for base in (BASE, OTHER_BASE):
            self.start(self.tiny, base=base)
        self.runs(self.tiny, 1)
        self.runs(self.tiny, 2, base=OTHER_BASE)
        self.check(3)


class Order(Scenario):
    def test_sample_stored_before_its_mmap(self):
        self.runs(self.tiny, 1, time=200)
        self.start(self.tiny, time=100)
        self.recording.round()
        self.check(1)

    def test_mmap_stored_in_the_next_round(self):
        """The rounds are longer than one read, so the reader must really wait."""
        self.let_rounds_pass()
        self.runs(self.tiny, 10_000, time=2000)
        self.recording.round()
        self.runs(self.tiny, 20_000, time=3000)
        self.start(self.tiny, time=1000)
        self.let_rounds_pass()
        self.check(30_000)

    def test_sample_older_than_the_mmap_is_unmapped(self):
        self.start(self.tiny, time=100)
        self.runs(self.tiny, 1, time=101)
        self.runs(self.tiny, 2, time=99)
        self.check(1)

    def test_sample_stored_after_its_mapping_was_replaced(self):
        self.start(self.tiny, time=100)
        self.start(self.other, time=300)
        self.runs(self.other, 1, time=400)
        self.runs(self.tiny, 2, time=200)
        self.recording.round()
        self.runs(self.tiny, 4, time=250)
        self.check(6, other=1)

    def test_sample_stored_after_exec_and_exit(self):
        self.start(self.tiny, time=100)
        self.recording.exec(PID, time=300)
        self.recording.exit(PID, time=400)
        self.recording.round()
        self.runs(self.tiny, 1, time=200)
        self.runs(self.tiny, 2, time=350)
        self.check(1)

    def test_fork_stored_before_the_mmap_that_it_inherits(self):
        self.runs(self.tiny, 1, CHILD, time=400)
        self.recording.fork(CHILD, PID, time=200)
        self.recording.round()
        self.start(self.other, time=300)
        self.start(self.tiny, time=100)
        self.check(1)

    def test_mmap_stored_before_the_exec_that_led_to_it(self):
        self.start(self.tiny, time=200)
        self.runs(self.tiny, 1, time=300)
        self.recording.round()
        self.recording.exec(PID, time=100)
        self.runs(self.tiny, 2, time=400)
        self.check(3)

    def test_records_of_one_time_keep_their_order(self):
        for program in [self.other] * 20 + [self.tiny]:
            self.start(program, time=0)
        self.runs(self.tiny, 1)
        self.check(1)

    def live_at_random(self, rng, steps):
        """Adds one record a step, in time order. Returns how many samples each program got."""
        running, counts = {PID: self.tiny}, Counter()
        self.start(self.tiny)
        for _ in range(steps):
            pid, other_pid = rng.choice(list(running)), rng.randrange(PID, PID + 12)
            action = rng.choice(["sample"] * 5 + ["fork", "map", "map", "exec", "exit"])
            if action == "fork" and other_pid not in running:
                self.recording.fork(other_pid, pid)
                running[other_pid] = running[pid]
            elif action == "map":
                running[pid] = rng.choice((self.tiny, self.other))
                self.start(running[pid], pid)
            elif action == "exec":
                self.recording.exec(pid)
                running[pid] = None
            elif action == "exit" and len(running) > 1:
                self.recording.exit(pid)
                del running[pid]
            else:
                self.runs(running[pid] or self.tiny, 1, pid)
                counts[running[pid]] += 1
        return counts

    def test_random_lives_stored_ring_by_ring(self):
        rng = random.Random(1)
        counts = self.live_at_random(rng, 12_000)
        # In each round perf drains four rings, each up to a slightly later moment.
        cpus = [rng.randrange(4) for _ in self.recording.records]
        stored = {}
        for i, (cpu, record) in enumerate(zip(cpus, self.recording.records)):
            stored.setdefault((i + (3 - cpu) * 30) // 100, []).append((cpu, i, record))
        self.recording.records = []
        for _, records in sorted(stored.items()):
            self.recording.records += [record for *_, record in sorted(records)]
            self.recording.round()
        self.check(counts[self.tiny], other=counts[self.other])


class Linkers(tiny.TestCase):
    def check(self, *flags, segments=1, **options):
        program = tiny.build(*flags)
        self.assertEqual(len(program.code_segments()), segments)
        self.assert_traces(program.recording(3, **options), laps(3), program)

    def check_lld(self, *flags, **options):
        tools.require(tools.LLD)
        self.check(f"-B{tools.LLVM_BIN}", "-fuse-ld=lld", *flags, **options)

    def test_gnu_ld_fixed_address(self):
        self.check("-no-pie", base=0)

    def test_gnu_ld_code_in_the_first_page(self):
        self.check("-Wl,-z,noseparate-code")

    def test_gnu_ld_huge_alignment(self):
        self.check("-Wl,-z,max-page-size=0x200000")

    def test_gnu_ld_two_code_segments(self):
        self.check("-DFAR", "-Wl,--section-start=.far=0x800000", segments=2)

    def test_lld_segments_share_a_file_page(self):
        self.check_lld()

    def test_lld_fixed_address(self):
        self.check_lld("-no-pie", base=0)

    def test_lld_alignment_above_the_page_size(self):
        self.check_lld("-DSHIFT=0x5240", "-Wl,-z,max-page-size=0x10000")

    def test_lld_large_pages(self):
        self.check_lld("-Wl,-z,max-page-size=0x10000", page=0x10000)

    def test_lld_two_code_segments(self):
        self.check_lld("-DFAR", "-Wl,--section-start=.far=0x800000", segments=2)

    def test_branch_between_binaries_counts_in_both(self):
        library = tiny.library()
        recording = self.tiny.recording(1)
        library.load(recording, base=OTHER_BASE)
        recording.sample(PID, library.stack(base=OTHER_BASE), copies=2)
        recording.sample(PID, [(OTHER_BASE + library.labels["returns"],
                                BASE + self.tiny.labels["back"])], copies=4)
        self.assert_traces(recording, laps(1) + Counter({(OUTSIDE, "back", None): 4}))
        self.assert_traces(recording, laps(2) + Counter({("returns", OUTSIDE, None): 4}), library)


class Matching(tiny.TestCase):
    GONE = "/gone/elsewhere"

    def check(self, recording, program=None, **options):
        self.assert_no_warning(self.assert_traces(recording, laps(3), program, **options))

    def with_listed_id(self, program, path=GONE, sized=True):
        recording = program.recording(path=path)
        recording.list_build_id("/gone/before", b"1" * 20)
        recording.list_build_id(path, program.build_id, sized)
        recording.list_build_id("/gone/later", b"2" * 20)
        return recording

    def with_id_record(self, program, path=GONE):
        """perf inject -b sends it between the mmap and the first sample."""
        recording = program.recording(path=path)
        recording.records.insert(2, stream.build_id_record(path, program.build_id))
        return recording

    def check_each_source_of_ids(self, program):
        self.check(program.recording(path=self.GONE, build_id=program.build_id), program)
        self.check(self.with_id_record(program), program, layouts=["pipe"])
        for sized in (True, False):
            self.check(self.with_listed_id(program, sized=sized), program, layouts=["file"])

    def test_by_build_id(self):
        self.check_each_source_of_ids(self.tiny)

    def test_by_build_id_of_8_bytes(self):
        self.check_each_source_of_ids(tiny.build("-Wl,--build-id=0x0123456789abcdef"))

    def test_by_build_id_of_16_bytes(self):
        self.check_each_source_of_ids(tiny.build("-Wl,--build-id=md5"))

    def test_renamed_copy_by_the_build_id_on_disk(self):
        self.check(self.tiny.recording(), binary=self.tiny.copy(self.tmp / "c++ copy"))

    def test_stripped_binary_ran_and_the_full_one_is_named(self):
        tools.run("strip", self.tiny.path, "-o", self.tmp / "stripped")
        self.check(self.tiny.recording(path=self.tmp / "stripped"))

    def test_copies_of_one_build_add_up(self):
        recording = self.tiny.recording(1)
        self.tiny.load(recording, CHILD, path=self.tiny.copy(self.tmp / "copy"))
        recording.sample(CHILD, self.tiny.stack(), copies=2)
        self.check(recording)
        self.check(recording, binary=False)

    def test_without_build_id_by_resolved_path(self):
        program = tiny.build(NO_ID)
        (self.tmp / "link").symlink_to(program.path)
        (self.tmp / "folder").symlink_to(program.path.parent)
        for name in (program.path, "link", "out/../folder/tiny"):
            self.check(program.recording(), program, binary=name, cwd=self.tmp)
        self.check(program.recording(path=self.tmp / "link"), program)

    def test_without_build_id_a_renamed_copy_matches(self):
        """gcc and clang give no build ID unless they were configured to."""
        program = tiny.build(NO_ID)
        self.assert_traces(program.recording(), laps(3), program,
                           binary=program.copy(self.tmp / "copy"))

    def test_name_alone_is_a_warning(self):
        messages = self.assert_traces(self.tiny.recording(path="/gone/tiny"), laps(3))
        self.assert_finding(messages, "matched-by-name")

    def test_deleted_file_by_build_id(self):
        path = f"{self.tiny.path} (deleted)"
        recording = self.tiny.recording(path=path, build_id=self.tiny.build_id)
        self.check(recording)
        self.check(recording, binary=False)
        self.check(self.with_listed_id(self.tiny, path), layouts=["file"])

    def test_deleted_file_without_a_recorded_id_is_a_warning(self):
        for program in (self.tiny, tiny.build(NO_ID)):
            with self.subTest(has_id=bool(program.build_id)):
                recording = program.recording(path=f"{program.path} (deleted)")
                messages = self.assert_traces(recording, laps(3), program)
                self.assert_finding(messages, "matched-by-name")

    def test_recorded_id_beats_the_file_at_the_path(self):
        self.check(self.tiny.recording(path=tiny.rebuilt().path, build_id=self.tiny.build_id))

    def test_builds_that_took_turns_at_one_path_stay_apart(self):
        new = tiny.rebuilt()
        recording = self.tiny.recording(path=new.path, build_id=self.tiny.build_id)
        new.load(recording, CHILD, build_id=new.build_id)
        recording.sample(CHILD, new.stack(), copies=4)
        self.check(recording)
        self.assert_traces(recording, laps(4), new)

    def test_successor_at_a_path_is_identified_anew(self):
        """A program may be deployed again while a long recording runs."""
        recording, new = Stream(), tiny.rebuilt()
        for pid, program in (PID, self.tiny), (CHILD, new):
            program.load(recording, pid, path="/gone/app", inode=pid)
            recording.add(stream.build_id_record("/gone/app", program.build_id))
            recording.sample(pid, program.stack(), copies=3)
            recording.round()
            recording.round()
        self.assert_traces(recording, laps(3), new, layouts=["pipe"])

    def test_another_build_is_refused_with_both_ids(self):
        """The code is the same, so only the ID can tell."""
        old = tiny.build("-Wl,--build-id=0x" + "ab" * 20)
        path = self.tiny.path
        for layout, recording in (("pipe", old.recording(path=path, build_id=old.build_id)),
                                  ("pipe", self.with_id_record(old, path)),
                                  ("file", self.with_listed_id(old, path)),
                                  ("file", old.recording())):
            messages = self.convert(recording, layout=layout, status=3).stderr
            self.assertIn(old.build_id.hex(), messages)
            self.assertIn(self.tiny.build_id.hex(), messages)
            self.assert_outputs()

    def test_another_build_without_recorded_ids_is_refused_by_its_code(self):
        messages = self.convert(tiny.rebuilt().recording(path=self.tiny.path), status=3).stderr
        self.assertIn("another build", messages)
        self.assert_outputs()

    def test_rebuild_at_the_recorded_path_is_explained_when_no_id_was_recorded(self):
        """A pipe of perf 6.1 has no IDs. The user kept a copy, and then ran make."""
        path = tiny.rebuilt().copy(self.tmp / "tiny")
        recording = self.tiny.recording(path=path)
        self.assertIn("move it away", self.convert(recording, layout="pipe", status=3).stderr)
        path.unlink()
        self.assert_finding(self.assert_traces(recording, laps(3), layouts=["pipe"]),
                            "matched-by-name")


class Choice(Scenario):
    def run_through_a_wrapper(self):
        self.start(self.other)
        self.runs(self.other, 1)
        self.recording.exec(PID)
        self.start(self.tiny)
        self.runs(self.tiny, 3)

    def test_wrapper_does_not_hide_the_named_program(self):
        self.run_through_a_wrapper()
        self.check(3)

    def test_two_programs_are_listed_with_their_shares(self):
        self.run_through_a_wrapper()
        messages = self.convert(self.recording, binary=False, status=3).stderr
        self.assertRegex(messages, r"/tiny \(75.*/other \(25.*-x")
        self.assert_outputs()

    def test_default_is_the_one_program_with_samples(self):
        self.start(self.other, CHILD)
        self.start(tiny.library(), base=OTHER_BASE)
        self.runs(tiny.library(), 8, base=OTHER_BASE)
        self.start(self.tiny)
        self.runs(self.tiny, 1)
        self.assert_traces(self.recording, laps(1), binary=False)

    def test_default_may_be_static(self):
        program = tiny.build("-no-pie", "-static")
        self.assert_traces(program.recording(base=0), laps(3), program, binary=False)

    def test_default_is_not_confused_by_jit_code_in_a_memfd(self):
        self.start(self.tiny)
        self.runs(self.tiny, 1)
        self.recording.mmap(PID, OTHER_BASE, 0x1000, 0, "/memfd:jit (deleted)")
        self.recording.sample(PID, [(OTHER_BASE + 16, OTHER_BASE)])
        self.assert_traces(self.recording, laps(1), binary=False)


class Folder(Scenario):
    def add(self, program, copies, **options):
        pid = PID + len(self.recording.records)
        self.start(program, pid, **options)
        self.runs(program, copies, pid)

    def write(self, *args, formats="bolt-preagg", **options):
        choice = ("--formats", formats) if formats else ()
        return self.feed("convert", self.recording, "--out-dir", self.out, *choice, *args,
                         **options).stderr

    def sizes(self):
        """How many samples each profile has."""
        return sorted(int(path.read_text().split()[-1]) for path in self.out.iterdir())

    def test_every_binary_with_samples_gets_its_profile(self):
        self.add(self.tiny, 1)
        self.add(tiny.library(), 2)
        self.add(self.other, 0)
        self.write()
        self.assert_outputs("tiny.preagg", "libtiny.so.preagg")
        self.assertEqual(self.tiny.traces(self.out / "tiny.preagg"), laps(1))
        self.assertEqual(tiny.library().traces(self.out / "libtiny.so.preagg"), laps(2))

    def test_default_formats_equal_the_named_outputs(self):
        self.add(self.tiny, 1)
        self.write("--llvm", self.tmp / "tiny.afdo", "--bolt", self.tmp / "tiny.fdata", formats="")
        self.assert_outputs("tiny.afdo", "tiny.fdata")
        for path in self.out.iterdir():
            self.assertEqual(path.read_bytes(), (self.tmp / path.name).read_bytes())

    def test_folder_is_created_with_its_parents(self):
        self.add(self.tiny, 1)
        self.out = self.out / "a" / "b"
        self.write()
        self.assert_outputs("tiny.preagg")

    def test_named_copy_stands_in_for_a_file_that_is_gone(self):
        self.add(self.tiny, 1, path="/gone/tiny", build_id=self.tiny.build_id)
        self.add(self.other, 2, path="/gone/other", build_id=self.other.build_id)
        self.write("-x", self.tiny.path, "-x", self.other.path)
        self.assertEqual(self.sizes(), [1, 2])

    def test_named_binary_that_gets_no_profile_is_mentioned(self):
        self.add(self.tiny, 1)
        self.assertIn(str(self.other.path), self.write("-x", self.other.path, status=None))

    def test_namesakes_keep_their_own_profiles(self):
        for i, program in enumerate((self.tiny, tiny.rebuilt(), tiny.build(NO_ID),
                                     tiny.rebuilt(NO_ID))):
            self.add(program, 2**i)
        self.write()
        self.assertEqual(self.sizes(), [1, 2, 4, 8])

    def test_name_made_up_for_a_namesake_replaces_no_other_profile(self):
        self.add(tiny.build(NO_ID), 1)
        self.add(tiny.rebuilt(NO_ID), 2)
        self.write()
        taken = min(self.out.iterdir()).stem
        for path in self.out.iterdir():
            path.unlink()
        self.add(self.other, 4, path=self.other.copy(self.tmp / taken))
        self.write()
        self.assertEqual(self.sizes(), [1, 2, 4])

    def test_odd_names_give_plain_files_inside_the_folder(self):
        program = tiny.build(NO_ID)
        names = ("...", "-rf", "a\nb", "a\tb", "\033[2J", "x" * 255, "x" * 254, "a b", "%n%s",
                 "é" * 127)
        for i, name in enumerate(names):
            program.copy(self.tmp / "bin" / name)
            self.add(program, i + 1, path=f"{self.out}/../bin/{name}")
        self.add(program, 99, path="../../escape")
        self.add(program, 99, path=f"{self.tmp}/bin/..")
        self.write()
        self.assertEqual(self.sizes(), list(range(1, len(names) + 1)))
        self.assertEqual(sorted(os.listdir(self.tmp)), ["bin", "out", "perf.data"])
        self.assertEqual(sorted(os.listdir(self.tmp / "bin")), sorted(names))
        for name in os.listdir(self.out):
            self.assertTrue(name.isprintable() and name[0] not in "-.", repr(name))

    def test_unfit_libraries_are_skipped(self):
        os.mkfifo(self.tmp / "fifo.so")
        self.add(self.tiny, 1)
        self.add(tiny.library("-g0", name="libbare.so"), 1)
        self.add(self.other, 1, path="/gone/libgone.so")
        self.add(self.other, 1, path=self.tmp / "fifo.so")
        self.add(self.other, 1, build_id=b"an earlier build")
        self.assert_finding(self.write(formats="llvm,bolt"), "binary-skipped", 7)
        self.assert_outputs("tiny.afdo", "tiny.fdata", "libbare.so.fdata")

    def test_folder_without_any_profile_is_a_failure(self):
        self.add(self.tiny, 1, path="/gone/tiny")
        self.assertIn("/gone/tiny", self.write(status=3))
        self.assert_outputs()

    def test_profile_does_not_replace_the_recording(self):
        self.add(self.tiny, 1)
        path = self.save(self.recording.file(), "out/tiny.fdata")
        tools.perf_fdo("convert", "-i", path, "--out-dir", self.out, status=None)
        self.assertTrue(path.read_bytes() == self.recording.file())
