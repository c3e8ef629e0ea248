# SPDX-License-Identifier: GPL-2.0-only
"""The binaries and recordings that the fuzz targets work on. They are the same every time."""

import re
import shutil
import struct

from lib import kernel, stream, tiny, tools
from lib.stream import IN_USER, USUAL, Event, Sample, Stream
from lib.tiny import PID

SOURCE = tools.PROGRAMS / "fuzz" / "subject.c"
CLANG = (tools.CLANG, f"--ld-path={tools.LLD}")
BUILDS = {
    "clang": (*CLANG, "-fdebug-info-for-profiling"),
    "gcc": ("gcc", "-gdwarf-4"),
    "split": (*CLANG, "-gsplit-dwarf"),
    "packed": (*CLANG, "-gz=zlib"),
    "probes": (*CLANG, "-fpseudo-probe-for-profiling"),
    "block-map": (*CLANG, "-fbasic-block-address-map"),
}
LLVM_DWP = tools.LLVM_BIN / "llvm-dwp"
TOOLS = ("gcc", tools.CLANG, tools.LLD, tools.LLVM_BOLT, LLVM_DWP, tools.QEMU)

BPF = 0xffffffffc0800000
MODULE_VISIT = (("module_returns", "after_static"), ("module_jumps", "module_cold"),
                ("helper_returns", "module_back"), ("module_calls", "helper"),
                ("static", "module_work"))


def kernel_recording(copies=1):
    """It goes through the patched form of each kind of site."""
    recording = kernel.Recording().run(copies=copies)
    for start, end, target in (
            ("sys_work", "off", "unlikely"), ("back", "indirect", "helper"),
            ("after_static", ("indirect", 3), "helper"), (("indirect", 5), "returns", "exits"),
            ("switcher", ("switcher", 2), "helper"), ("feature", "leaves", "exits"),
            ("grows", ("grows", 3), "helper"), (("grows", 8), ("grows", 12), "plain"),
            ("after_trace", "calls", ("helper", -9)), ("unlikely", "tail", "exits"),
            ("resumes", "resumes", "after_trace")):
        recording.run([(end, target), (BPF, start)])
    return recording


def module_recording():
    recording = kernel.Recording()
    recording.load_module(kernel.module(), "/tiny-mod.ko")
    return recording.run(MODULE_VISIT)


def steady(program):
    """Its bytes, without the name of the assembler's temporary file."""
    return re.sub(rb"cc\w{6}\.o\0", b"object.o\0\0\0", program.path.read_bytes())


class Fixtures:
    """A folder that is the targets' symfs, so that /NAME in a recording is its file NAME."""

    def __init__(self, folder):
        tools.require(*TOOLS)
        self.folder = folder
        self.recordings = {}
        for name, command in BUILDS.items():
            self.record(self.compile(name, *command))
        tools.run(LLVM_DWP, "-e", "split", "-o", "split.dwp", cwd=folder)
        for path in folder.glob("*.dwo"):
            path.unlink()

        self.profile("clang", "llvm-text")
        self.profile("clang", "bolt")
        tools.run(tools.LLVM_BOLT, "clang", "-data=clang.bolt", "-o", "bat", "--enable-bat",
                  "-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold", "-lite=0",
                  "-no-huge-pages", cwd=folder)
        self.record("bat")

        fixed = tiny.build("-no-pie", "-Wl,--dynamic-linker=/libtiny.so,--no-as-needed",
                           str(tiny.library().path), name="fixed")
        self.tiny, self.library, self.fixed = map(self.adopt, (tiny.build(), tiny.library(), fixed))
        self.adopt(kernel.vmlinux())
        self.adopt(kernel.module())
        (folder / "boot").mkdir()
        shutil.copy(folder / "vmlinux", folder / "boot" / f"vmlinux-{kernel.RELEASE}")
        self.keep("vmlinux", kernel_recording(copies=100))
        self.keep("tiny-mod.ko", module_recording())

    def __getitem__(self, name):
        return (self.folder / name).read_bytes()

    def adopt(self, program):
        """Returns it as recordings should name it."""
        (self.folder / program.path.name).write_bytes(steady(program))
        program = tiny.Program(self.folder / program.path.name)
        load = program.load
        program.load = lambda *args, **options: load(*args, path=f"/{program.path.name}", **options)
        return program

    def compile(self, name, compiler, *flags):
        tools.run(compiler, "-O2", "-g", "-nostartfiles", "-no-pie", "-Wl,--build-id",
                  "-Wl,--emit-relocs", "-fno-omit-frame-pointer", *flags, SOURCE, "-o", name,
                  f"-ffile-prefix-map={tools.TOP}=.", f"-ffile-prefix-map={self.folder}=.",
                  cwd=self.folder)
        return name

    def keep(self, name, recording):
        self.recordings[name] = recording
        (self.folder / f"{name}.data").write_bytes(recording.file())

    def record(self, name):
        """Each distinct sample within the program, once. All else would vary from run to run."""
        data = tools.emulate(self.folder / name, output="-", period=1, depth=8,
                             call_graph=True).stdout
        sample_type, = struct.unpack_from("<Q", stream.parse(data).events[0][0], 24)
        frames_at = 8 + 8 * (sample_type & ~Sample.CALLCHAIN & ~Sample.BRANCH_STACK).bit_count()
        samples = set()
        for sample in stream.samples_in(data):
            count, *rest = struct.unpack_from(f"<{(len(sample) - frames_at) // 8}Q", sample,
                                              frames_at)
            entries = tuple(zip(rest[count + 1::3], rest[count + 2::3]))
            if len(entries) == 8 and max(map(max, entries)) < 2**32:
                samples.add((entries, tuple(frame for frame in rest[1:count] if frame < 2**32)))

        recording = Stream(Event(USUAL | Sample.CALLCHAIN))
        recording.exec(PID, name)
        tiny.Program(self.folder / name).load(recording, base=0, path=f"/{name}")
        for entries, frames in sorted(samples):
            recording.sample(PID, entries, frames=(IN_USER, *frames))
        self.keep(name, recording)

    def profile(self, name, form, *options):
        path = self.folder / f"{name}.{form}"
        tools.perf_fdo("convert", "-i", f"{name}.data", "-x", name, f"--{form}", path, *options,
                       cwd=self.folder)
        return path.read_bytes()

    def sections(self, name):
        """The contents of each, by name."""
        data = self[name]
        table, count, index = struct.unpack_from("<40xQ12xHH", data)
        headers = list(struct.iter_unpack("<I20xQQ24x", data[table:table + 64 * count]))
        return {data[headers[index][1] + at:].split(b"\0", 1)[0].decode(): data[start:start + size]
                for at, start, size in headers}
