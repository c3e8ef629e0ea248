# SPDX-License-Identifier: GPL-2.0-only
"""dlfilter-fdo.so in a real perf script, of the old and of the new kind."""

import json
import re

from lib import builds, kernel, stream, tiny, tools
from lib.stream import Event, Read, Sample, Stream

DLFILTER = tools.BUILD / "dlfilter-fdo.so"
FORMATS = ("llvm", "llvm-text", "bolt", "bolt-preagg")
PID = tiny.PID


class InOldPerf(tiny.TestCase):
    def perf(self):
        tools.require("perf")
        return "perf"

    def script(self, recording, *dlargs, options=(), **run_options):
        if isinstance(recording, Stream):
            recording = self.save(recording.file())
        return tools.run(self.perf(), "script", "-i", recording, "-F", "tid", *options,
                         "--dlfilter", DLFILTER, *(f"--dlarg={word}" for word in dlargs),
                         **run_options)

    def traces(self, recording, *dlargs, **options):
        self.script(recording, f"--binary={self.tiny.path}", f"--bolt-preagg={self.profile}",
                    *dlargs, **options)
        return self.tiny.traces(self.profile)

    def assert_same_folders(self, recording, *dlargs):
        """Returns the names of the files."""
        ours, theirs = self.tmp / "dlfilter", self.tmp / "command"
        formats = f"--formats={','.join(FORMATS)}"
        self.script(recording, f"--out-dir={ours}", formats, "--show=none", *dlargs)
        tools.perf_fdo("convert", "-i", recording, "--out-dir", theirs, formats)
        names = sorted(path.name for path in theirs.iterdir())
        self.assertEqual(sorted(path.name for path in ours.iterdir()), names)
        for name in names:
            self.assertEqual((ours / name).read_bytes(), (theirs / name).read_bytes(), name)
        return names

    def test_writes_the_commands_profiles_of_a_pie_and_its_libraries(self):
        names = self.assert_same_folders(builds.build("c_clang").recording)
        self.assertIn("c_clang.afdo", names)
        self.assertTrue([name for name in names if name.startswith(("libc.so", "ld-linux"))])

    def test_writes_counts_that_give_the_same_profile(self):
        self.script(self.tiny.recording(), f"--counts={self.out / 'counts'}", "--interval=1ms")
        self.assert_traces((self.out / "counts").read_bytes(), tiny.laps(3))

    def test_repairs_the_faults_of_the_named_hardware(self):
        build, recording = builds.build("c_clang"), self.tmp / "faulty.data"
        tools.emulate(build.binary, 20, output=recording, period=builds.PERIOD, cpu="zen4",
                      quirks=("doubled", "wrong-path", "fused", "interrupt", "no-freeze"))
        self.assert_same_folders(recording, "--hardware=amd-lbrv2")
        report = self.script(recording, "--hardware=amd-lbrv2", "--json", "--show=none").stdout
        self.assertIn("amd-lbrv2", json.dumps(json.loads(report)))

    def two_processes(self):
        recording = Stream()
        for pid, copies in (PID, 2), (PID + 1, 5):
            recording.exec(pid)
            self.tiny.load(recording, pid=pid)
            recording.sample(pid, self.tiny.stack(), time=pid * 10**9, copies=copies)
        return recording

    def test_honours_perfs_own_selection(self):
        recording = self.two_processes()
        self.assertEqual(self.traces(recording), tiny.laps(7))
        self.assertEqual(self.traces(recording, options=("--pid", PID + 1)), tiny.laps(5))
        self.assertEqual(self.traces(recording, options=("--time", f",{PID}.5")), tiny.laps(2))
        self.assertEqual(self.traces(recording, f"--pid={PID}"), tiny.laps(2))

    def test_follows_a_mapping_that_is_replaced(self):
        recording, other = self.tiny.recording(3), tiny.library()
        other.load(recording)
        recording.sample(PID, other.stack(), copies=4)
        self.tiny.load(recording)
        recording.sample(PID, self.tiny.stack())
        self.assertEqual(self.traces(recording), tiny.laps(4))

    def test_keeps_count_over_more_pages_than_it_remembers(self):
        recording = self.tiny.recording(1)
        for first in range(1, 80000, 2000):
            pages = range(first << 12, first + 2000 << 12, 2 << 12)
            recording.sample(PID, [(page, page + 4096) for page in pages])
            recording.sample(PID, self.tiny.stack())
        self.assertEqual(self.traces(recording), tiny.laps(41))

    def test_shows_the_samples_that_were_asked_for(self):
        recording = self.tiny.recording(0)
        stacks = {
            1: tiny.LAP,
            2: (*tiny.LAP[:2], (0, 0), *tiny.LAP[2:]),
            3: (("skips", "work"), *tiny.LAP[2:]),
            4: ((0x1000, 0x2000),),
            5: (),
        }
        for number, stack in stacks.items():
            recording.thread(PID, PID + number)
            recording.sample(PID, self.tiny.stack(stack), tid=PID + number, ip=tiny.BASE)

        def shown(*dlargs):
            return [int(tid) - PID for tid in self.script(recording, *dlargs).stdout.split()]

        self.assertEqual(shown("--show=valid"), [1, 2, 3])
        self.assertEqual(shown("--show=faulty"), [2, 3, 4])
        self.assertEqual(shown("--show=faulty", f"--bolt={self.profile}"), [2, 3, 4])
        self.assertEqual(shown(f"--bolt={self.profile}"), [1, 2, 3, 4, 5])
        self.assertEqual(shown("--show=none", f"--bolt={self.profile}"), [])

    def test_counts_a_group_once(self):
        layout = stream.USUAL | Sample.IDENTIFIER | Sample.READ
        events = [Event(layout, Read.GROUP | Read.ID, ids=(number,)) for number in (1, 2, 3)]
        recording = Stream(*events)
        recording.exec(PID)
        self.tiny.load(recording)
        for value in 100, 200:
            recording.sample(PID, self.tiny.stack())
            recording.records[-1] = recording.records[-1].replace(
                3 * stream.words(stream.JUNK, 1), stream.words(value, 1, value, 2, value, 3))
        shown = self.script(recording, f"--bolt-preagg={self.profile}").stdout
        self.assertEqual(len(shown.split()), 6)
        self.assertEqual(self.tiny.traces(self.profile), tiny.laps(2))

    def assert_same_stacks(self, recording):
        path = self.save(recording.file())
        self.script(path, f"--folded={self.profile}")
        expected = tools.perf_fdo("convert", "-i", path, "--folded", "-").stdout
        self.assertEqual(self.profile.read_text(), expected)
        return expected

    def address(self, label):
        return tiny.BASE + self.tiny.labels[label]

    def test_folds_callchains(self):
        recording = self.tiny.recording(0, Event(stream.USUAL | Sample.CALLCHAIN))
        recording.sample(PID, frames=(stream.IN_USER, self.address("work"), self.address("back")))
        self.assertRegex(self.assert_same_stacks(recording), r"^tiny;\w+;work 1\n")

    def test_refuses_at_the_start_what_cannot_work(self):
        binary = f"--binary={self.tiny.path}"
        for dlargs, message in (
                ((), "nothing to do"),
                (("--colour",), "unknown option --colour"),
                (("--show=some",), "--show takes"),
                ((binary, f"--llvm={self.out}/none/x"), "cannot write"),
                ((f"--binary={self.out}/none", f"--llvm={self.profile}"), "No such file"),
                ((f"--bolt={self.profile}", "--hardware=abacus"), "unknown hardware"),
                ((f"--bolt={self.profile}", "--output=x"), "cannot write a stream"),
                ((f"--bolt={self.profile}", f"--vmlinux={self.tiny.path}"), "own -k")):
            result = self.script(self.tiny.recording(), *dlargs, status=None)
            self.assertIn(message, result.stderr)
            self.assertNotEqual(result.returncode, 0)
            self.assertEqual(result.stdout, "")
        self.assert_outputs()

    def test_refuses_a_kernel_that_perf_has_no_file_for(self):
        recording = Stream(Event(branches=stream.Branch.ANY | stream.Branch.KERNEL))
        recording.sample(PID, [(tiny.KERNEL + 9, tiny.KERNEL)], misc=stream.MISC_KERNEL)
        self.assertIn("-k VMLINUX", self.script(recording, f"--llvm={self.profile}",
                                                status=3).stderr)
        self.assert_outputs()

    def test_writes_the_commands_profile_of_a_kernel(self):
        vmlinux, path = kernel.vmlinux().path, self.save(kernel.Recording().run(copies=3).file())
        self.script(path, f"--vmlinux={vmlinux}", f"--bolt-preagg={self.profile}",
                    "--hardware=amd-lbrv2", options=("-k", vmlinux))
        expected = tools.perf_fdo("convert", "-i", path, "-k", vmlinux, "--bolt-preagg", "-")
        self.assertEqual(self.profile.read_text(), expected.stdout)

    def test_fails_without_a_profile(self):
        result = self.script(self.tiny.recording(), f"--binary={tiny.library().path}",
                             f"--bolt={self.profile}", status=3)
        self.assertIn("has no samples", result.stderr)
        self.assertEqual(len(result.stdout.split()), 3)
        self.assert_outputs()

    def test_is_listed(self):
        listing = tools.run(self.perf(), "script", "--list-dlfilters", cwd=tools.BUILD).stdout
        self.assertRegex(listing, r"dlfilter-fdo.so +Write AutoFDO")


class InNewPerf(InOldPerf):
    def perf(self):
        return tools.new_perf()

    def test_folds_merged_callchains(self):
        deferring = Event(stream.USUAL | Sample.CALLCHAIN, flags=3 << 38)
        recording = self.tiny.recording(0, deferring)
        work, back = self.address("work"), self.address("back")
        for cookie, frames in (7, (work, back)), (8, (back,)), (9, None):
            recording.sample(PID, ip=work, frames=(stream.DEFERRED, cookie))
            if frames:
                recording.user_frames(PID, cookie, frames)
        self.assertEqual(len(self.assert_same_stacks(recording).splitlines()), 3)


class Exports(tools.TestCase):
    def test_are_only_the_entry_points(self):
        names = re.findall(r"\S+$", tools.run("nm", "-D", "--defined-only", DLFILTER).stdout,
                           re.MULTILINE)
        self.assertCountEqual(names, ("start", "stop", "filter_event", "filter_description",
                                      "perf_dlfilter_fns"))
