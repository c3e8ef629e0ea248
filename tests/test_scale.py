# SPDX-License-Identifier: GPL-2.0-only
"""Long inputs are counted exactly within a fixed amount of memory."""

import json
import re
import resource
import struct
import subprocess
from pathlib import Path

from lib import stream, tiny, tools

# Of address space, so libraries count too. The inputs are several times as large.
LIMIT = 48 << 20


def limit_memory(limit=LIMIT):
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


class Limited(tiny.TestCase):
    def setUp(self):
        super().setUp()
        if b"__asan_init" in tools.PERF_FDO.read_bytes():
            self.skipTest("AddressSanitizer needs more address space")
        self.command = [tools.PERF_FDO, "convert", "-x", self.tiny.path,
                        "--bolt-preagg", self.profile, "-i"]


class Scale(Limited):
    def through_pipe(self, parts, *args, warning=None):
        with subprocess.Popen([*self.command, "-", *args], stdin=subprocess.PIPE,
                              stderr=subprocess.PIPE, preexec_fn=limit_memory) as child:
            for part in parts:
                child.stdin.write(part)
            messages = child.communicate()[1].decode()
        self.assertEqual(child.returncode, 0, messages)
        self.assertEqual(set(tiny.warnings(messages)) - {"sparse-profile"},
                         {warning} if warning else set())

    def test_a_gigabyte_through_a_pipe(self):
        recording = self.tiny.recording(2000)
        one_round = b"".join(recording.records[-2001:])
        rounds = (1 << 30) // len(one_round)
        self.through_pipe([recording.pipe(), *[one_round] * rounds])
        self.assertEqual(self.tiny.traces(self.profile), tiny.laps(2000 * (rounds + 1)))

    def test_a_large_file_without_rounds(self):
        recording = self.tiny.recording(1_000_000)
        recording.records.pop()
        path = self.save(recording.file())
        self.assertGreater(path.stat().st_size, 2 * LIMIT)
        tools.run(*self.command, path, preexec_fn=limit_memory)
        self.assertEqual(self.tiny.traces(self.profile), tiny.laps(1_000_000))

    def test_sample_does_not_wait_for_its_frames_forever(self):
        recording = self.tiny.recording(0, stream.Event(stream.USUAL | stream.Sample.CALLCHAIN))
        recording.sample(tiny.PID, self.tiny.stack(), frames=(stream.DEFERRED, 1))
        parts = [recording.pipe()]
        for _ in range(300):
            recording.records.clear()
            recording.sample(tiny.PID + 1, frames=[stream.IN_USER] * 8000, copies=16)
            recording.round()
            parts.append(recording.data())
        recording.user_frames(tiny.PID, 1, (1,))
        self.through_pipe([*parts, recording.records[-1]], "--folded", self.out / "folded",
                          warning="deferred-missing")


# In a pattern of records these stand for a number, as a pid or in a time, and as text.
EACH, TEXT = 0x7a7b7c7d, "NUMBERED"
FIRST = 1000
SHELL, IDLER = 1, 2


class Crowds(Limited):
    """A shell starts job after job, beside an idle process that has one sample at the very end."""

    def begin(self, event=None, nr_libraries=40):
        """Sets self.head, and leaves self.recording empty for the pattern."""
        recording = self.recording = stream.Stream(event or stream.Event())
        self.tiny.load(recording, IDLER, time=0)
        recording.comm(IDLER, "idler", time=0)
        recording.exec(SHELL, "sh")
        self.map_libraries(SHELL, nr_libraries)
        self.head = recording.data()
        recording.records.clear()
        recording.comm(SHELL, "sh", time=EACH << 32)
        return recording

    def map_libraries(self, pid, count):
        for library in range(count):
            self.recording.mmap(pid, tiny.OTHER_BASE + library * 0x1000, 0x1000, 0,
                                f"/usr/lib/x86_64-linux-gnu/lib{library}.so")

    def add_job(self):
        """It has a name and a file of its own, and a sample in that file and in the program."""
        recording, private = self.recording, tiny.OTHER_BASE - 0x1000
        recording.fork(EACH, SHELL)
        recording.exec(EACH, f"job{TEXT}")
        self.tiny.load(recording, EACH)
        self.map_libraries(EACH, 6)
        recording.mmap(EACH, private, 0x1000, 0, f"/memfd:{'jit' * 30}{TEXT} (deleted)")
        recording.sample(EACH, [(private + 8, private)])
        recording.sample(EACH, self.tiny.stack())
        recording.exit(EACH)

    def parts(self, count, rounds=True):
        """The records, with the pattern `count` times, in batches of 500."""
        pattern, mark = self.recording.data(), struct.pack("<I", EACH)
        yield self.head
        for first in range(FIRST, FIRST + count, 500):
            yield b"".join(pattern.replace(mark, struct.pack("<I", number))
                           .replace(TEXT.encode(), b"%08d" % number)
                           for number in range(first, first + 500))
            yield stream.record(stream.Type.ROUND) * rounds
        self.recording.records.clear()
        self.recording.sample(IDLER, self.tiny.stack(), time=FIRST + count << 32)
        yield self.recording.data()

    def assert_flat(self, count, *args, command="convert", limit=LIMIT):
        """The last third of the input may add no memory. Returns the names of the findings."""
        peaks = []
        with subprocess.Popen([tools.PERF_FDO, command, *self.command[2:], "-", *args],
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE,
                              preexec_fn=lambda: limit_memory(limit)) as child:
            try:
                child.stdin.write(self.recording.pipe_header())
                for part in self.parts(count):
                    child.stdin.write(part)
                    status = Path(f"/proc/{child.pid}/status").read_text()
                    peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
            except BrokenPipeError:
                pass
            messages = child.communicate()[1].decode()
        self.assertEqual(child.returncode, 0, messages)
        self.assertLess(peaks[-1] - peaks[len(peaks) * 2 // 3], 1024 + peaks[-1] // 50, "KiB")
        return set(re.findall(r"\[([a-z-]+)\]$", messages, re.MULTILINE))

    def assert_laps(self, count):
        """Those of the jobs, and the idler's."""
        self.assertEqual(self.tiny.traces(self.profile), tiny.laps(count + 1))

    def test_jobs_in_convert(self):
        self.begin()
        self.add_job()
        self.assertEqual(self.assert_flat(100_000) & {"many-files", "forgotten"}, {"many-files"})
        self.assert_laps(100_000)

    def test_jobs_in_filter(self):
        self.begin()
        self.add_job()
        self.assert_flat(30_000, "--report", self.out / "report", "--counts", self.out / "counts",
                         command="filter")
        self.assert_laps(30_000)
        self.convert((self.out / "counts").read_bytes())
        self.assert_laps(30_000)
        rows = json.loads((self.out / "report").read_text())["binaries"]
        self.assertEqual({row["path"]: row["branches"] for row in rows}["[other files]"],
                         30_000 - 4096)

    def test_jobs_whose_exits_are_lost(self):
        recording = self.begin()
        recording.fork(EACH, SHELL)
        self.tiny.load(recording, EACH)
        recording.sample(EACH, self.tiny.stack())
        self.assertIn("forgotten", self.assert_flat(100_000, limit=128 << 20))
        self.assert_laps(100_000)

    def test_forks_of_a_large_process_without_rounds(self):
        for event in stream.Event(), stream.Event(stream.USUAL & ~stream.Sample.TIME):
            with self.subTest(event.sample_type):
                recording = self.begin(event, nr_libraries=200)
                recording.fork(EACH, SHELL)
                recording.exec(EACH)
                self.tiny.load(recording, EACH)
                recording.sample(EACH, self.tiny.stack())
                recording.exit(EACH)
                recording.records = list(self.parts(25_000, rounds=False))
                for layout in tiny.LAYOUTS:
                    messages = self.convert(recording, layout=layout,
                                            preexec_fn=lambda: limit_memory(192 << 20)).stderr
                    self.assertNotIn("[forgotten]", messages)
                    self.assert_laps(25_000)

    def test_deferred_callchains_that_come_and_go(self):
        recording = self.begin(stream.Event(stream.USUAL | stream.Sample.CALLCHAIN))
        recording.fork(EACH, SHELL)
        self.tiny.load(recording, EACH)
        recording.sample(EACH, self.tiny.stack(), frames=(stream.DEFERRED, EACH))
        recording.user_frames(EACH, EACH, [tiny.BASE + self.tiny.labels["back"]] * 100)
        recording.exit(EACH)
        self.assertNotIn("deferred-missing", self.assert_flat(100_000, "--folded", self.out / "f"))
        self.assertIn(f"sh{';_start' * 100} 100000\n", (self.out / "f").read_text())
        self.assert_laps(100_000)

    def test_threads_with_new_names_whose_exits_are_lost(self):
        recording = self.begin()
        recording.thread(SHELL, EACH)
        recording.comm(SHELL, f"worker{TEXT}", tid=EACH)
        recording.sample(SHELL, tid=EACH)
        self.assertIn("forgotten", self.assert_flat(300_000, "--comms", "idler", limit=2 * LIMIT))
        self.assert_laps(0)

    def test_one_process_that_maps_file_after_file(self):
        """No address comes twice, so no mapping is seen to end."""
        recording = self.begin()
        recording.records.clear()
        recording.mmap(IDLER, EACH << 16, 0x1000, 0, f"/tmp/jitted-{TEXT}.so", time=EACH << 32)
        self.assertIn("forgotten", self.assert_flat(500_000, limit=2 * LIMIT))
        self.assert_laps(0)

    def test_build_ids_of_file_after_file(self):
        """The program's own comes last, as from perf inject -b, and nothing else identifies it."""
        recording = self.begin()
        recording.add(stream.build_id_record(f"/tmp/build/test{TEXT}", b"id" + TEXT.encode()))
        self.assert_flat(200_000)

        recording.records[:0] = [
            *(stream.build_id_record(f"/tmp/{number}", b"id") for number in range(70_000)),
            stream.build_id_record("/gone/app", self.tiny.build_id)]
        self.tiny.load(recording, path="/gone/app")
        recording.sample(tiny.PID, self.tiny.stack())
        self.assert_traces(recording, tiny.laps(1), layouts=["pipe"])
