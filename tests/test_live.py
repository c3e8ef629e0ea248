# SPDX-License-Identifier: GPL-2.0-only
"""Recordings that perf makes here and now, with the system's perf and with a newer one."""

import re
import shutil
import struct
from collections import Counter
from itertools import product

from lib import stream, tools
from lib.filtering import WithPerf
from lib.stream import DEFERRED, IN_USER, Type, frames_of, type_of
from lib.tiny import LAYOUTS

CLOCK = ("-e", "cpu-clock", "-F", "2000")


class Live(WithPerf):
    recorder = "perf"

    def setUp(self):
        super().setUp()
        self.program = self.tmp / "phases"
        tools.run("gcc", "-O1", "-fno-omit-frame-pointer", "-pthread",
                  tools.PROGRAMS / "live" / "phases.c", "-o", self.program)

    def record(self, layout, *args):
        """Returns the path of the recording."""
        path = self.tmp / "live"
        shutil.rmtree(path, ignore_errors=True)
        path.unlink(missing_ok=True)
        result = self.perf("record", "--no-bpf-event", "-N",
                           "-o", path if layout == "file" else "-", *args,
                           perf=self.recorder, status=None)
        if result.returncode:
            self.skipTest(f"perf record {' '.join(map(str, args[:-1]))} does not work here")
        return self.save(result.stdout, "live") if layout == "pipe" else path

    def folded(self, path, *args):
        lines = tools.perf_fdo("convert", "-i", path, "--folded", "-", *args).stdout.splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines)
        return Counter({stack: int(count) for stack, count in pairs})


class AnyPerf:
    def test_streams_pass_as_they_are(self):
        for (fields, *args), layout in product(
                (("comm,tid,time,event,dso", *CLOCK, "-g", self.program),
                 ("comm,tid,time,event,trace", "-e", "sched:sched_process_exec", "true")), LAYOUTS):
            data = self.record(layout, *args).read_bytes()
            expected = self.script(data, fields, perf=self.recorder)
            self.assertTrue(expected)
            for to in LAYOUTS:
                filtered = self.filter(data, layout=layout, to=to)
                self.assert_same(self.script(filtered, fields, perf=self.recorder), expected)
                if layout == to == "pipe":
                    self.assert_same(filtered, data)

    def test_perf_6_1_shows_every_sample_of_every_form(self):
        for layout, *flags in (("file",), ("pipe",), ("file", "-z"), ("pipe", "-z"),
                               ("file", "--threads"), ("file", "--threads=package", "-z")):
            path = self.record(layout, *CLOCK, "-g", *flags, self.program, "threads")
            expected = self.perf("script", "-i", path, "-F", "tid,time", "-G", "--ns",
                                 perf=self.recorder).stdout.splitlines()
            self.assertGreater(len(expected), 20)
            for to in self.tmp / "old", "-":
                with self.subTest(layout=layout, flags=flags, to=to):
                    data = tools.perf_fdo("filter", "-i", path, "--compat=6.1", "-o", to,
                                          text=False).stdout or to.read_bytes()
                    shown = self.script(data, "tid,time", "-G", "--ns")
                    self.assert_same(*(sorted(line.split()[:2] for line in lines)
                                       for lines in (shown, expected)))

    def test_window_keeps_only_the_marked_phase(self):
        window = ("--start-on", "syscalls:sys_enter_write if fd == 9",
                  "--stop-on", "syscalls:sys_enter_write if fd == 10")
        for layout in LAYOUTS:
            path = self.record(layout, "-e", "cpu-clock/period=500000/",
                               "-e", "syscalls:sys_enter_write", self.program)
            before = self.folded(path, "-e", "cpu-clock")
            after = self.folded(path, *window)
            phases = [f"phases;{name}" for name in ("warm_up", "serve", "rest")]
            self.assertGreater(min(before[phase] for phase in phases), 5)
            self.assertEqual([after[phase] for phase in phases], [0, before["phases;serve"], 0])
            data = self.filter(path.read_bytes(), *window, "--compat=6.1", layout=layout)
            names = Counter(line.split()[-1] for line in self.script(data, "tid"))
            self.assertEqual((names[b"serve"], names[b"rest"]), (before["phases;serve"], 0))

    def test_folded_stacks_are_what_perf_script_shows(self):
        path = self.record("file", *CLOCK, "-g", self.program, "threads")
        text = self.perf("script", "-i", path, "-F", "comm,ip,sym", "--no-inline",
                         perf=self.recorder).stdout
        expected = Counter()
        for comm, *frames in (block.splitlines() for block in text.decode().split("\n\n") if block):
            names = (line.split(None, 1)[1] for line in reversed(frames))
            expected[";".join([comm.strip(), *names])] += 1
        # perf calls all that has no symbol unknown, and it knows the running kernel's vDSO.
        ours = Counter()
        for stack, count in self.folded(path).items():
            ours[re.sub(r"\[.*?\]", "[unknown]", stack)] += count
        self.assertEqual(ours.total(), expected.total())
        self.assertGreater((ours & expected).total(), 0.9 * expected.total())


class SystemPerf(AnyPerf, Live):
    pass


class NewPerf(AnyPerf, Live):
    # The two versions of perf choose differently among the aliases of other functions.
    LANDMARKS = ("main", "call_kernel", "vfs_read")

    def setUp(self):
        super().setUp()
        self.recorder = tools.new_perf()

    def record_deferred(self, layout, *args):
        data = self.record(layout, *CLOCK, "--call-graph", "fp,defer", *args, self.program,
                           "threads").read_bytes()
        if Type.DEFERRED not in map(type_of, stream.parse(data).records):
            self.skipTest("this kernel does not defer callchains")
        return data

    def chains(self, data, perf):
        """For each sample, its thread, its time and the names of its frames."""
        text = self.perf_reads(data, "script", "-F", "tid,time,ip,sym", "--ns", "--no-inline",
                               perf=perf).stdout
        samples = (block.splitlines() for block in text.decode().split("\n\n") if block.strip())
        chains = {tuple(head.split()): [line.split()[1].split("@")[0] for line in frames]
                  for head, *frames in samples}
        # At the time of a sample in execve(), the new program's frame is not mapped yet.
        return {key: names[:-1] if "do_execveat_common" in names else names
                for key, names in chains.items()}

    def test_deferred_frames_show_in_perf_6_1_and_survive_inject(self):
        for layout in LAYOUTS:
            data = self.record_deferred(layout)
            expected = self.chains(data, self.recorder)
            self.assertGreater(sum("call_kernel" in names for names in expected.values()), 20)
            old = self.filter(data, "--compat=6.1", layout=layout, to=layout)
            injected = self.perf_reads(self.filter(data, layout=layout), "inject", "-b",
                                       perf=self.recorder).stdout
            for found in self.chains(old, "perf"), self.chains(injected, self.recorder):
                self.assertEqual(found.keys(), expected.keys())
                for key, names in expected.items():
                    # perf 7.3 misses some records, and then shows the cookie as a frame.
                    if names[-1:] == ["[unknown]"]:
                        continue
                    self.assertEqual(len(found[key]), len(names), key)
                    self.assertEqual(*([name for name in each if name in self.LANDMARKS]
                                       for each in (found[key], names)))

    def test_every_sample_gets_the_frames_that_were_recorded_for_it(self):
        """With a ring of one page, records get lost."""
        for flags in (), ("-m", "1"):
            data = self.record_deferred("file", *flags)
            recorded = {}
            for item in stream.parse(data).records:
                if type_of(item) == Type.DEFERRED:
                    cookie, count = struct.unpack_from("<QQ", item, 8)
                    *frames, _, tid = struct.unpack_from(f"<{count}QII", item, 24)
                    recorded[tid, cookie] = (IN_USER, *frames) if frames else ()

            def chain(sample):
                tid, = struct.unpack_from("<I", sample, 20)
                frames = frames_of(sample)
                if frames[-2:-1] == (DEFERRED,):
                    frames = frames[:-2] + recorded.get((tid, frames[-1]), ())
                return sample[8:40], frames

            self.assert_same(sorted((sample[8:40], frames_of(sample))
                                    for sample in stream.samples_in(self.filter(data))),
                             sorted(map(chain, stream.samples_in(data))))
