"""Time whole processes, each in a home folder of its own."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WHEELSPIN = [sys.executable, "-m", "insights.site"]


class Measure(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def fresh(scratch, **variables):
    """An emptied environment, with a new home folder."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    return {"PATH": os.environ["PATH"], "HOME": str(home), "WHEELSPIN_HOME": str(home / "data"), **variables}


def timed(command, env):
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return Measure(seconds, usage.ru_maxrss / 1024)


def median(measures):
    return Measure(statistics.median(m.seconds for m in measures), max(m.peak_mb for m in measures))


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def show(what, figure):
    print(f"{what:<62} {figure}", flush=True)
