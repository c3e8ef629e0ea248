# SPDX-License-Identifier: GPL-2.0-only
"""Bases for the tests that run the filter, alone and beside perf."""

import os
import pty
import select
import subprocess
from subprocess import PIPE

from . import stream, tiny, tools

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


class WithPerf(Filter):
    def setUp(self):
        super().setUp()
        tools.require("perf")
        # perf keeps its settings and a cache of binaries in the home folder.
        self.env = {**os.environ, "HOME": str(self.tmp), "DEBUGINFOD_URLS": "",
                    "PATH": f"{tools.BUILD}:{os.environ['PATH']}"}

    def perf(self, *args, perf="perf", **options):
        return tools.run(perf, *args, text=False, env=self.env, cwd=self.tmp, **options)

    def perf_reads(self, data, *args, **options):
        """Runs a perf command on a recording, through a pipe if it has that layout."""
        if stream.parse(data).layout == "pipe":
            return self.perf(*args, "-i", "-", input=data, **options)
        return self.perf(*args, "-i", self.save(data, "for-perf"), **options)

    def script(self, data, fields="tid,time,brstack", *args, **options):
        # From a pipe perf shows the last two whether it is asked or not.
        return self.perf_reads(data, "script", "-F", f"{fields},ip,sym", *args,
                               **options).stdout.splitlines()

    def shell(self, pipeline):
        return tools.run("bash", "-o", "pipefail", "-c", pipeline, env=self.env, cwd=self.tmp)
