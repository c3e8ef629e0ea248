# SPDX-License-Identifier: GPL-2.0-only
"""What must hold for any stream, tried on random ones. SEEDS=N tries more of them."""

import os
import random
import socket
import threading
from itertools import product

from lib import packing, stream, tools
from lib.filtering import Filter
from lib.stream import (DEFERRED, IN_KERNEL, IN_USER, USUAL, Branch, Event, Feature, Read, Sample,
                        Stream, Type, record, type_of)
from lib.tiny import LAYOUTS, PID

SEEDS = range(int(os.environ.get("SEEDS") or 25))
OPTIONS = ((), ("-z",), ("--compat=6.1",), ("--compat=autofdo",), ("--compat=6.1", "-z3"),
           ("--pid", str(PID)))


def random_recording(rng, program, defers):
    def some_of(flags):
        return type(next(iter(flags)))(sum(flag for flag in flags if rng.random() < 0.4))

    size = rng.choice((112, 128, 144, 200))
    branches = Branch.ANY | some_of([Branch.HW_INDEX, Branch.COUNTERS])
    always = USUAL | Sample.IDENTIFIER | Sample.CALLCHAIN
    events = [Event(always | some_of(list(Sample)) & ~Sample.WEIGHT, some_of(list(Read)), branches,
                    (i + 1,), size) for i in range(rng.randint(1, 3))]
    recording = Stream(*events)
    recording.features[Feature.HOSTNAME] = stream.text_feature("host")
    recording.name_events(*(f"event{i}" for i in range(len(events))))
    program.load(recording)
    recording.sample(PID, program.stack())

    def sample(*tail):
        frames = (IN_KERNEL, *(rng.getrandbits(63) for _ in range(rng.choice((0, 3, 900)))), *tail)
        recording.sample(PID + rng.randrange(2), program.stack()[:rng.randrange(5)], frames=frames,
                         event=rng.choice(events), raw=rng.randbytes(rng.randrange(40)))

    steps = [lambda: sample(IN_USER, 1)] * 6 + [
        recording.round, lambda: recording.lost(1), lambda: recording.comm(PID, "other"),
        lambda: recording.exit(PID + 1), lambda: program.load(recording, PID + 1),
        lambda: recording.auxtrace(rng.randbytes(8 * rng.choice((0, 5, 9000)))),
        lambda: recording.add(record(rng.choice((40, 99)), rng.randbytes(8 * rng.randrange(9))))]
    steps += 3 * defers * [lambda: sample(DEFERRED, rng.randrange(9)),
                           lambda: recording.user_frames(PID, rng.randrange(9), (1, 2))]
    for _ in range(rng.choice((5, 50, 400))):
        rng.choice(steps)()
    return recording


class Properties(Filter):
    def cases(self, defers=True):
        """A generator, a recording, and that in a random form."""
        for seed in SEEDS:
            rng = random.Random(seed)
            recording = stored = random_recording(rng, self.tiny, defers)
            if rng.random() < 0.5:
                stored = packing.compressed(recording, piece_size=rng.choice((50, 3000, 60_000)),
                                            kind=rng.choice((Type.COMPRESSED, Type.COMPRESSED2)))
            yield seed, rng, recording, stored

    def test_writing_then_reading_returns_the_same_records(self):
        for seed, rng, recording, stored in self.cases(defers=False):
            with self.subTest(seed=seed):
                layout = rng.choice(LAYOUTS)
                data = stored.encode(layout)
                for flags in *rng.choices(((), ("-z",)), k=3), ():
                    to = rng.choice(LAYOUTS)
                    data, layout = self.filter(data, *flags, layout=layout, to=to), to
                before, after = stream.parse(recording.file()), stream.parse(data)
                self.assertEqual(after.events, before.events)
                self.assertLessEqual(before.features.items(), after.features.items())
                self.assert_same(after.records, before.records)

    def test_filtering_twice_equals_filtering_once(self):
        for seed, rng, recording, stored in self.cases():
            for flags, to in product(rng.sample(OPTIONS, 3), LAYOUTS):
                with self.subTest(seed=seed, flags=flags, to=to):
                    once = self.filter(stored, *flags, layout=rng.choice(LAYOUTS), to=to)
                    self.assert_same(self.filter(once, *flags, layout=to, to=to), once)
                    if "--pid" not in flags and "-z" not in "".join(flags):
                        self.assertEqual(len(stream.samples_in(once)),
                                         list(map(type_of, recording.records)).count(Type.SAMPLE))

    def results(self, flags, **options):
        result = tools.perf_fdo("filter", "-v", *flags, *self.profiling, "--folded",
                                self.out / "folded", text=False, **options)
        return (result.stdout, result.stderr, self.profile.read_bytes(),
                (self.out / "folded").read_bytes())

    def test_the_way_input_is_split_into_reads_changes_nothing(self):
        def send(end, data, sizes):
            """The socket holds so little that the reader meets most of these borders."""
            with end:
                at = 0
                while at < len(data):
                    at += end.send(data[at:at + rng.choice(sizes)])

        for seed, rng, _, stored in self.cases():
            with self.subTest(seed=seed):
                flags, data = rng.choice(OPTIONS), stored.pipe()
                ours, theirs = socket.socketpair()
                ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
                sender = threading.Thread(target=send, args=(ours, data, (1, 3, 8, 61, 1500)))
                sender.start()
                with theirs:
                    in_pieces = self.results(flags, stdin=theirs)
                sender.join()
                with open(self.save(data), "rb") as whole:
                    for a, b in zip(in_pieces, self.results(flags, stdin=whole)):
                        self.assert_same(a, b)
