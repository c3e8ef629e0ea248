# SPDX-License-Identifier: GPL-2.0-only
"""Wall time and maximum resident size of commands."""

import shlex
import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lib import tools

GNU_TIME = "/usr/bin/time"

Command = Sequence[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def _quote(command: Command) -> str:
    return shlex.join(str(word) for word in command)


def once(command: Command, source: Command = ()) -> Cost:
    """Run a command, between two pipes if a `source` is to feed it, and discard its stdout."""
    with tempfile.TemporaryDirectory(prefix="perf-fdo-") as folder:
        # A child of Python starts out with Python's resident size; GNU time's is tiny.
        usage = Path(folder) / "usage"
        line = _quote([GNU_TIME, "-f", "%M", "-o", usage, *command])
        if source:
            line = f"{_quote(source)} | {line} | cat"
        start = time.perf_counter()
        tools.run("bash", "-o", "pipefail", "-c", f"{line} >/dev/null", cwd=folder, timeout=1800)
        seconds = time.perf_counter() - start
        return Cost(seconds, int(usage.read_text()) * 1024 / 1e6)


def summarise(costs: Sequence[Cost]) -> Cost:
    """The median time and the largest size."""
    return Cost(statistics.median(cost.seconds for cost in costs),
                max(cost.megabytes for cost in costs))
