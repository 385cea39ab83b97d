"""By every way in, each run is stored or named as refused."""

import json
import os
import random
import sys

import pytest

from ingest.models import Import, ImportedFile, Project, Run
from ingest.sources.push import outgoing
from ingest.sources.push.server import PushFailed
from ingest.store.rows import Rows
from insights.models import StageRecord, Token
from insights.upkeep.erase import erase_project, erase_run
from tests import spans
from tests.logs import json_lines
from tests.people import bearer, person
from tests.stored import emptied
from tests.ways_in import WAYS_IN, by_push, by_sync

pytestmark = pytest.mark.django_db

ROUNDS = int(os.environ.get("WHEELSPIN_TEST_FUZZ_ROUNDS", "1"))
# As they are, and as escapes that only reading a script, or JSON in a string, turns into them.
BAD_TEXTS = ["\0", "\ud83d", r"\u0000", r"\ud83d", r"\0", r"\x00"]
FIELDS = ("id", "agent", "project", "cwd", "title", "model", "text", "tool", "call", "key", "path", "script")


def conversation(name, **spoilt):
    """A run that fails three times at a script. `spoilt` adds to the text of these `FIELDS`."""
    said = {field: f"{name if field == 'id' else field}{spoilt.get(field, '')}" for field in FIELDS}
    script = f'await tools.exec_command({{cmd: "make {said["script"]}"}})'
    calls = [("exec", script)] * 3 + [
        (said["tool"], f'{{"{said["key"]}": 1, "file_path": "{said["path"]}"}}')
    ]
    messages = [{"role": "user", "content": said["text"]}]
    for tool, arguments in calls:
        call = {"id": said["call"], "function": {"name": tool, "arguments": arguments}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append(
            {"role": "tool", "tool_call_id": said["call"], "content": said["text"], "is_error": True}
        )
    return {field: said[field] for field in FIELDS[:6]} | {"messages": messages}


@pytest.fixture
def faults(monkeypatch):
    """The store fails at runs with "doomed" in their id, and `push` at those with "stuck", until cleared."""
    failing, write, marks_of = {"doomed", "stuck"}, Rows.write, outgoing.marks_of

    def failing_write(rows, run_id):
        write(rows, run_id)
        if "doomed" in failing and "doomed" in Run.objects.get(id=run_id).source_id:
            raise ValueError("a fault after the first rows")

    def failing_marks(run, versions):
        if "stuck" in failing and "stuck" in run.source_id:
            raise ValueError("a fault on the laptop")
        return marks_of(run, versions)

    monkeypatch.setattr(Rows, "write", failing_write)
    monkeypatch.setattr(outgoing, "marks_of", failing_marks)
    return failing


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def mix(folder, chance):
    """Write files of good and bad runs and lines, and give the runs' names."""
    names = []
    for number in range(3):
        lines = []
        for sort in chance.choices(["good", "spoilt", "spoilt", "doomed", "stuck"], k=chance.randint(1, 4)):
            names.append(f"{sort}.{len(names)}.")
            fields = chance.sample(FIELDS, 0 if sort == "good" else chance.randint(4, len(FIELDS)))
            spoilt = {field: chance.choice(BAD_TEXTS) for field in fields}
            lines += [json.dumps(conversation(names[-1], **spoilt)), *chance.choice([[], ['{"cut'], ["7"]])]
        odd = chance.choice(["", "\udcff"]) if sys.platform == "linux" else ""
        (folder / f"{number}{odd}.jsonl").write_text("\n".join(lines))
    (folder / "notes.txt").write_bytes(chance.randbytes(50))
    return names


def among(names, texts):
    return {name for name in names for text in texts if name in text}


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_each_run_of_any_mix_is_stored_or_named_as_refused(way_in, faults, tmp_path):
    chance = random.Random(way_in.__name__)
    for number in range(ROUNDS):
        (logs := tmp_path / str(number) / "logs").mkdir(parents=True)
        names = mix(logs, chance)
        failing = ("doomed", "stuck") if way_in is by_push else ("doomed",)
        bad = {name for name in names if name.startswith(failing)}
        with emptied():
            if summary := way_in(logs):
                named = [run.source_id for run, _ in summary.refused.values()]
            else:
                named = ImportedFile.objects.filter(result="skipped").values_list("reason", flat=True)
            assert among(names, named) == bad
            assert among(names, Run.objects.values_list("source_id", flat=True)) == set(names) - bad
            assert Run.objects.count() == len(names) - len(bad)
            assert not StageRecord.objects.exclude(error="").values_list("error")


@pytest.mark.parametrize("way_in", [by_sync, by_push])
def test_a_refused_run_arrives_once_it_can_be_stored(way_in, faults, logs):
    (logs / "runs.jsonl").write_text(json_lines(map(conversation, ["doomed", "good"])))
    way_in(logs)
    if way_in is by_push:  # the client of 0.1.0 goes by the status
        assert Import.objects.get().status == "failed"
    faults.clear()
    way_in(logs)
    assert Run.objects.count() == 2


@pytest.mark.parametrize(("whole_project", "in_pieces"), [(False, False), (True, True)])
def test_push_names_a_run_that_was_deleted_and_does_not_keep_sending_it(logs, whole_project, in_pieces):
    record = spans.request(*spans.ORDER_TRACE) if in_pieces else conversation("gone")
    (logs / "run.json").write_text(json.dumps(record))
    by_push(logs)
    source_id = Run.objects.get().source_id
    erase_project(Project.objects.get()) if whole_project else erase_run(Run.objects.get())

    summary = by_push(logs, again=True)
    [(run, reason)] = summary.refused.values()
    assert (run.source_id, "deleted" in reason, summary.sent) == (source_id, True, {})
    assert source_id not in str(list(ImportedFile.objects.values()))
    later = by_push(logs)
    assert (later.deleted_earlier, later.refused, later.packed_bytes) == ([run], {}, 0)
    assert not Run.objects.exists()


def test_a_send_token_hears_of_refusals_and_a_revoked_one_is_refused_with_nothing_new(logs, faults):
    token = bearer(person("ann"), "send")["Authorization"].split()[1]
    (logs / "doomed.json").write_text(json.dumps(conversation("doomed")))
    assert "ValueError" in next(iter(by_push(logs, token).refused.values()))[1]
    (logs / "doomed.json").unlink()
    assert not by_push(logs, token).refused
    assert Import.objects.count() == 1
    Token.objects.all().delete()
    with pytest.raises(PushFailed, match="valid token"):
        by_push(logs, token)
