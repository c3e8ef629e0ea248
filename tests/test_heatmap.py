# SPDX-License-Identifier: GPL-2.0-only
"""The heat map, read back from its SVG."""

import re
import unittest
from xml.etree import ElementTree

from lib import builds, stream, tiny, tools

SVG = "{http://www.w3.org/2000/svg}"
CELL_WIDTH = 12


class Picture:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.cells, self.places, self.colours = {}, {}, {}
        for row in self.root.iter(f"{SVG}g"):
            left, y = map(float, re.findall(r"[\d.]+", row.get("transform")))
            for cell in row.iterfind(f"{SVG}path[{SVG}title]"):
                address, text = cell[0].text.split(": ", 1)
                address = int(address, 16)
                self.cells[address] = text
                self.places[address] = left + int(re.match(r"M(\d+)", cell.get("d"))[1]), y
                self.colours[address] = cell.get("stroke")

    def texts(self, kind):
        """What is visible of each, without its tooltip."""
        return [(text.text or "") + "".join(part.text + part.tail
                                            for part in text.iter(f"{SVG}tspan"))
                for text in self.root.iter(f"{SVG}text") if kind in text.get("class", "").split()]

    def footprints(self):
        """For lines, pages and huge pages: how many hold 90%, 99%, 100%, and all code."""
        figures = [int(text.replace(",", "")) for text in self.texts("figure")]
        return figures[:4], figures[4:8], figures[8:]

    def labels(self):
        """Each label's text, where its stem starts, and where its text does."""
        names = {kind: iter(self.texts(kind)) for kind in ("function", "section")}
        return [(next(names[text.get("class")]),
                 tuple(map(float, re.match(r"M(\S+) (\d+)", stem.get("d")).groups())),
                 (int(text.get("x")), int(text.get("y"))))
                for stem, text in zip(self.root, self.root[1:]) if stem.get("class") == "stem"]


class HeatmapTest(tiny.TestCase):
    def draw(self, recording, binary, **options):
        self.svg = self.out / "heat.svg"
        if not isinstance(recording, stream.Stream):
            recording = recording.read_bytes()
        self.messages = self.feed("convert", recording, "-x", binary, "--heatmap", self.svg,
                                  **options).stderr
        return Picture(self.svg) if self.svg.exists() else None

    def draw_tiny(self, program, path=None):
        return self.draw(program.recording(path=path), path or program.path)

    def loops(self, source, weights):
        """Draw a program in which each label of `weights` is a jump to itself that ran so often."""
        (self.tmp / "loops.s").write_text(source)
        tools.run("gcc", "-nostdlib", "-pie", "-Wl,--build-id,-e,0", self.tmp / "loops.s",
                  "-o", self.tmp / "loops")
        self.program = tiny.Program(self.tmp / "loops")
        recording = stream.Stream(stream.Event())
        recording.exec(tiny.PID)
        self.program.load(recording)
        for label, weight in weights.items():
            recording.sample(tiny.PID, self.program.stack([(label, label)] * 2), copies=weight)
        return self.draw(recording, self.program.path)

    def test_exact_cells(self):
        # Of a lap, the samples show nop and call in _start, and test, jz and ret in work.
        program = tiny.build("-DSHIFT=48")
        start = program.labels["_start"] // 64 * 64
        self.assertEqual(program.labels["work"] // 64 * 64, start + 64)
        picture = self.draw_tiny(program)
        self.assertEqual(picture.cells, {start: "40.0% _start", start + 64: "60.0% work"})
        self.assertEqual(picture.texts("function"), ["60.0% work", "40.0% _start"])
        self.assertEqual(picture.footprints(), ([2, 2, 2, 2], [1, 1, 1, 1], [1, 1, 1, 1]))
        self.assertEqual(picture.texts("section"), [".text, 80 B"])
        self.assertEqual(picture.texts("address"), [f"{start:#x}"])
        self.assertEqual(picture.texts("scale"), ["A cell is 64 B, and a row is 4 KiB."])
        self.assertIn("2 functions", self.messages)

    def test_shares_set_colours_and_footprints(self):
        weights = {"a": 8000, "b": 1000, "c": 900, "d": 90, "e": 9, "f": 1}
        picture = self.loops("".join(f".balign 2048\n{f}: jmp {f}\n" for f in weights), weights)
        addresses = [self.program.labels[name] for name in weights]
        self.assertEqual([picture.cells[address] for address in addresses],
                         ["80.0% a", "10.0% b", "9.0% c", "0.90% d", "0.090% e", "0.010% f"])
        swatches = [rect.get("fill") for rect in picture.root.iter(f"{SVG}rect")][1:]
        legend = dict(zip(swatches, picture.texts("small")))
        self.assertEqual([legend[picture.colours[address]] for address in addresses],
                         ["10%", "10%", "1%", "0.1%", "0.01%", "0.01%"])
        self.assertEqual(picture.footprints(), ([2, 3, 6, 161], [1, 2, 3, 3], [1, 1, 1, 1]))

    def test_labels_hang_from_their_cells_and_keep_clear(self):
        weights = {f"function_{'x' * 3 * i}{i}": 30 - i for i in range(20)}
        picture = self.loops("".join(f".balign 64\n{f}: jmp {f}\n.skip {i % 7 * 100}\n"
                                     for i, f in enumerate(weights)), weights)
        labels = picture.labels()
        self.assertEqual(sorted(int(re.search(r"\d+$", text)[0])
                                for text in picture.texts("function")), list(range(16)))
        for text, (stem_x, stem_y), (x, y) in labels:
            if "%" in text:
                name = list(weights)[int(re.search(r"\d+$", text)[0])]
                left, middle = picture.places[self.program.labels[name]]
                self.assertTrue(left < stem_x < left + CELL_WIDTH and abs(stem_y - middle) < 5)
            end = x + 6.7 * len(text)
            self.assertLess(end, int(picture.root.get("width")))
            for _, (other_x, top), (_, bottom) in labels:
                self.assertFalse(x <= other_x <= end and min(top, bottom) <= y <= max(top, bottom))

    def test_gaps_are_folded(self):
        program = tiny.build("-DFAR", "-Wl,--section-start=.far=0x40002000")
        picture = self.draw_tiny(program)
        self.assertEqual(picture.cells, {0x1000: "40.0% _start", 0x40002000: "60.0% work"})
        self.assertEqual(picture.texts("gap"), ["1 GiB without code"])
        self.assertEqual(picture.footprints()[2], [2, 2, 2, 2])
        self.assertLess(int(picture.root.get("height")), 400)

    def test_large_binary_that_is_hot_all_over(self):
        weights = {f"{'long_name_' * 8}{i}": 1 for i in range(6000)}
        picture = self.loops("".join(f"{f}: jmp {f}\n.org {f} + 4096\n" for f in weights), weights)
        self.assertEqual(picture.texts("scale"), ["A cell is 8 KiB, and a row is 512 KiB."])
        self.assertEqual(set(picture.cells),
                         {self.program.labels[name] // 8192 * 8192 for name in weights})
        self.assertEqual(picture.footprints()[1], [5400, 5940, 6000, 6000])
        self.assertLess(self.svg.stat().st_size, 600_000)

    def test_hostile_names(self):
        for name, shown in (
                (b"</text><script>&amp;]]>", "</text><script>&amp;]]>"),
                (b"a\x01\x1b\xff\xc3", r"a\x01\x1b\xff\xc3"),
                (b"\xef\xbf\xbe\xed\xa0\x80", r"\xef\xbf\xbe\xed\xa0\x80"),
                (b"\xf4\x90\x80\x80\xf0\x80\x80\x80", r"\xf4\x90\x80\x80\xf0\x80\x80\x80"),
                ("a\u202eb".encode(), r"a\xe2\x80\xaeb"),
                ("größe_関数_😀".encode(), "größe_関数_😀"),
                (b"_ZN2ns3BoxIiE4openEv.cold", "ns::Box<int>::open.cold"),
                (b"_ZN3BoxI60" + b"T" * 60 + b"E4openEv", "Box<…>::open"),
                (b"head" + b"&" * 9000 + b"tail", "head" + "&" * 23 + "…" + "&" * 23 + "tail")):
            with self.subTest(shown):
                path = self.tiny.copy(self.tmp / "a<&>b")
                text = name.decode(errors="surrogateescape")
                tools.run("objcopy", "--redefine-sym", f"work={text}",
                          "--rename-section", f".text={text}", path)
                picture = self.draw_tiny(self.tiny, path)
                self.assertIn(f"60.0% {shown}", picture.texts("function"))
                self.assertEqual(picture.texts("heading"), ["Hot code in a<&>b"])
                self.assertEqual({element.tag.removeprefix(SVG) for element in picture.root.iter()},
                                 {"svg", "title", "style", "rect", "text", "tspan", "path", "g"})

    def test_stripped_binary(self):
        path = self.tiny.copy(self.tmp / "stripped")
        tools.run("strip", path)
        picture = self.draw_tiny(self.tiny, path)
        self.assertEqual(picture.cells, {self.tiny.labels["_start"]: "100.0%"})
        self.assertEqual(picture.texts("function"), [])

    def test_code_after_an_exported_function_is_not_named_for_it(self):
        program = tiny.library()
        path = program.copy(self.tmp / "stripped.so")
        tools.run("strip", path)
        self.assertEqual(self.draw_tiny(program, path).texts("function"), ["40.0% _start"])

    def test_branches_without_ranges_are_refused(self):
        recording = self.tiny.recording(samples=0)
        recording.sample(tiny.PID, self.tiny.stack(tiny.LAP[:1]))
        self.assertIsNone(self.draw(recording, self.tiny.path, status=None))
        self.assertIn("no heat map", self.messages)

    def test_same_bytes_from_a_pipe(self):
        self.draw_tiny(self.tiny)
        first = self.svg.read_bytes()
        self.svg.unlink()
        self.draw(self.tiny.recording(), self.tiny.path, layout="pipe")
        self.assertEqual(self.svg.read_bytes(), first)

    def test_bolt_makes_code_more_compact(self):
        tools.require(tools.LLVM_BOLT)
        build, bolted, data = builds.build("cxx_gcc"), self.tmp / "bolted", self.tmp / "bolted.data"
        tools.run(tools.LLVM_BOLT, build.binary, f"-data={build.ours.bolt}", "-o", bolted,
                  "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
                  "-split-all-cold")
        tools.emulate(bolted, *build.arguments, output=data, period=builds.PERIOD)
        before, after = self.draw(build.recording, build.binary), self.draw(data, bolted)
        build.report("lines and pages", f"{before.footprints()[:2]} -> {after.footprints()[:2]}")
        self.assertLess(after.footprints()[0][1], before.footprints()[0][1])
        self.assertLess(after.footprints()[1][0], before.footprints()[1][0])
        self.assertEqual(after.texts("scale"), before.texts("scale"))
        self.assertTrue(after.texts("gap"))
        refusal = tools.perf_fdo("convert", "-i", data, "-x", bolted, "--bolt", self.profile,
                                 status=None)
        self.assertIn("rewritten by BOLT", refusal.stderr)


if __name__ == "__main__":
    unittest.main()
