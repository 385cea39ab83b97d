import os

import pytest

from ingest.sources import following
from ingest.sources.following import Following, likely_to_grow, prefix
from ingest.sources.following.growth import Seen
from ingest.sources.walk import file_at
from ingest.trace import Kind, Step
from ingest.trace.reading import Reading
from tests.builder import RunBuilder
from tests.following import append
from tests.ingest.formats.agent_logs import LOGS
from tests.ingest.reading import read_runs
from tests.logs import claude_code_log, json_lines

FOLLOWED = ["claude-code", "codex", "gemini-cli", "copilot-cli", "pi"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.jsonl"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(prefix, "BLOCK_BYTES", 100)
    monkeypatch.setattr(prefix, "BLOCKS_IN_TURN", 4)


def look(logs, path):
    return logs.read_on(file_at(path, "logs"))


def lines(steps):
    builder = RunBuilder("one").prompt("Count")
    for number in range(steps):
        builder.reply(f"Number {number:03}")
    return claude_code_log(builder).splitlines(keepends=True)


@pytest.mark.parametrize("name", FOLLOWED)
def test_after_every_line_a_reader_has_the_runs_that_an_import_would_read(name, path):
    logs, compared = Following(), 0
    for record in LOGS[name]:
        append(path, json_lines([record]))
        if followed := look(logs, path):
            assert [growth.whole() for growth in followed.growths] == read_runs([path])
            compared += 1
    assert compared > 3


def test_a_line_that_is_cut_at_any_byte_is_taken_once(path):
    *start, last = claude_code_log(RunBuilder().prompt("Hello").reply("Hi").reply("Café 🙂")).splitlines(True)
    append(path, "".join(start))
    logs, news, notes = Following(), [], set()
    look(logs, path)
    for byte in last.replace("\n", "\r\n").encode():
        append(path, bytes([byte]))
        (growth,) = (followed := look(logs, path)).growths
        news += [growth.run.steps[number].text for number in growth.steps]
        notes.update(followed.notes)
    assert (news, notes, followed.notes) == (["Café 🙂"], {"half-written last line"}, {})


def test_a_whole_object_that_proves_to_begin_a_broken_line_is_taken_back(path):
    logs = Following()
    for text in ("".join(lines(2)).rstrip(), "junk\n"):
        append(path, text)
        followed = look(logs, path)
    assert (len(followed.growths[0].run.steps), followed.notes) == (2, {"broken lines": 1})


def test_only_what_changed_is_news_and_a_late_result_is_among_it(path):
    builder = RunBuilder().prompt("Go").bash("make", "Done")
    for _ in range(6):
        builder.reply("Waiting")
    prompt, call, result, *replies = claude_code_log(builder).splitlines(keepends=True)
    logs = Following()
    for text in (prompt + call + "".join(replies[:-1]), replies[-1] + result):
        append(path, text)
        (growth,) = look(logs, path).growths
    assert (growth.steps, growth.calls, growth.neighbourhood()) == ([1, 7], [6], ([0, 1, 2, 6, 7], [5, 6]))


@pytest.mark.parametrize("more_steps", [0, 5])
@pytest.mark.usefixtures("small_blocks")
def test_a_change_far_back_is_told_in_its_turn_or_when_the_log_is_checked(more_steps, path, monkeypatch):
    monkeypatch.setattr(following.growth, "COMPARED", 3)
    builder = RunBuilder().prompt("Go").repeat(20, "make", "Done")
    written, logs = claude_code_log(builder).splitlines(keepends=True), Following()
    late = written.pop(16)
    pieces = ["".join(written[: 30 - more_steps]), late, *written[30 - more_steps : 30]]
    told = []
    for text in pieces:
        append(path, text)
        told.append(8 in look(logs, path).growths[0].steps)
    checked = 8 in look(logs, path).growths[0].steps
    assert (told[1], any(told[2:]), checked) == (False, bool(more_steps), not more_steps)


def test_steps_that_move_far_back_are_all_told_at_once(monkeypatch):
    monkeypatch.setattr(following.growth, "COMPARED", 2)
    run, seen = RunBuilder().repeat(12, "make").run, Seen()
    seen.growth(run, Reading(), None, 0, wholly=False)
    run.steps.insert(6, Step("inserted", Kind.TOOL))
    assert seen.growth(run, Reading(), None, 0, wholly=False).steps == list(range(6, 13))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("Number 020", "Number two"),
        lambda text: text.replace("Number 020", "Number twenty"),
        lambda text: text[: len(text) // 2],
    ],
    ids=["at the same size", "at a greater size", "cut"],
)
@pytest.mark.usefixtures("small_blocks")
def test_a_rewritten_log_is_read_from_its_start(change, path):
    path.write_text(text := "".join(lines(40)))
    look(logs := Following(), path)
    path.write_text(change(text))
    (growth,) = look(logs, path).growths
    assert growth.is_new
    assert [growth.whole()] == read_runs([path])


@pytest.mark.usefixtures("small_blocks")
def test_a_replacement_is_checked_wholly_and_read_on_if_it_begins_the_same(path, tmp_path):
    path.write_text("".join(lines(40)))
    look(logs := Following(), path)
    for text, is_new in (("".join(lines(41)), False), ("".join(lines(42)).replace("r 020", "r two"), True)):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(path)
        assert look(logs, path).growths[0].is_new == is_new


@pytest.mark.usefixtures("small_blocks")
def test_an_edit_that_comes_with_growth_is_found_when_the_log_is_quiet(path, monkeypatch):
    path.write_text("".join(lines(40)))
    look(logs := Following(), path)
    path.write_text("".join(lines(41)).replace("Number 020", "Number two"))
    assert not look(logs, path).growths[0].is_new
    assert logs.to_check() == []
    monkeypatch.setattr(following, "QUIET_SECONDS", -1)
    (file,) = logs.to_check()
    assert logs.read_on(file).growths[0].run.steps[21].text == "Number two"
    assert logs.to_check() == []


@pytest.mark.usefixtures("small_blocks")
def test_such_an_edit_is_found_in_its_turn_while_the_log_goes_on(path):
    path.write_text("".join(lines(4)))
    look(logs := Following(), path)
    path.write_text("".join(lines(4)).replace("Number 002", "Number two"))
    found = []
    for _ in range(8):
        append(path, "\n")
        found.append(look(logs, path).growths[0].is_new)
    assert found.count(True) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_only_utf_8_is_read_on(encoding, path):
    path.write_text("".join(lines(2)), encoding=encoding)
    assert bool(look(Following(), path)) == (encoding == "utf-8-sig")


def test_busy_logs_keep_their_places_and_idle_ones_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "MOST_LOGS", 2)
    logs, paths = Following(), [tmp_path / f"{name}.jsonl" for name in "abc"]
    for path in paths:
        append(path, "".join(lines(1)))

    def followed():
        return [path.stem for path in paths if file_at(path, "") in logs]

    assert [bool(look(logs, path)) for path in paths] == [True, True, False]
    monkeypatch.setattr(following, "BUSY_SECONDS", -1)
    look(logs, paths[2])
    assert followed() == ["b", "c"]
    monkeypatch.setattr(following, "IDLE_SECONDS", -1)
    logs.to_check()
    assert followed() == []


def test_a_log_rests_by_its_size_only_while_it_is_handled_whole_again_and_again(path):
    logs, costs, (*start, one, two, three) = Following(), [], lines(4)
    for text, whole in (("".join(start), 0), (one, 0), (two, 500), (three, 600)):
        append(path, text)
        look(logs, path)
        logs.note_whole(path, whole)
        costs.append(logs.cost_of(file_at(path, "")))
    assert costs == [0, 0, 0, 500]
    assert Following().cost_of(file_at(path, "")) == path.stat().st_size


def test_only_large_logs_that_changed_lately_are_read_ahead(tmp_path):
    for name, size in (("small", 100), ("large", 3 << 20), ("old", 3 << 20)):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, size)
    os.utime(tmp_path / "old", (0, 0))
    assert [file.path.name for file in likely_to_grow(file_at(p, "") for p in tmp_path.iterdir())] == [
        "large"
    ]
