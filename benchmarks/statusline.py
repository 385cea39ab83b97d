"""How long the status line takes on a 50 MB log: `python benchmarks/statusline.py`.

Times are medians of processor time, and the cases take turns. It exits with 1 if a log that it has seen
before takes more than five times the bare start.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from hook import PROGRAM, ROUNDS, environment, logged_call, milliseconds, write_long_log

MOST_TIMES = 5
FIRST_SIGHTS = 3


def measure(home: str) -> dict[str, float]:
    log = Path(home, "long.jsonl")
    write_long_log(log)
    times: dict[str, list[float]] = {}

    def line(case: str, data: str) -> bytes:
        command = [PROGRAM, "statusline", "--home", f"{home}/{data}"]
        taken, said = milliseconds(command, {"transcript_path": str(log)}, environment(home))
        if b"cache warm" not in said:
            sys.exit(f"The line for {case} was wrong: {said!r}")
        times.setdefault(case, []).append(taken)
        return said.partition(b"context")[0]

    for number in range(FIRST_SIGHTS):
        line("first sight", f"data-{number}")
    for _ in range(ROUNDS):
        bare, _ = milliseconds([sys.executable, "-c", "pass"], None, environment(home))
        times.setdefault("bare Python", []).append(bare)
        before = line("nothing new", "data-0")
        with log.open("a") as file:
            file.write(logged_call(time.time()))
        if line("a new call", "data-0") == before:
            sys.exit("A new call did not add to the cost.")
    return {case: statistics.median(each) for case, each in times.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        medians = measure(scratch)
    for name, median in medians.items():
        print(f"{name:<18}{median:6.1f} ms {median / medians['bare Python']:5.1f} times")
    sys.exit(max(medians["nothing new"], medians["a new call"]) > MOST_TIMES * medians["bare Python"])
