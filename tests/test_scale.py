# SPDX-License-Identifier: GPL-2.0-only
"""Long inputs are counted exactly within a fixed amount of memory."""

import resource
import subprocess

from lib import stream, tiny, tools

# Of address space, so libraries count too. The inputs are several times as large.
LIMIT = 48 << 20


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))


class Scale(tiny.TestCase):
    def setUp(self):
        super().setUp()
        if b"__asan_init" in tools.PERF_FDO.read_bytes():
            self.skipTest("AddressSanitizer needs more address space")
        self.command = [tools.PERF_FDO, "convert", "-x", self.tiny.path,
                        "--bolt-preagg", self.profile, "-i"]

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

    def test_processes_that_come_and_go(self):
        """Each inherits 40 mappings, which together would fill the memory twice."""
        recording = stream.Stream()
        recording.exec(1)
        for library in range(40):
            recording.mmap(1, tiny.OTHER_BASE + library * 0x1000, 0x1000, 0, f"/lib{library}.so")
        for pid in range(2, 50_002):
            base = tiny.BASE + pid * 0x100000
            recording.fork(pid, 1)
            self.tiny.load(recording, pid, base)
            recording.sample(pid, self.tiny.stack(base=base))
            recording.exit(pid)
            if pid % 500 == 0:
                recording.round()
        self.through_pipe([recording.pipe()], "--folded", self.out / "folded")
        self.assertEqual(self.tiny.traces(self.profile), tiny.laps(50_000))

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

    def test_deferred_callchains_that_come_and_go(self):
        recording = self.tiny.recording(1, stream.Event(stream.USUAL | stream.Sample.CALLCHAIN))
        frames = [tiny.BASE + self.tiny.labels["back"]] * 100
        for cookie in range(100_000):
            recording.sample(tiny.PID, frames=(stream.DEFERRED, cookie))
            recording.user_frames(tiny.PID, cookie, frames)
            if cookie % 500 == 0:
                recording.round()
        self.through_pipe([recording.pipe()], "--folded", self.out / "folded")
        self.assertIn(f"tiny{';_start' * 100} 100000\n", (self.out / "folded").read_text())
