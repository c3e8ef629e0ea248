# SPDX-License-Identifier: GPL-2.0-only
"""Builds by further compilers, with all that builds.Build offers."""

from . import builds, tools

AARCH64_GCC = "aarch64-linux-gnu-gcc"
AARCH64_CLANG = ("--target=aarch64-linux-gnu", f"--ld-path={tools.LLD}")


class Build(builds.Build):
    """`command` lacks only the output. Its first word is the compiler."""

    def __init__(self, name, *command, arguments=()):
        self.name, self.command, self.arguments = name, command, arguments
        self.folder = builds._scratch() / name
        self.folder.mkdir()

    def compile(self, output, *flags):
        tools.require(self.command[0])
        return tools.run(*self.command, *flags, "-o", output, timeout=600)


def of_program(name, compiler, *flags):
    """The C or the C++ test program, by the start of `name`."""
    language = name.split("_")[0]
    sources = sorted((tools.PROGRAMS / language).glob("*.c*"))
    standard = "-std=gnu11" if language == "c" else "-std=c++17"
    return Build(name, compiler, standard, "-O2", "-g", *flags, *sources,
                 arguments=(builds.ROUNDS[language],))


class TestCase(tools.TestCase):
    def assert_gains(self, build, consumer, rebuilt):
        """Where no peer makes a profile to compare with."""
        expected, before = build.baseline
        output, after = tools.taken_branches(rebuilt, *build.arguments)
        build.report(consumer, f"taken branches {before} -> {after}")
        self.assertRegex(expected, r"^checksum \w{8}\n$")
        self.assertEqual(output, expected)
        self.assertLess(after, before)
