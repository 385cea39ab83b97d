"""Time whole processes, each in a home folder of its own."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.command import wait_for

_IDLE_SHARE = 0.05  # of a core, below which a server has caught up
_IDLE_SECONDS = 15  # the analysis of a large run begins only after some quiet seconds
WHEELSPIN = [sys.executable, "-m", "insights.site"]
# A child's peak memory starts at its parent's size, so the parent is a small process of its own.
_TIMER = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Measure(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mb: float  # of the largest process

    def __str__(self):
        return (
            f"{self.seconds:.2f} s ({self.processor_seconds:.1f} s of processor time), {self.peak_mb:.0f} MB"
        )


def fresh(scratch, **variables):
    """An emptied environment, with a new home folder."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    return {"PATH": os.environ["PATH"], "HOME": str(home), "WHEELSPIN_HOME": str(home / "data"), **variables}


def timed(command, env):
    done = subprocess.run([sys.executable, "-c", _TIMER, *map(str, command)], env=env, capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
    return Measure(*map(float, done.stdout.split()))


def group_seconds(process):
    """The processor time so far of a running process and the others of its group. It needs Linux."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has ended meanwhile
            fields = stat.read_text().rpartition(")")[2].split()
            if int(fields[2]) == process.pid:
                ticks += sum(map(int, fields[11:15]))  # its own, and that of its ended children
    return ticks / os.sysconf("SC_CLK_TCK")


def wait_until_idle(server, longest_seconds):
    def is_idle():
        before = group_seconds(server)
        time.sleep(_IDLE_SECONDS)
        return group_seconds(server) - before < _IDLE_SHARE * _IDLE_SECONDS

    wait_for(is_idle, longest_seconds)


def median(measures):
    seconds, processor_seconds, peaks = zip(*measures, strict=True)
    return Measure(statistics.median(seconds), statistics.median(processor_seconds), max(peaks))


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def show(what, figure):
    print(f"{what:<62} {figure}", flush=True)
