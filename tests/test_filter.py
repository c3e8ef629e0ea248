# SPDX-License-Identifier: GPL-2.0-only
"""The filter is safe to leave in a pipe: what goes in comes out, and the profiles get written."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import unittest
from itertools import product
from subprocess import DEVNULL, PIPE

from lib import profiles, stream, tiny, tools
from lib.stream import USUAL, Event, Feature, Sample, Stream, Type, record, words
from lib.tiny import LAYOUTS, PID, laps

RECORDINGS = tools.TOP.parent / "shared" / "recordings"
PATIENCE = 30  # seconds after which a silent process counts as hung


class Filter(tiny.TestCase):
    def setUp(self):
        super().setUp()
        self.profiling = ("-x", self.tiny.path, "--bolt-preagg", self.profile)

    def filter(self, recording, *args, to="pipe", **options):
        """Returns the stream that comes out."""
        if to == "pipe":
            return self.feed("filter", recording, *args, **options).stdout
        result = self.feed("filter", recording, *args, "-o", self.tmp / "filtered", **options)
        self.assertEqual(result.stdout, b"")
        return (self.tmp / "filtered").read_bytes()

    def spawn(self, *command, **options):
        options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "bufsize": 0, **options}
        child = self.enterContext(subprocess.Popen(list(map(str, command)), **options))
        self.addCleanup(child.kill)
        return child

    def read_some(self, fd):
        self.assertTrue(select.select([fd], [], [], PATIENCE)[0], "no output")
        return os.read(fd, 1 << 16)

    def terminal(self):
        """Returns the screen's end and the program's end."""
        ends = pty.openpty()
        for fd in ends:
            self.addCleanup(os.close, fd)
        return ends

    def read_screen(self, screen, terminal):
        """All that has been written to the terminal so far."""
        os.write(terminal, b"<end>")
        text = b""
        while not text.endswith(b"<end>"):
            text += self.read_some(screen)
        return text.removesuffix(b"<end>")

    def assert_same(self, ours, theirs):
        """Like assertEqual(), which would take minutes to show a difference of long sequences."""
        for i, (a, b) in enumerate(zip(ours, theirs) if ours != theirs else ()):
            self.assertEqual(a, b, f"at index {i}")
        self.assertEqual(len(ours), len(theirs))


class Passing(Filter):
    def setUp(self):
        super().setUp()
        layout = USUAL | Sample.IDENTIFIER
        self.recording = recording = Stream(Event(layout, ids=(5, 3)),
                                            Event(layout | Sample.RAW, ids=(4,)))
        recording.features[Feature.HOSTNAME] = stream.text_feature("abc") + bytes(4)
        recording.sample(PID, self.tiny.stack(), time=200, copies=3000)
        self.tiny.load(recording, time=100)
        recording.round()
        recording.add(record(99, words(1, 2)))
        recording.auxtrace(bytes(range(256)) * 2000)
        recording.lost(1)
        recording.sample(PID, self.tiny.stack(), event=recording.events[1], copies=3000)
        recording.exit(PID)

    def test_pipe_passes_byte_for_byte(self):
        self.recording.tracing_data(b"unaligned", old=True)
        self.recording.add(stream.build_id_record("/gone/lib.so", b"1" * 20))
        for args in ((), self.profiling):
            self.assert_same(self.filter(self.recording, *args, layout="pipe"),
                             self.recording.pipe())

    def test_each_conversion_keeps_events_features_and_records(self):
        before = stream.parse(self.recording.file())
        for layout, to in product(LAYOUTS, LAYOUTS):
            with self.subTest(layout=layout, to=to):
                after = stream.parse(self.filter(self.recording, *self.profiling, layout=layout,
                                                 to=to))
                self.assertEqual((after.layout, after.events), (to, before.events))
                self.assertEqual(after.features[Feature.HOSTNAME],
                                 before.features[Feature.HOSTNAME])
                self.assert_same(after.records, self.recording.records)
                self.assertEqual(self.tiny.traces(self.profile), laps(6000))
                self.profile.unlink()

    def test_build_ids_survive_each_conversion(self):
        recording = self.tiny.recording(path="/gone/elsewhere")
        recording.list_build_id("/gone/elsewhere", self.tiny.build_id)
        data = recording.file()
        for to in ("file", "pipe", "pipe", "file"):
            data = self.filter(data, to=to)
            self.assert_traces(data, laps(3), layouts=["file"])

    def test_pipe_from_a_newer_file_suits_old_and_new_perf(self):
        """perf 6.1 refuses feature 33, and perf 7.3 takes 6.1's end marker for a damaged one."""
        marker = record(Type.FEATURE, words(Feature.END))
        self.assertIn(marker, self.filter(self.recording))
        self.recording.features[33] = words(1)
        data = self.filter(self.recording)
        self.assertNotIn(marker, data)
        self.assertNotIn(33, stream.parse(data).features)

    def test_event_announced_late_reaches_the_file(self):
        late = Event(USUAL | Sample.IDENTIFIER | Sample.CALLCHAIN, ids=(9,), size=136)
        self.recording.add(record(Type.ATTR, late.attr() + words(9)))
        self.recording.sample(PID, self.tiny.stack(), event=late)
        data = self.filter(self.recording, layout="pipe", to="file")
        self.assert_traces(data, laps(6001), layouts=["file"])

    def test_file_of_a_large_machine_fits_in_a_pipe(self):
        """perf record -p opens an event for each thread and CPU: here 100 and 96."""
        recording = self.tiny.recording(event=Event(ids=range(1, 9601)))
        self.assert_traces(self.filter(recording), laps(3), layouts=["pipe"])

    def test_stream_without_records_passes(self):
        data = self.filter(Stream(), layout="pipe", to="file")
        self.assertNotIn("warning", self.feed("filter", data).stderr)

    def test_cut_stream_makes_a_sound_file(self):
        for index in (3001, 3003, 3010):
            with self.subTest(stream.type_of(self.recording.records[index])):
                cut = self.recording.offset(index + 1, "pipe") - 4
                data = self.filter(self.recording.pipe()[:cut], layout="pipe", to="file")
                samples = 3000 + max(index - 3005, 0)
                self.assert_traces(data, laps(samples), layouts=["file"])

    def test_records_before_damage_are_passed_on(self):
        sound = self.recording.pipe()
        self.assert_same(self.filter(sound + bytes(64), layout="pipe", status=1), sound)

    def test_stream_passes_when_it_gives_no_profile(self):
        recording = self.tiny.recording(event=Event(USUAL & ~Sample.BRANCH_STACK))
        for to in LAYOUTS:
            data = self.filter(recording, *self.profiling, layout="pipe", to=to, status=3)
            self.assertEqual(stream.parse(data).records, recording.records)

    def test_records_come_out_while_the_input_is_open(self):
        recording = self.tiny.recording()
        early = recording.pipe()
        recording.round()
        child = self.spawn(tools.PERF_FDO, "filter")
        child.stdin.write(recording.pipe())
        received = b""
        while len(received) < len(early) and child.poll() is None:
            received += self.read_some(child.stdout.fileno())
        self.assertEqual(received[:len(early)], early)


class WithPerf(Filter):
    def setUp(self):
        super().setUp()
        tools.require("perf")
        # perf keeps its settings and a cache of binaries in the home folder.
        self.env = {**os.environ, "HOME": str(self.tmp), "DEBUGINFOD_URLS": "",
                    "PATH": f"{tools.BUILD}:{os.environ['PATH']}"}

    def perf(self, *args, **options):
        return tools.run("perf", *args, text=False, env=self.env, cwd=self.tmp, **options)

    def perf_reads(self, data, *args, **options):
        """Runs a perf command on a recording, through a pipe if it has that layout."""
        if stream.parse(data).layout == "pipe":
            return self.perf(*args, "-i", "-", input=data, **options)
        return self.perf(*args, "-i", self.save(data, "for-perf"), **options)

    def script(self, data, fields="tid,time,brstack"):
        # From a pipe perf shows the last two whether it is asked or not.
        return self.perf_reads(data, "script", "-F", f"{fields},ip,sym").stdout.splitlines()

    def shell(self, pipeline):
        return tools.run("bash", "-o", "pipefail", "-c", pipeline, env=self.env, cwd=self.tmp)


class PerfReads(WithPerf):
    def setUp(self):
        super().setUp()
        self.recording = self.tiny.recording(50, build_id=self.tiny.build_id)

    def outputs(self):
        return [self.filter(self.recording, *self.profiling, layout=layout, to=to)
                for layout, to in product(LAYOUTS, LAYOUTS)]

    def test_perf_agrees_with_the_builder_on_every_field(self):
        """Otherwise the builder and the reader might share a mistake."""
        known_to_perf_6_1 = stream.Branch.ANY | stream.Branch.HW_INDEX
        fields = Sample(sum(Sample)) & ~Sample.WEIGHT & ~Sample.AUX
        event = Event(fields, stream.Read.LOST | stream.Read.ID | stream.Read.TIME_ENABLED,
                      known_to_perf_6_1)
        for layout in LAYOUTS:
            line, = self.script(self.tiny.recording(1, event).encode(layout), "brstack")
            found = re.findall(rb"0x(\w+)/0x(\w+)/", line)
            self.assertEqual([(int(a, 16), int(b, 16)) for a, b in found], self.tiny.stack())

    def test_script_shows_the_same_samples(self):
        expected = self.script(self.recording.file())
        self.assertEqual(len(expected), 50)
        for data in self.outputs():
            self.assert_same(self.script(data), expected)

    def test_report_shows_the_same_branches(self):
        def report(data):
            text = self.perf_reads(data, "report", "-b", "--stdio", "-n", "-s", "dso_from").stdout
            return [line.split() for line in text.splitlines() if line and line[:1] != b"#"]

        for data in self.outputs():
            self.assertEqual(report(data), [[b"100.00%", b"200", b"tiny"]])

    def test_inject_passes_the_same_samples(self):
        expected = self.script(self.recording.file())
        for data in self.outputs():
            self.perf_reads(data, "inject", "-b", "-o", "injected")
            injected = (self.tmp / "injected").read_bytes()
            self.assert_same(self.script(injected), expected)
            self.assert_traces(injected, laps(50), layouts=["file"])

    def test_pipeline_works_as_typed(self):
        """The emulator stands in for perf record -b, which few test machines can run."""
        tools.require(tools.QEMU)
        self.tiny.copy(self.tmp / "app")
        self.env["EMULATE"] = str(tools.EMULATOR)
        report = self.shell('"$EMULATE" --period 101 -o - -- ./app | tee perf.data | '
                            "perf fdo filter -x ./app --llvm app.afdo --bolt app.fdata | "
                            "perf report -b -i -").stdout
        self.assertRegex(report, r"% +app +app ")
        self.assertGreater(
            profiles.load(self.tmp / "app.fdata")["counts"]["_start", "6", "work/1", "0"], 100)
        self.shell("perf fdo convert -i perf.data -x ./app --llvm 2.afdo --bolt 2.fdata")
        for suffix in ("afdo", "fdata"):
            self.assertEqual((self.tmp / f"2.{suffix}").read_bytes(),
                             (self.tmp / f"app.{suffix}").read_bytes())


class Live(WithPerf):
    def record(self, layout, *args):
        output = "-" if layout == "pipe" else "live"
        result = self.perf("record", "--no-bpf-event", "-N", "-o", output, *args, status=None)
        if result.returncode:
            self.skipTest(f"perf record {' '.join(args[:2])} does not work here")
        return result.stdout if layout == "pipe" else (self.tmp / output).read_bytes()

    def check(self, fields, *args):
        for layout in LAYOUTS:
            data = self.record(layout, *args)
            expected = self.script(data, fields)
            self.assertTrue(expected)
            for to in LAYOUTS:
                with self.subTest(layout=layout, to=to):
                    filtered = self.filter(data, layout=layout, to=to)
                    self.assert_same(self.script(filtered, fields), expected)
                    if layout == to == "pipe":
                        self.assert_same(filtered, data)

    def test_clock_samples_pass(self):
        self.check("comm,tid,time,event,dso", "-e", "cpu-clock:u", "-g", "--",
                   sys.executable, "-c", "sum(range(10**6))")

    def test_tracepoints_pass(self):
        self.check("comm,tid,time,event,trace", "-e", "sched:sched_process_exec", "--", "true")


class Interruptions(Filter):
    def start(self, *args, **options):
        """A filter that is known to be reading, and the rest of its input."""
        data = self.tiny.recording(20_000).pipe()
        child = self.spawn(tools.PERF_FDO, "filter", *args, **options)
        child.stdin.write(data[:1000])
        self.assertTrue(self.read_some(child.stdout.fileno()).startswith(stream.MAGIC))
        return child, data[1000:]

    def test_ctrl_c_to_the_whole_pipeline_loses_nothing(self):
        # Like perf record, this flushes what it holds when it is interrupted.
        recorder_code = """if True:
            import os, signal, sys
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            data = open(sys.argv[1], "rb").read()
            sys.stdout.buffer.write(data[:2**21])
            sys.stdout.flush()
            os.write(2, b"waiting")
            signal.sigwait([signal.SIGINT])
            sys.stdout.buffer.write(data[2**21:])
        """
        source = self.save(self.tiny.recording(30_000).pipe())
        for command in (["convert"], ["filter", "-o", self.tmp / "filtered"]):
            recorder = self.spawn(sys.executable, "-c", recorder_code, source, process_group=0)
            child = self.spawn(tools.PERF_FDO, *command, *self.profiling, stdin=recorder.stdout,
                               process_group=recorder.pid)
            # No pipe holds 2 MiB, so by now the reading has begun.
            self.read_some(recorder.stderr.fileno())
            os.killpg(recorder.pid, signal.SIGINT)
            self.assertEqual(child.wait(PATIENCE), 0)
            self.assertEqual(self.tiny.traces(self.profile), laps(30_000))
            self.profile.unlink()
        self.assert_same(stream.parse((self.tmp / "filtered").read_bytes()).records,
                         stream.parse(source.read_bytes()).records)

    def test_reader_that_quits_costs_no_samples(self):
        child, rest = self.start("-v", *self.profiling)
        child.stdout.close()
        child.send_signal(signal.SIGINT)
        child.stdout = None
        _, messages = child.communicate(rest, PATIENCE)
        self.assertEqual(child.returncode, 0)
        self.assertEqual(self.tiny.traces(self.profile), laps(20_000))
        self.assert_finding(messages.decode(), "reader-quit")

    def test_reader_of_the_messages_may_quit_too(self):
        read_end, write_end = os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        tools.perf_fdo("filter", *self.profiling, input=self.tiny.recording().pipe(), text=False,
                       stdout=write_end, stderr=write_end)
        self.assertEqual(self.tiny.traces(self.profile), laps(3))

    def test_being_killed_leaves_no_files(self):
        for number in (signal.SIGTERM, signal.SIGKILL):
            child = self.spawn(tools.PERF_FDO, "filter", *self.profiling, "-o", self.out / "data")
            with open(child.stdin.fileno(), "wb", closefd=False) as pipe:
                pipe.write(self.tiny.recording(20_000).pipe())
            child.send_signal(number)
            self.assertEqual(child.wait(PATIENCE), -number)
            self.assert_outputs()

    def test_full_disk_fails_but_costs_no_profile(self):
        with open("/dev/full", "wb") as full:
            for args, options in (((), {"stdout": full}), (("-o", "/dev/full"), {})):
                result = self.feed("filter", self.tiny.recording(), *self.profiling, *args,
                                   layout="pipe", status=1, **options)
                self.assertIn("No space left", result.stderr)
                self.assertEqual(self.tiny.traces(self.profile), laps(3))
                self.profile.unlink()

    def test_mistakes_are_reported_before_any_input_arrives(self):
        bare = tiny.build("-g0").path
        for status, culprit, args in (
                (1, "missing", ("-x", "missing", "--llvm", "a")),
                (1, "no/a", ("-x", self.tiny.path, "--llvm", "no/a")),
                (1, "no/a", ("-o", "no/a")),
                (1, "/dev/null/a", ("--out-dir", "/dev/null/a")),
                (2, "twice", ("--llvm", "twice", "--bolt", "twice")),
                (3, bare, ("-x", bare, "--llvm", "a"))):
            with self.subTest(args):
                child = self.spawn(tools.PERF_FDO, "filter", *args, cwd=self.out)
                self.assertEqual(child.wait(PATIENCE), status)
                self.assertIn(str(culprit), child.stderr.read().decode())
                self.assertEqual(child.stdout.read(), b"")
                self.assert_outputs()

    def test_one_impossible_profile_is_reported_at_once_and_the_rest_goes_on(self):
        bare = tiny.build("-g0")
        child = self.spawn(tools.PERF_FDO, "filter", "-x", bare.path, "--llvm", self.out / "llvm",
                           "--bolt-preagg", self.profile)
        self.assertIn(b"error", self.read_some(child.stderr.fileno()))
        data = bare.recording().pipe()
        self.assertEqual(child.communicate(data, PATIENCE)[0], data)
        self.assertEqual(child.returncode, 3)
        self.assertEqual(bare.traces(self.profile), laps(3))


class Terminals(Filter):
    def test_nothing_binary_is_written_to_a_terminal(self):
        screen, terminal = self.terminal()
        for command, *args in (("filter",), ("filter", "-o", "/dev/stdout"),
                               ("filter", "-o", os.ttyname(terminal)), ("convert", "--llvm", "-")):
            result = self.feed(command, self.tiny.recording(), *args, stdout=terminal, status=2)
            self.assertIn("terminal", result.stderr)
        self.assertEqual(self.read_screen(screen, terminal), b"")

    def test_terminal_is_fine_when_the_stream_goes_to_a_file(self):
        screen, terminal = self.terminal()
        self.feed("filter", self.tiny.recording(), "-o", self.out / "data", "--llvm-text", "-",
                  stdout=terminal)
        self.assertIn(b"work:3", self.read_screen(screen, terminal))

    def test_does_not_wait_for_a_stream_to_be_typed(self):
        result = tools.perf_fdo("filter", stdin=self.terminal()[1], status=2, timeout=PATIENCE)
        self.assertIn("terminal", result.stderr)

    def test_progress_shows_on_a_terminal_and_nowhere_else(self):
        screen, terminal = self.terminal()
        quiet_screen, quiet_terminal = self.terminal()
        children = [self.spawn(tools.PERF_FDO, "filter", *args, stdout=DEVNULL, stderr=stderr)
                    for args, stderr in (((), PIPE), (("-q",), quiet_terminal), ((), terminal))]
        recording = self.tiny.recording()
        data, shown = recording.pipe(), b""
        # All three get a round at a time until the last, which started latest, has updated twice.
        for _ in range(PATIENCE * 50):
            for child in children:
                child.stdin.write(data)
            data = recording.data()
            if select.select([screen], [], [], 0.02)[0]:
                shown += os.read(screen, 4096)
            if shown.count(b"samples") >= 2:
                break
        self.assertRegex(shown, rb"^(\r[^\r\n]*\d+ samples[^\r\n]*){2}")

        logged, *_ = [child.communicate(timeout=PATIENCE)[1] for child in children]
        self.assertRegex(logged, rb"^[^\r\n\033]*samples[^\r\n\033]*\n$")
        self.assertEqual(self.read_screen(quiet_screen, quiet_terminal), b"")
        self.assertIn(b"\r\033[K" + logged.rstrip(), self.read_screen(screen, terminal))


@unittest.skipUnless(RECORDINGS.is_dir(), "the public recordings are absent")
class PublicRecordings(WithPerf):
    def each(self):
        paths = sorted(RECORDINGS.glob("*/*data*"))
        self.assertTrue(paths)
        return [(path.name, path.read_bytes()) for path in paths]

    def test_records_pass_unchanged(self):
        def body(data):
            return [item for item in stream.parse(data).records
                    if stream.type_of(item) not in (Type.BUILD_ID, Type.TRACING_DATA)]

        for (name, data), to in product(self.each(), LAYOUTS):
            with self.subTest(name, to=to):
                self.assert_same(body(self.filter(data, to=to)), body(data))

    def test_samples_are_counted_or_the_cause_is_named(self):
        for name, data in self.each():
            with self.subTest(name):
                kinds = list(map(stream.type_of, stream.parse(data).records))
                result = self.convert(data, status=3)
                self.assertIn(f"read {kinds.count(Type.SAMPLE):,} sample", result.stderr)
                self.assertRegex(result.stderr, "compressed" if "compressed" in name else
                                 "tiny has no samples|no branch stacks")
                self.assert_outputs()

    def check_perf_reads(self, to):
        def samples(data):
            result = self.perf_reads(data, "script", "-F", "tid,ip,sym", "-G", status=None)
            return result.stderr if result.returncode else result.stdout.splitlines()

        failures = {}
        for name, data in self.each():
            # perf 6.1 takes a longer attr from a pipe, but never from a file.
            if to == "file" and len(stream.parse(data).events[0][0]) > 128:
                continue
            before, after = samples(data), samples(self.filter(data, to=to))
            if isinstance(before, list) and after != before:
                failures[name] = after[:60]
        self.assertFalse(failures)

    def test_perf_reads_the_same_samples_from_the_file(self):
        self.check_perf_reads("file")

    def test_perf_reads_the_same_samples_from_the_pipe(self):
        self.check_perf_reads("pipe")
