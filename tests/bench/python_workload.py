# SPDX-License-Identifier: GPL-2.0-only
"""Keep many parts of CPython busy, the same way in every run. Usage: python_workload.py ROUNDS"""

import ast
import collections
import difflib
import fractions
import heapq
import json
import pickle
import random
import re
import struct
import sys
import textwrap
import zlib
from collections.abc import Iterator


def words(rng: random.Random, count: int) -> list[str]:
    return ["".join(rng.choices("etaoinshré", k=rng.randint(1, 7))) for _ in range(count)]


def text(rng: random.Random) -> object:
    prose = textwrap.fill(" ".join(words(rng, 300)), 60)
    swapped = re.sub(r"\b(\w)(\w*?)([aeiou]+)\b", r"\3\2\1", prose)
    ratio = difflib.SequenceMatcher(None, prose.split(), swapped.split()).ratio()
    common = collections.Counter(prose.title().split()).most_common(5)
    return f"{ratio:.4f} {common!r:>80}".encode("utf-16").decode("utf-16")


def serialise(rng: random.Random) -> object:
    records = [{"name": word, "score": rng.random(), "tags": list(range(len(word)))}
               for word in words(rng, 150)]
    copy = pickle.loads(pickle.dumps(json.loads(json.dumps(records))))
    copy.sort(key=lambda record: (record["name"], record["score"]))
    return b"".join(struct.pack("<Hd", len(record["tags"]), record["score"]) for record in copy)


def arithmetic(rng: random.Random) -> object:
    total = sum(fractions.Fraction(rng.randint(1, 99), n) for n in range(1, 80))
    point = 0j
    for _ in range(500):
        point = point * point + complex(-0.4, rng.random() / 10)
    return total, round(abs(point), 6), pow(rng.getrandbits(256), rng.getrandbits(64), 2**255 - 19)


def shortest_paths(rng: random.Random) -> object:
    edges = {node: {rng.randrange(150): rng.randint(1, 9) for _ in range(4)} for node in range(150)}
    queue, distances = [(0, 0)], {}
    while queue:
        distance, node = heapq.heappop(queue)
        if node not in distances:
            distances[node] = distance
            for neighbour, length in edges[node].items():
                heapq.heappush(queue, (distance + length, neighbour))
    return sorted(set(distances.values()))


class Tree:
    def __init__(self, key: int) -> None:
        self.key = key
        self.children: dict[bool, Tree] = {}

    def add(self, key: int) -> None:
        try:
            self.children[key > self.key].add(key)
        except KeyError:
            self.children[key > self.key] = Tree(key)

    def __iter__(self) -> Iterator[int]:
        yield from self.children.get(False, ())
        yield self.key
        yield from self.children.get(True, ())


def objects(rng: random.Random) -> object:
    tree = Tree(500)
    for key in rng.sample(range(1000), 200):
        tree.add(key)
    return list(tree)


def compiler(rng: random.Random) -> object:
    source = "".join(f"def f{n}(x):\n"
                     f"    return [y * {rng.randint(2, 9)} for y in range(x) if y % {n}]\n"
                     for n in range(1, 15))
    tree = ast.parse(source)
    names: dict = {}
    exec(compile(tree, "<workload>", "exec"), names)
    return names["f7"](50), len(ast.dump(tree))


def main(rounds: int) -> None:
    rng = random.Random(1)
    checksum = 0
    for _ in range(rounds):
        for part in text, serialise, arithmetic, shortest_paths, objects, compiler:
            checksum = zlib.crc32(repr(part(rng)).encode(), checksum)
    print(f"checksum {checksum:08x}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
