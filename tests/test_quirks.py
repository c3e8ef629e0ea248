# SPDX-License-Identifier: GPL-2.0-only
"""Real programs, recorded once as they ran and once through each fault of the hardware."""

from collections import Counter
from functools import cache

from lib import builds, profiles, stream, tools

# Rates far above the real ones, so that a miss shows.
HARMLESS = {
    "doubled-top=26": "skylake", "doubled-top=100": "skylake", "doubled=3": "sandybridge",
    "empty=50": "sandybridge", "wrong-path=30": "zen4", "fused=100": "zen4",
    "kernel-source=5": "skylake", "interrupt=5": "sapphirerapids", "unextended,interrupt=5": "zen3",
    "overcorrected,interrupt=5": "zen4", "no-freeze": "zen4", "half=5": "unknown",
    "doubled-top=26,wrong-path=20,fused=50,empty=20,kernel-source=2": "unknown",
}
LOSSY = {"garbage=3": "zen4", "abort=3": "skylake"}


@cache
def record(name, cpu, quirks=""):
    build = builds.build(name)
    path = build.folder / f"{cpu}-{quirks}.data"
    tools.emulate(build.binary, *build.arguments, output=path, period=builds.PERIOD, cpu=cpu,
                  quirks=quirks.split(",") if quirks else ())
    return path


@cache
def convert(name, recording):
    paths = recording.with_suffix(".llvm"), recording.with_suffix(".fdata")
    tools.perf_fdo("convert", "-i", recording, "-x", builds.build(name).binary,
                   "--llvm-text", paths[0], "--bolt", paths[1])
    return {**profiles.load(paths[0]), **profiles.load(paths[1])}


def filtered(recording, *args):
    path = recording.with_name(f"{recording.stem}{''.join(args)}-filtered.data")
    tools.perf_fdo("filter", "-i", recording, "-o", path, *args)
    return path


def excess(faulty, clean):
    """The share of each table that the program never ran."""
    return {name: (faulty[name] - clean[name]).total() / faulty[name].total()
            for name in ("body", "heads", "targets", "counts")}


def branches(recording):
    return [[entry[:2] for entry in stack] for stack in stream.stacks_in(recording.read_bytes())]


@builds.for_builds("c_clang", "cxx_gcc")
class Profiles(tools.TestCase):
    def check_harmless_quirks_change_nothing(self, build):
        for quirks, cpu in HARMLESS.items():
            with self.subTest(quirks):
                clean, faulty = (convert(build.name, record(build.name, cpu, faults))
                                 for faults in ("", quirks))
                worst = min(profiles.overlaps(clean, faulty).values())
                build.report(quirks, profiles.summary(clean, faulty) if worst < 1 else "exact")
                self.assertGreaterEqual(worst, 0.995 if "doubled" in quirks else 1,
                                        profiles.summary(clean, faulty))

    def check_lossy_quirks_add_nothing(self, build):
        for quirks, cpu in LOSSY.items():
            with self.subTest(quirks):
                clean, faulty = (convert(build.name, record(build.name, cpu, faults))
                                 for faults in ("", quirks))
                # Only a library's code could tell that a source in it is no branch. Such an
                # edge stays, and so does the range after it if the code allows one.
                if "garbage" in quirks:
                    inner = {e: n for e, n in faulty["counts"].items() if e[0] != "[unknown]"}
                    faulty = {**faulty, "counts": Counter(inner)}
                shares = excess(faulty, clean)
                build.report(quirks, shares)
                self.assertEqual(shares["targets"], 0)
                self.assertLessEqual(max(shares["body"], shares["counts"]),
                                     0.001 if "garbage" in quirks else 0)
                self.assertGreater(profiles.overlap(clean["body"], faulty["body"]), 0.9)

    def check_lost_entries_add_no_branch(self, build):
        """A lost jump over straight code looks just like one that was not taken."""
        clean, faulty = (convert(build.name, record(build.name, "zen4", faults))
                         for faults in ("", "lost=1"))
        shares = excess(faulty, clean)
        build.report("lost=1", shares)
        self.assertEqual((shares["heads"], shares["targets"]), (0, 0))
        self.assertLess(max(shares.values()), 0.002)

    def check_clean_streams_pass_unchanged(self, build):
        for cpu in sorted(set(HARMLESS.values())):
            with self.subTest(cpu):
                clean = record(build.name, cpu)
                self.assertTrue(stream.samples_in(filtered(clean, "--cut-gaps").read_bytes()) ==
                                stream.samples_in(clean.read_bytes()))


class Streams(tools.TestCase):
    NAME = "c_clang"

    def test_filter_gives_the_clean_stacks_back(self):
        for quirks in "empty=50", "wrong-path=30", "fused=100", "kernel-source=5", "no-freeze":
            with self.subTest(quirks):
                cpu = HARMLESS[quirks]
                self.assertTrue(branches(filtered(record(self.NAME, cpu, quirks))) ==
                                branches(record(self.NAME, cpu)))

    def test_filter_removes_garbage_and_nothing_else(self):
        """But it stays where it is most of a stack's entries in its file, as for another build."""
        ours = branches(filtered(record(self.NAME, "zen4", "garbage=3")))
        clean = branches(record(self.NAME, "zen4"))
        differing = [pair for pair in zip(ours, clean, strict=True) if pair[0] != pair[1]]
        self.assertLess(len(differing), len(clean) / 1000)
        for stack, true in differing:
            self.assertEqual([entry for entry in stack if entry in true], list(true))
            for source, *_ in set(stack) - set(true):
                near = [entry in true for entry in stack if abs(entry[0] - source) < 1 << 20]
                self.assertLess(2 * sum(near), len(near))

    def test_cut_stacks_have_no_gap_left(self):
        cut = filtered(record(self.NAME, "zen4", "lost=1"), "--cut-gaps")
        binary = builds.build(self.NAME).binary
        for recording, has_gaps in (record(self.NAME, "zen4", "lost=1"), True), (cut, False):
            report = tools.perf_fdo("check", "-i", recording, "-x", binary).stdout
            self.assertEqual(any(name in report for name in ("[gap]", "[unfit-range]")), has_gaps)
        self.assertGreater(Counter(map(len, branches(cut))).most_common()[0][0], 8)

    def test_peers_gain_from_the_filter(self):
        tools.require(tools.PERF2BOLT, "perf")
        build, agreement = builds.build(self.NAME), []

        def perf2bolt(recording):
            tools.run(tools.PERF2BOLT, build.binary, "-p", recording, "-o", self.tmp / "fdata")
            return profiles.load(self.tmp / "fdata")["counts"]

        clean = perf2bolt(record(self.NAME, "zen4"))
        faulty = record(self.NAME, "zen4", "wrong-path=10,fused=50")
        for recording in faulty, filtered(faulty):
            agreement.append(profiles.overlap(perf2bolt(recording), clean))
        build.report("perf2bolt before and after the filter", agreement)
        self.assertLess(agreement[0], 0.9)
        self.assertEqual(agreement[1], 1)
