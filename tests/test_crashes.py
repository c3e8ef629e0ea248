# SPDX-License-Identifier: GPL-2.0-only
"""A full disk, a kill or a cut, at each point in turn, leaves nothing that is half-written."""

import atexit
import ctypes
import itertools
import os
import resource
import shutil
import signal
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from lib import hwpmc, packing, stream, tiny, tools
from lib.tiny import BASE, LAYOUTS, PID, laps

TOO_FEW_CALLS, UNSUPPORTED = 100, 101
OLD = b"earlier"


@cache
def workshop():
    folder = Path(tempfile.mkdtemp(prefix="fdo-test-")).resolve()
    atexit.register(shutil.rmtree, folder)
    return folder


@cache
def meddler():
    tools.require("gcc")
    tools.run("gcc", "-D_GNU_SOURCE", tools.PROGRAMS / "crash" / "meddle.c", "-o",
              workshop() / "meddle")
    return workshop() / "meddle"


@cache
def subject():
    """A program that suits every format, and its recording."""
    tools.require(tools.CLANG)
    binary, recording = workshop() / "app", workshop() / "app.data"
    tools.run(tools.CLANG, "-O2", "-g", "-fbasic-block-address-map", "-Wl,--build-id",
              tools.PROGRAMS / "propeller" / "shapes.c", "-o", binary)
    tools.emulate(binary, output=recording, period=1009, max_samples=300)
    return binary, recording


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


class Meddled(tiny.TestCase):
    def meddle(self, folder, action, *args, prepare, **variables):
        """Yields the result of meddling with each system call in turn."""
        for nth in itertools.count(1):
            prepare()
            result = tools.run(meddler(), folder, nth, action, tools.PERF_FDO, *args, status=None,
                               env={**os.environ, **variables}, timeout=30)
            if result.returncode == UNSUPPORTED:
                self.skipTest("seccomp cannot hand system calls to a supervisor here")
            if result.returncode == TOO_FEW_CALLS:
                self.assertGreater(nth, 5)
                return
            result.stderr = f"{action} at call {nth}: {result.stderr}"
            yield result


class Outputs(Meddled):
    """Half of the outputs replace a file, and half are new. So it is with Propeller's pairs."""

    def setUp(self):
        super().setUp()
        # A disk would take its time over each of a thousand syncs.
        if os.access("/dev/shm", os.W_OK):
            self.out = Path(tempfile.mkdtemp(prefix="fdo-test-", dir="/dev/shm")).resolve()
            self.addCleanup(shutil.rmtree, self.out)

    def expect(self, *outputs):
        binary, recording = subject()
        self.args = ["filter", "-q", "-i", recording, "-x", binary]
        for option in outputs:
            self.args += option, self.out / option.strip("-")
        self.args += [] if "-o" in outputs else ["-o", "/dev/null"]
        self.args += ["--formats", "bolt,propeller"] if "--out-dir" in outputs else []
        self.args += ["--gcov-version=2"] if "--gcc" in outputs else []
        tools.perf_fdo(*self.args)
        self.new = files_in(self.out)
        plain = [name for name in sorted(self.new) if "/" not in name]
        self.old = {name: OLD for name in plain if name in plain[::2] or "propeller" in name}

    def expect_all(self):
        self.expect("-o", "--llvm", "--llvm-text", "--gcc", "--bolt", "--bolt-preagg", "--heatmap",
                    "--propeller", "--out-dir", "--report", "--folded", "--counts")

    def reset(self):
        shutil.rmtree(self.out)
        self.out.mkdir()
        for name in self.old:
            (self.out / name).write_bytes(OLD)

    def assert_whole(self, found, why):
        """Returns the names of those that are new."""
        for name in found.keys() | self.new.keys():
            # A report tells of the failure.
            if name == "report" and found.get(name, b"").endswith(b"}\n"):
                found[name] = self.new[name]
            self.assertTrue(found.get(name) in (self.old.get(name), self.new.get(name, False)),
                            f"{name}: {why}")
        return {name for name in self.new if found.get(name) == self.new[name]}

    def assert_failed_cleanly(self, result, found, cause):
        written = self.assert_whole(found, result.stderr)
        self.assertEqual(result.returncode, int(written != self.new.keys()), result.stderr)
        if result.returncode:
            self.assertRegex(result.stderr, f"error: cannot .*: {cause}")
        for name in self.new:
            self.assertEqual(name in written, name.replace("_cc_", "_ld_") in written,
                             f"{name}: {result.stderr}")
        return written

    def assert_survives_kills(self, **variables):
        """Returns the most hidden files that were left."""
        seen, litter = set(), 0
        for result in self.meddle(self.out, "kill", *self.args, prepare=self.reset, **variables):
            self.assertEqual(result.returncode, 128 + signal.SIGKILL, result.stderr)
            found = files_in(self.out)
            visible = {name: data for name, data in found.items() if ".perf-fdo." not in name}
            seen.add(len(self.assert_whole(visible, result.stderr)))
            litter = max(litter, len(found) - len(visible))
        self.assertLessEqual(set(range(len(self.new))), seen)
        return litter

    def test_kill_at_each_call(self):
        self.expect_all()
        self.assertLessEqual(self.assert_survives_kills(), 2)

    def test_each_call_fails(self):
        self.expect_all()
        missed = set()
        for result in self.meddle(self.out, "fail", *self.args, prepare=self.reset):
            written = self.assert_failed_cleanly(result, files_in(self.out), "No space")
            missed |= self.new.keys() - written if written else set()
        self.assertEqual(missed, self.new.keys())

    def test_without_nameless_files(self):
        self.expect("-o", "--bolt", "--propeller")
        self.assertGreater(self.assert_survives_kills(NO_TMPFILE="1"), 0)
        for result in self.meddle(self.out, "fail", *self.args, prepare=self.reset, NO_TMPFILE="1"):
            self.assert_failed_cleanly(result, files_in(self.out), "No space")

    def test_limit_on_the_size_of_files(self):
        self.expect_all()
        for size in {len(data) - 1 for name, data in self.new.items() if name != "report"}:
            self.reset()
            result = tools.perf_fdo(*self.args, status=1, preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_FSIZE, (size, size)))
            self.assert_failed_cleanly(result, files_in(self.out), "File too large")

    def test_disk_that_is_really_full(self):
        """The mount is seen only by the command, and so its files are copied out."""
        tools.require("unshare", "mount")
        self.expect("--llvm", "--gcc", "--bolt", "--propeller", "--out-dir", "--counts")
        script = '''mount -t tmpfs -o "$1" none "$2" || exit 99
                    disk=$2 copy=$3; shift 3
                    cp -r "$copy"/. "$disk" && "$@"; status=$?
                    rm -r "$copy" && cp -r "$disk" "$copy" && exit $status'''
        if tools.run("unshare", "-rm", "mount", "-t", "tmpfs", "none", self.out,
                     status=None).returncode:
            self.skipTest("mounting is not allowed")
        for option, first in ("nr_blocks", len(self.old)), ("nr_inodes", len(self.old) + 1):
            for number in itertools.count(first):
                self.reset()
                copy = shutil.copytree(self.out, self.tmp / f"{option}{number}")
                result = tools.run("unshare", "-rm", "sh", "-c", script, "sh", f"{option}={number}",
                                   self.out, copy, tools.PERF_FDO, *self.args, status=None)
                self.assert_failed_cleanly(result, files_in(copy), "No space")
                if not result.returncode:
                    break
            self.assertGreater(number, first + 2)


class Inputs(Meddled):
    def assert_noticed(self, victim, size, *args):
        """A cut at any moment gives the profile of all, or none; or comes first, and is told of."""
        data, failures = victim.read_bytes(), 0
        args = "convert", *args, "--llvm-text", self.profile
        tools.perf_fdo(*args)
        whole = self.profile.read_bytes()
        victim.write_bytes(data[:size])
        self.profile.unlink()
        told = tools.perf_fdo(*args, status=None).stderr

        def prepare():
            victim.write_bytes(data)
            self.profile.unlink(missing_ok=True)

        for result in self.meddle(self.tmp, "cut", *args, prepare=prepare, VICTIM=str(victim),
                                  SIZE=str(size)):
            self.assertIn(result.returncode, (0, 1, 3), result.stderr)
            if result.returncode:
                self.assertIn("error: ", result.stderr)
                self.assert_outputs()
                failures += 1
            elif not result.stderr.endswith(told):
                self.assertEqual(self.profile.read_bytes(), whole, result.stderr)
        self.assertGreater(failures, 0)
        victim.write_bytes(data)

    def test_recording_is_cut_between_two_records_while_it_is_read(self):
        recording = self.tiny.recording(5000)
        for layout in LAYOUTS:
            path = self.save(recording.encode(layout))
            self.assert_noticed(path, recording.offset(2500, layout), "-i", path,
                                "-x", self.tiny.path)

    def test_binary_is_cut_while_it_is_read(self):
        original, recording = subject()
        binary = self.save(original.read_bytes(), "app")
        for size in 0, binary.stat().st_size // 2:
            self.assert_noticed(binary, size, "-i", recording, "-x", binary)


class Cuts(tiny.TestCase):
    """Each sample is whole or absent. There are too many offsets for a process each."""

    def setUp(self):
        super().setUp()
        if b"__asan_init" in tools.PERF_FDO.read_bytes() and "LD_PRELOAD" not in os.environ:
            self.skipTest("AddressSanitizer must be preloaded")
        self.library = ctypes.CDLL(tools.BUILD / "libperf-fdo.so")
        self.library.perf_fdo__new.restype = ctypes.c_void_p

    def count(self, data, layout):
        """The traces of the profile, or none if the session has failed."""
        source, sink = os.pipe() if layout == "pipe" else (os.memfd_create("input"), None)
        os.write(sink or source, data)
        if sink:
            os.close(sink)
        library = self.library
        fdo = ctypes.c_void_p(library.perf_fdo__new(None))
        status = (library.perf_fdo__add_binary(fdo, bytes(self.tiny.path)) or
                  library.perf_fdo__add_profile(fdo, b"bolt-preagg", bytes(self.profile)) or
                  library.perf_fdo__start(fdo) or library.perf_fdo__read(fdo, source, b"input") or
                  library.perf_fdo__finish(fdo))
        library.perf_fdo__delete(fdo)
        os.close(source)

        self.assertIn(status, (0, 1, 3))
        self.assert_outputs(*["profile"][status:])
        traces = Counter() if status else self.tiny.traces(self.profile)
        self.assertEqual(bool(traces), not status)
        self.profile.unlink(missing_ok=True)
        return traces

    def assert_cuts(self, data, ends, layouts=LAYOUTS):
        """`ends` are those of the samples."""
        for layout, cut in itertools.product(layouts, range(len(data) + 1)):
            self.assertEqual(self.count(data[:cut], layout), laps(sum(end <= cut for end in ends)),
                             f"a {layout} of {cut} bytes")

    def recording(self):
        recording = self.tiny.recording(2)
        recording.features[stream.Feature.HOSTNAME] = stream.text_feature("abc")
        recording.list_build_id(self.tiny.path, self.tiny.build_id)
        return recording

    def assert_cuts_of(self, recording, sample):
        for layout in LAYOUTS:
            data = recording.encode(layout)
            ends = [data.index(sample) + len(sample), data.rindex(sample) + len(sample)]
            self.assert_cuts(data, ends, [layout])

    def test_file_and_pipe(self):
        recording = self.recording()
        self.assert_cuts_of(recording, recording.records[2])

    def test_compressed(self):
        recording = self.recording()
        self.assert_cuts_of(packing.compressed(recording), recording.records[2])

    def test_hwpmc_log(self):
        log, ends = hwpmc.Log(), []
        log.map_in(PID, BASE + 0x1000, self.tiny.path)
        for _ in range(2):
            log.sample(PID, [BASE + 0x1001], hwpmc.lbr(self.tiny.stack()))
            ends.append(sum(map(len, log.records)))
        self.assert_cuts(log.encode(), ends)

    def test_text(self):
        """A last line needs no newline, so its whole entries may count."""
        head = (f"PERF_RECORD_MMAP2 9/9: [{BASE:#x}(0x2000) @ 0 <{self.tiny.build_id.hex()}>]: "
                "r-xp /a\n")
        line = "".join(f" {source:#x}/{target:#x}/P/-/-/0" for source, target in self.tiny.stack())
        data = f"{head}{line}\n{line}\n".encode()
        for layout, cut in itertools.product(LAYOUTS, range(len(data) + 1)):
            traces = self.count(data[:cut], layout)
            self.assertLessEqual(laps(max(data[:cut].count(b"\n") - 1, 0)), traces, cut)
            self.assertLessEqual(traces, laps(2), cut)
