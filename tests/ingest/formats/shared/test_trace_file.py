import random

import pytest

from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import count, moment
from ingest.trace import limits
from tests.builder import START
from tests.ingest.formats.agent_logs import read

TRACE = '[\n  {\n    "role": "user",\n    "content": "Hello"\n  }\n]'
BRACKETED = (
    "[![CI](https://example.com/badge.svg)](https://example.com)\n\n# Shop\n",
    "[ ] Buy milk\n[x] Pay\n",
    "[1]: https://example.com\n",
    "[tool.ruff]\nline-length = 110\n",
    '[[package]]\nname = "shop"\n',
    '["quoted key"]\na = 1\n',
    "\ufeff\r\n[core]\r\n\tbare = false\r\n",
    '[2026-01-01 09:00:00] Started\n{"level": "info"}\n',
    "[INFO] Scanning\n",
    "[1/5] Building\n",
    "[12.5] Booting\n[13.5] Booted\n",
    "{{ title }}\n",
    "[{{ name }}]({{ url }})\n",
    '{% extends "base.html" %}\n',
    "{'loss': 0.31}\n",
    '{\n  "title": "Front matter"\n}\n\n# Shop\n',
    '{"level": "info"} Started\n',
)


def records(folder, text):
    (folder / "file").write_text(text, encoding="utf-8")
    file = TraceFile(folder / "file")
    return list(file.records()), file.notes


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty file"),
        ("\n \n", "empty file"),
        ("Dear diary", "not a known trace format"),
        ('{"name": "shop"}', "not a known trace format"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a known trace format"),
        ('{\n"a": [1,', "broken JSON: .* line 2"),
        *((text, "not a known trace format") for text in BRACKETED),
        *((TRACE[:length], "broken JSON") for length in (1, 4, 5, 12, 16, 17, 40)),
        ('{"type": "user", "message": {"role": "us', "broken JSON"),
        ('{\n"type": "summary"\n}\n{\n"type": us', "broken JSON"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_not_a_trace_gets_a_reason(content, reason, tmp_path):
    with pytest.raises(limits.Unreadable, match=reason):
        read(tmp_path / "file", content)


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    with pytest.raises(limits.Unreadable, match="larger than the limit"):
        read(tmp_path / "file", "{}\n{}\n")


def test_a_line_over_the_limit_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 20)
    assert records(tmp_path, f'[1]\n["{"x" * 50}"]\n[2]\n') == (
        [[1], [2]],
        {"lines over the length limit": 1},
    )


def test_a_log_that_starts_in_the_middle_of_a_line_is_read(tmp_path):
    assert records(tmp_path, 'le"}\n[1]\n\ufeff[2]\n') == ([[1], [2]], {"broken lines": 1})


def test_bytes_give_the_records_and_notes_that_their_text_gives(tmp_path):
    parts = (b'["\xc3\xa9"]', b'{"a": "\xff\xe2\x82"}', b"[NaN]", b'["\\ud83d"]', b"[", b"7", b"null")
    parts += (b"\n", b"\n", b"\n", b"\r\n", b" ", b"\xc2\xa0", b"\xef\xbb\xbf", b"\0", b"\xe2")
    chance = random.Random(1)
    for _ in range(100):
        data = b"[10]\n" + b"".join(chance.choices(parts, k=12))
        readings = []
        for saved in (data, data.decode(errors="replace").encode("utf-16")):
            (tmp_path / "file").write_bytes(saved)
            file = TraceFile(tmp_path / "file")
            readings.append((list(file.records()), file.notes))
        assert readings[0] == readings[1], data


def test_only_half_an_emoji_is_replaced(tmp_path):
    assert records(tmp_path, r'["\ud83d", "\ud83d\ude42", "\\ud83d", NaN]')[0] == [
        ["\ufffd", "🙂", r"\ud83d", None]
    ]


@pytest.mark.parametrize(
    "written",
    ["2026-03-02T09:00:00Z", "2026-03-02T10:00:00+01:00", "2026-03-02 09:00", START, int(START) * 1000],
)
def test_a_time_is_read_in_any_zone_or_unit(written):
    assert moment(written) == START


@pytest.mark.parametrize(
    "written", [None, True, -1, "many", 10**400, [], "0001-01-01"], ids=lambda v: repr(v)[:10]
)
def test_nonsense_is_neither_a_time_nor_a_count(written):
    assert (moment(written), count(written)) == (None, 0)
