"""Measure redaction: what it removes from traces, how long it takes, and how it grows on hostile text.

Run `python -m benchmarks.redaction FOLDER… [--cases SECRETS.tsv] [--sample N]`. The sample prints secrets.
"""

import argparse
import csv
import random
import re
import string
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ingest import formats
from ingest.formats.shared.trace_file import TraceFile
from ingest.redact import redact_piece, redact_run, redact_text
from ingest.sources.walk import walk
from ingest.trace import Piece, Run
from ingest.trace.limits import Unreadable
from tests.ingest.redact.forms import HOSTILE

_MARK = re.compile(r"\[redacted-[0-9a-f]{4}\]")
_ALPHABETS = [
    string.ascii_lowercase,
    string.ascii_letters,
    "0123456789abcdef",
    string.ascii_letters + string.digits,
    string.ascii_letters + string.digits + "+/",
]
_LENGTHS = (8, 12, 20, 40)
_DRAWS = 10
_HOSTILE_BYTES = 25_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cases", type=Path, help="rows of `secret` or `plain`, a tab, and text with <S>")
    parser.add_argument("--sample", type=int, default=0, help="show so many marks, with the text before each")
    options = parser.parse_args()
    for folder in options.folders:
        _measure(folder, options.sample)
    if options.cases:
        _score(options.cases)
    _double()


def _items(folder: Path) -> Iterator[Run | Piece]:
    for file in walk(folder):
        try:
            trace_file = TraceFile(file.path, file.name)
            yield from formats.recognise(trace_file).read(trace_file)
        except (Unreadable, OSError):
            continue


def _measure(folder: Path, sample: int) -> None:
    marks: Counter[str] = Counter()
    places, seconds = {}, 0.0
    for item in _items(folder):
        started = time.process_time()
        if isinstance(item, Run):
            redact_run(item)
        else:
            item = redact_piece(item)
        seconds += time.process_time() - started
        text = msgspec.json.encode(item).decode()
        for mark in _MARK.finditer(text):
            marks[mark[0]] += 1
            places[mark[0]] = text[max(mark.start() - 60, 0) : mark.end()]
    print(
        f"{folder.name}: {marks.total()} marks of {len(marks)} values, in {seconds:.2f} s of processor time"
    )
    for place in random.Random(0).sample(list(places.values()), min(sample, len(places))):
        print(f"  {place}")


def _score(cases: Path) -> None:
    chance = random.Random(0)
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    with cases.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        text = row["text"].replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\e", "\x1b")
        if row["kind"] == "plain":
            outcomes = [redact_text(text) == text]
        else:
            draws = [(letters, length) for letters in _ALPHABETS for length in _LENGTHS] * _DRAWS
            values = ["".join(chance.choices(letters, k=length)) for letters, length in draws]
            outcomes = [_is_removed(value, redact_text(text.replace("<S>", value))) for value in values]
        tried[row["kind"]] += len(outcomes)
        right[row["kind"]] += sum(outcomes)
    print(f"secrets removed: {right['secret']} of {tried['secret']}")
    print(f"plain texts kept: {right['plain']} of {tried['plain']}")


def _is_removed(value: str, text: str) -> bool:
    return not any(value[start : start + 6] in text for start in range(len(value) - 5))


def _double() -> None:
    """Time each hostile text at one size and at four times that. Linear growth gives a ratio of about 4."""
    timings = []
    for lead, unit in HOSTILE:
        text = unit * (_HOSTILE_BYTES // len(unit))
        redact_text(lead + unit * 100)  # compiles the rules
        small, large = _seconds(lead + text), _seconds(lead + text * 4)
        timings.append((large, large / small, lead + unit))
    seconds, _, unit = max(timings)
    print(f"slowest hostile text: {seconds / (4 * _HOSTILE_BYTES / 1e6):.1f} s a MB, for {unit!r}")
    # A shorter time is mostly noise.
    ratio, unit = max((ratio, unit) for seconds, ratio, unit in timings if seconds > 0.02)
    print(f"steepest of {len(timings)}: {ratio:.1f} times as long for 4 times the text, for {unit!r}")


def _seconds(text: str) -> float:
    started = time.process_time()
    redact_text(text)
    return time.process_time() - started


if __name__ == "__main__":
    main()
