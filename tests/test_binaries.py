# SPDX-License-Identifier: GPL-2.0-only
"""The forms that a binary and its debug information come in."""

import os
import subprocess

from lib import builds, profiles, tiny, tools


class DebugInformation(tools.TestCase):
    """Debug options do not move the code, so one recording serves all of these builds."""

    def setUp(self):
        super().setUp()
        self.plain = builds.build("cxx_clang")
        self.binary, self.profile = self.tmp / "program", self.tmp / "profile"

    def rebuild(self, *flags):
        build_id = tools.build_id(self.plain.binary).hex()
        self.plain.compile(self.binary, f"-Wl,--build-id=0x{build_id}", *flags)

    def convert(self, **options):
        return tools.perf_fdo("convert", "-i", self.plain.recording, "-x", self.binary,
                              "--llvm-text", self.profile, **options).stderr

    def assert_same_profile(self):
        self.convert()
        self.assertEqual(self.profile.read_text(), self.plain.ours.llvm_text.read_text())

    def test_zlib_sections(self):
        tools.run("objcopy", "--compress-debug-sections=zlib", self.plain.binary, self.binary)
        self.assert_same_profile()

    def test_zstd_sections_work_or_name_a_remedy_that_does(self):
        objcopy = tools.LLVM_BIN / "llvm-objcopy"
        tools.run(objcopy, "--compress-debug-sections=zstd", self.plain.binary, self.binary)
        if "llvm-objcopy --decompress-debug-sections" in self.convert(status=None):
            tools.run(objcopy, "--decompress-debug-sections", self.binary)
        self.assert_same_profile()

    def test_split_dwarf(self):
        self.rebuild("-gsplit-dwarf")
        self.assert_same_profile()

    def test_missing_dwo_file_costs_only_its_own_unit(self):
        self.rebuild("-gsplit-dwarf")
        next(self.tmp.glob("*containers.dwo")).unlink()
        self.assertRegex(self.convert(), r": 1 .*\[bad-dwarf\]")
        whole, part = (profiles.load(path)["totals"]
                       for path in (self.plain.ours.llvm_text, self.profile))
        kept, lost = ("_ZN4work15run_expressionsEj",), ("_ZN4work9run_wordsEj",)
        self.assertTrue(whole[kept] and whole[lost])
        self.assertEqual((part[kept], part[lost]), (whole[kept], 0))

    def test_pseudo_probes_are_refused(self):
        self.rebuild("-fpseudo-probe-for-profiling")
        self.assertIn("pseudo probes", self.convert(status=3))

    def test_output_of_bolt_is_refused(self):
        tools.require(tools.LLVM_BOLT)
        tools.run(tools.LLVM_BOLT, self.plain.binary, "-o", self.binary)
        self.assertIn("rewritten by BOLT", self.convert(status=3))


class Prefetch(tools.TestCase):
    """With a long input and a processor to spare, a second thread reads the binary ahead."""

    def convert(self, build, binary, cpus):
        outputs = self.tmp / "afdo", self.tmp / "fdata"
        result = tools.perf_fdo("convert", "-v", *["-i", build.recording] * 30, "-x", binary,
                                "--llvm", outputs[0], "--bolt", outputs[1],
                                preexec_fn=lambda: os.sched_setaffinity(0, cpus))
        return result.stderr, *(path.read_bytes() for path in outputs)

    def assert_same_on_one_processor(self, build, binary):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("there is only one processor")
        alone = self.convert(build, binary, cpus[:1])
        self.assertTrue(self.convert(build, binary, cpus) == alone)
        return alone[0]

    def test_changes_no_byte(self):
        build = builds.build("cxx_clang")
        self.assert_same_on_one_processor(build, build.binary)

    def test_changes_no_finding_when_a_unit_is_bad(self):
        build, binary = builds.build("cxx_clang"), self.tmp / "program"
        build.compile(binary, f"-Wl,--build-id=0x{tools.build_id(build.binary).hex()}",
                      "-gsplit-dwarf")
        next(self.tmp.glob("*containers.dwo")).unlink()
        self.assertIn("[bad-dwarf]", self.assert_same_on_one_processor(build, binary))


class Overwritten(tiny.TestCase):
    def test_binary_that_is_cut_while_the_filter_reads(self):
        binary = self.tiny.copy(self.tmp / "tiny")
        command = [tools.PERF_FDO, "filter", "-x", binary, "--bolt", self.profile]
        data = self.tiny.recording().pipe()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, bufsize=0) as child:
            # The header comes back once the binary has been opened.
            child.stdin.write(data[:16])
            self.assertEqual(child.stdout.read(16), data[:16])
            binary.write_bytes(b"")
            messages = child.communicate(data[16:])[1]
        self.assertEqual(child.returncode, 3)
        self.assertIn(b"overwritten", messages)
