# SPDX-License-Identifier: GPL-2.0-only
"""make install, of what has been built. installations.py has the slower ways."""

import re
import tempfile
from pathlib import Path

from lib import installed, tiny, tools


class Installed(installed.Checks, tiny.TestCase):
    @classmethod
    def make(cls, goal, *args):
        # The build is up to date, so the flags that made it do not matter.
        installed.make("-o", "all", f"O={tools.BUILD}", goal, *args)

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="fdo-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = Path(folder.name)
        cls.make("install", f"prefix={cls.prefix}")

    def test_stages_and_uninstalls(self):
        places = f"DESTDIR={self.out}/a stage", "prefix=/opt/fdo", "dlfilterdir=/opt/filters"
        self.make("install", *places)
        files = installed.files_in(self.out / "a stage" / "opt")
        self.assertEqual(len(files), len(installed.files_in(self.prefix)))
        self.assertIn("filters/dlfilter-fdo.so", files)
        self.assertIn("\nlibdir=/opt/fdo/lib\n", next(self.out.rglob("*.pc")).read_text())
        self.make("uninstall", *places)
        self.assertEqual(installed.files_in(self.out), [])

    def complete(self, *words):
        script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _perf_fdo "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        return self.run_installed("bash", "-c", script, self.find("completions") / "perf-fdo",
                                  "perf-fdo", *words).stdout.split()

    def test_completes_every_command_and_option(self):
        def options_in(name):
            source = (tools.TOP / "plugin" / "cli" / f"{name}.c").read_text()
            return {f"--{name}" for name in re.findall(r'{ "([a-z\d-]+)", \w+_argument', source)}

        self.assertCountEqual(self.complete(""),
                              ("convert", "filter", "check", "diff", "merge", "probe", "record"))
        for command in "convert", "filter", "check":
            self.assertCountEqual(self.complete(command, "--"), options_in("args"))
        for command in "diff", "merge", "probe", "record":
            self.assertEqual(options_in(command) - set(self.complete(command, "--")), set())
        self.assertEqual(self.complete("convert", "--bolt-"), ["--bolt-preagg"])
        self.assertEqual(self.complete("filter", "--compat", "a"), ["autofdo"])
        self.assertEqual(self.complete("convert", "--llvm", ""), [])
