"""Conversations that share an id, and windows of one conversation."""

import json
import random
from itertools import permutations

import pytest
from msgspec.structs import replace

from ingest import store
from ingest.formats import readings, recognise
from ingest.formats.shared.trace_file import TraceFile
from ingest.imports import intake
from ingest.models import Run
from ingest.sources.walk import file_at
from ingest.store import labelled
from insights.pipeline.removal import remove_withdrawn
from insights.upkeep.erase import erase_run
from tests.builder import START
from tests.logs import iso, json_lines
from tests.stored import emptied
from tests.ways_in import by_push

pytestmark = pytest.mark.django_db
UUID = "0b8f6c1e-5d2a-4f3b-9c7e-1a2b3c4d5e6f"


def turns(first, last, topic="order", timed=("user", "assistant", "tool"), offset=0):
    """Each turn is a prompt, and a model call whose output count is the turn's number."""
    messages = []
    for n in range(first, last):
        call = {"id": f"t{n}", "function": {"name": "look", "arguments": {topic: n}}}
        usage = {"prompt_tokens": 100 + n, "completion_tokens": n}
        turn = [
            {"role": "user", "content": f"Find {topic} {n}"},
            {"role": "assistant", "tool_calls": [call], "usage": usage},
            {"role": "tool", "tool_call_id": f"t{n}", "content": f"{topic} {n} is here"},
        ]
        for second, message in enumerate(turn):
            if message["role"] in timed:
                message["timestamp"] = iso(START + offset + 10 * n + second)
        messages += turn
    return messages


def window(first, last, id=UUID, **options):
    system = {"role": "system", "content": "Be brief."}
    return {"id": id, "messages": [system, *turns(first, last, **options)]}


def greeted(topic, length, id="7", **options):
    greeting = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "How can I help?"}]
    return {"id": id, "messages": greeting + turns(1, length + 1, topic, **{"timed": ()} | options)}


@pytest.fixture
def take(tmp_path):
    def take(*records, name="log.jsonl", by_older_reader=False):
        (path := tmp_path / name).write_text(json_lines(records))
        if by_older_reader:
            file = TraceFile(path, path.as_posix())
            for run, reading in readings.read(recognise(file), file):
                older = replace(reading, version=1, redaction=1)
                store.save(replace(run, label=None), store.Origin(file.name, "logs", reading=older))
            return None
        account = intake.read(file_at(path, "logs"), None, False, lambda _: None)
        remove_withdrawn()
        assert not account.reason
        return account.result

    return take


def stored():
    return [store.load(row).run for row in Run.objects.all()]


def outputs():
    return sorted([call.tokens.output for call in run.calls if call.tokens] for run in stored())


def prompts():
    return sorted([step.text for step in run.steps if step.kind == "prompt"] for run in stored())


def told(*records):
    return sorted([each["content"] for each in r["messages"] if each["role"] == "user"] for r in records)


@pytest.mark.parametrize("id", [7, UUID])
def test_conversations_of_one_id_and_greeting_stay_apart_and_their_copies_merge(take, id):
    whole = [greeted("order", 3, id), greeted("invoice", 2, id), greeted("parcel", 3, id)]
    copies = [*whole, greeted("order", 1, id), greeted("invoice", 1, id), greeted("", 0, id)]
    chance = random.Random(str(id))
    for _ in range(2):
        with emptied():
            chance.shuffle(copies)
            together = chance.randint(1, 4)
            take(*copies[:together], name="several.jsonl")
            for number, copy in enumerate(copies[together - 1 :]):
                take(copy, name=f"{number}.json")
            assert (prompts(), outputs()) == (told(*whole), [[1, 2], [1, 2, 3], [1, 2, 3]])
            assert take(*copies) == "known"


@pytest.mark.parametrize(
    "other",
    [
        lambda text: text.replace("is here", "is lost"),
        lambda text: text.replace('"prompt_tokens": 101', '"prompt_tokens": 901'),
        lambda text: text.replace("shop", "blog"),
        lambda text: text.replace("T09", "T19"),
    ],
    ids=["result", "usage", "repository", "times"],
)
def test_the_same_words_under_a_weak_id_can_still_be_two_runs(take, other):
    record = greeted("order", 2, timed=("assistant",)) | {"repository": "acme/shop"}
    take(record)
    take(json.loads(other(json.dumps(record))), name="other.json")
    assert outputs() == [[1, 2], [1, 2]]


def test_a_copy_with_its_own_id_may_have_lost_old_results_or_the_end_of_a_reply(take):
    text = json.dumps(greeted("order", 2, UUID))
    take(json.loads(text))
    take(json.loads(text.replace("order 1 is here", "[cleared]").replace("can I help?", "can")))
    assert outputs() == [[1, 2]]


def test_attempts_at_a_task_whose_id_is_random_stay_apart(take):
    take(window(0, 3), window(0, 3, offset=3600), window(0, 3, offset=5))
    assert outputs() == [[0, 1, 2]] * 3


@pytest.mark.parametrize(
    ("id", "timed"), [("ticket-7", ("assistant",)), (UUID, ("user", "assistant", "tool"))]
)
def test_overlapping_windows_are_one_run_in_any_order(take, id, timed):
    windows = [window(*ends, id, timed=timed) for ends in ((0, 8), (4, 12), (10, 16))]
    with emptied():
        take(window(0, 16, id, timed=timed))
        [whole] = stored()
    for order in list(permutations(windows))[1::2]:  # the middle one comes last, first and second
        with emptied():
            for number, each in enumerate(order):
                take(each, name=f"{number}.json")
            [run] = stored()
            assert [replace(call, key="") for call in run.calls] == [replace(c, key="") for c in whole.calls]
            numbers = {call.key: f"c{number}" for number, call in enumerate(run.calls)}
            steps = [replace(s, key=f"s{n}", call=numbers.get(s.call)) for n, s in enumerate(run.steps)]
            assert steps == whole.steps
            assert take(*windows) == "known"


@pytest.mark.parametrize("id", ["7", UUID])
def test_windows_cut_anywhere_give_each_call_once(take, id):
    chance = random.Random(id)
    for _ in range(5):
        ends = [sorted(chance.sample(range(13), 2)) for _ in range(chance.randint(2, 4))]
        with emptied():
            for number, (first, last) in enumerate(ends):
                take(window(first, last, id), name=f"{number}.json")
            expected = sorted({n for first, last in ends for n in range(first, last)})
            assert [n for run in outputs() for n in run] == expected, ends
            assert id == "7" or Run.objects.count() == 1


def as_lines(first, last):
    return [message | {"session_id": "7"} for message in turns(first, last)]


def as_atif(first, last):
    steps = [
        {"source": "agent", "message": f"Step {n}", "timestamp": iso(START + n)}
        | {"metrics": {"prompt_tokens": 100, "completion_tokens": n}}
        for n in range(first, last)
    ]
    return [{"schema_version": "ATIF-v1.6", "session_id": UUID, "agent": {"name": "a"}, "steps": steps}]


@pytest.mark.parametrize("form", [as_lines, as_atif])
def test_windows_of_other_formats_join_too(take, form):
    take(*form(3, 8))
    take(*form(0, 5))
    assert outputs() == [list(range(8))]


def test_a_file_that_slides_or_turns_into_another_conversation_is_pushed_whole(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    for ends, topic in (((0, 10), "order"), ((6, 16), "invoice")):
        (logs / "window.json").write_text(json.dumps(window(*ends)))
        (logs / "seven.json").write_text(json.dumps(greeted(topic, 2)))
        assert not by_push(logs).refused
    assert outputs() == [list(range(16)), [1, 2], [1, 2]]


def test_deleting_one_conversation_leaves_the_other_of_its_id_to_grow(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    for length in (2, 3):
        (logs / "a.json").write_text(json.dumps(greeted("order", length)))
        (logs / "b.json").write_text(json.dumps(greeted("invoice", length)))
        summary = by_push(logs)
        if length == 2:
            assert summary.counted(summary.sent) == [("logs", 2)]
            erase_run(Run.objects.get(file__endswith="a.json"))
    assert [run.place.name for run, _ in summary.refused.values()] == ["a.json"]
    assert prompts() == told(greeted("invoice", 3))


def requests(first, last, offset=0):
    """A request log of these turns of one conversation."""
    whole = turns(0, last, timed=())
    return [
        {
            "request": {"model": "gpt-4o", "messages": [{**m, "usage": None} for m in whole[: 3 * n + 1]]},
            "response": {"model": "gpt-4o-2024-08-06", "created": START + offset + 10 * n}
            | {"choices": [{"message": whole[3 * n + 1]}], "usage": whole[3 * n + 1]["usage"]},
        }
        for n in range(first, last)
    ]


@pytest.mark.parametrize("ends", [[(0, 5), (3, 8)], [(5, 8), (0, 3), (2, 6)]])
def test_windows_of_a_request_log_are_one_run(take, ends):
    for number, each in enumerate(ends):
        take(*requests(*each), name=f"{number}.jsonl")
    [run] = stored()
    times = [START + 10 * n for n in range(8)]
    assert [(call.at, call.tokens.output) for call in run.calls] == list(zip(times, range(8), strict=True))
    assert [step.at for step in run.steps if step.kind == "tool"] == times


def test_attempts_in_request_logs_stay_apart(take):
    take(*requests(0, 2), *requests(0, 1, offset=60))
    take(*requests(0, 2, offset=3600), *requests(0, 1, offset=7200), name="later.jsonl")
    assert outputs() == [[0], [0], [0, 1], [0, 1]]


@pytest.mark.parametrize("told", ["is here", "acme/shop", "gpt-4o"])
def test_namesakes_that_say_the_same_are_not_each_compared_with_all_others(take, monkeypatch, told):
    loads = []
    monkeypatch.setattr(labelled, "_MOST_COMPARED", 0)
    monkeypatch.setattr(labelled, "load", lambda row: loads.append(row) or store.load(row))
    text = json.dumps(greeted("order", 1) | {"repository": "acme/shop", "model": "gpt-4o"})
    for number in range(6):
        take(json.loads(text.replace(told, f"{told}-{number}")), name=f"{number}.json")
    assert (Run.objects.count(), len(loads)) == (6, 5)


def test_a_deleted_conversation_stays_out_and_others_of_its_id_and_greeting_arrive(take):
    take(greeted("order", 2))
    erase_run(Run.objects.get())
    for number, length in enumerate((1, 2, 3)):
        take(greeted("order", length), name=f"{number}.json")
    assert not stored()
    for topic, length in (("invoice", 1), ("parcel", 1), ("invoice", 2)):
        take(greeted(topic, length), name=f"{topic}.json")
    assert prompts() == told(greeted("invoice", 2), greeted("parcel", 1))
    erase_run(Run.objects.get(file__endswith="invoice.json"))
    for topic in ("order", "invoice"):
        take(greeted(topic, 3), name=f"{topic}.json")
    assert prompts() == told(greeted("parcel", 1))


def test_a_conversation_that_was_deleted_without_its_text_stays_out(take):
    take(greeted("order", 2))
    Run.objects.update(expired=True)
    erase_run(Run.objects.get())
    take(greeted("invoice", 2), name="perhaps-the-same.json")
    assert not stored()


@pytest.mark.parametrize("order", [1, -1])
def test_no_window_brings_a_deleted_run_back(take, order):
    windows = [window(*ends, "conv-1") for ends in ((0, 4), (2, 6))][::order]
    take(*windows)
    erase_run(Run.objects.get())
    for number, each in enumerate([*windows, window(4, 8, "conv-1")]):
        take(each, name=f"{number}.json")
    assert not stored()
    take(window(2, 6, "conv-1", topic="invoice"))
    assert outputs() == [[2, 3, 4, 5]]


REWORDED = (
    json.dumps(greeted("order", 3)).replace("d order 1", "d it").replace("d order 2", "d the second order")
)
MERGED_WRONGLY = {
    "the shorter has the longer words": [greeted("a long invoice", 2), greeted("order", 4)],
    "the longer has the longer words": [greeted("order", 2), greeted("a long invoice", 4)],
    "each has some": [greeted("order", 3), json.loads(REWORDED)],
}


@pytest.mark.parametrize(("case", "moved"), list(zip(MERGED_WRONGLY, ["", "", "moved-"], strict=True)))
def test_what_an_older_reader_merged_is_put_right(take, case, moved):
    files = list(enumerate(MERGED_WRONGLY[case]))
    for then, now in ((files, files), (files, files[::-1]), (files[::-1], files), (files[::-1], files[::-1])):
        with emptied():
            for number, record in then:
                take(record, name=f"{number}.json", by_older_reader=True)
            for number, record in now:
                take(record, name=f"{moved}{number}.json")
            assert prompts() == told(*MERGED_WRONGLY[case])
            assert outputs() == sorted(list(range(1, len(each))) for each in prompts())


@pytest.mark.parametrize("id", ["7", UUID])
def test_windows_that_an_older_reader_lost_or_doubled_are_put_right(take, id):
    files = list(enumerate(window(*ends, id) for ends in ((0, 8), (4, 12), (8, 16))))
    for order in (files, files[::-1], [files[0], files[2], files[1]]):
        with emptied():
            for number, record in files:
                take(record, name=f"{number}.json", by_older_reader=True)
            for number, record in order:
                take(record, name=f"{number}.json")
            assert (outputs(), prompts()) == ([list(range(16))], told(window(0, 16)))


def test_what_an_older_reader_stored_is_neither_doubled_nor_replaced_by_a_namesake(take):
    take(greeted("order", 3), name="a.json", by_older_reader=True)
    first = Run.objects.get().id
    take(greeted("invoice", 3), name="b.json")
    take(greeted("order", 2), name="copy.json")
    assert prompts() == told(greeted("order", 3), greeted("invoice", 3))
    assert Run.objects.filter(id=first).exists()
