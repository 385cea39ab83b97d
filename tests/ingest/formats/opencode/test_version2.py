import copy
import json
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from ingest.formats.shared.draft import INTERRUPTED
from ingest.trace import Author, Kind, Outcome, Tokens
from ingest.trace.limits import Unreadable
from tests.builder import START
from tests.ingest.formats.agent_logs import (
    CWD,
    only_run,
    opencode,
    opencode_says,
    opencode_text,
    opencode_tokens,
    opencode_tool,
    opencode_user,
    prompts,
    read,
    tools,
)
from tests.ingest.formats.test_agent_logs import ODD_VALUES, assert_well_formed, keys, places

SCHEMA = """
    CREATE TABLE session (id, parent_id, directory, title, version);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, data);
    CREATE TABLE session_v2 (id, parent_id, directory, title, version);
    CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
    CREATE TABLE session_part (message_id, ordinal, data);
    CREATE TABLE credential (secret);
"""


def at(second):
    return {"created": int(START + second) * 1000}


def export(*rows, **about):
    messages = [{"id": f"msg_ses_1_{n}", "time": at(n), **row} for n, row in enumerate(rows)]
    return {"info": {"id": "ses_1", "location": {"directory": CWD}, **about}, "messages": messages}


def user(text="Tidy up", **fields):
    return {"type": "user", "text": text, **fields}


def says(*content, **fields):
    model = {"id": "gpt-5", "providerID": "openai"}
    return {
        "type": "assistant",
        "model": model,
        "tokens": opencode_tokens(),
        "content": list(content),
        **fields,
    }


def tool(name="shell", text="Done", **state):
    ending = {"status": "completed", "input": {"command": "make"}, "content": [opencode_text(text)]}
    return {"type": "tool", "name": name, "state": ending | state}


def failed(kind, message="No", name="shell"):
    return tool(name, status="error", content=None, error={"type": kind, "message": message})


def summary(**fields):
    return {"type": "compaction", "status": "completed", "summary": "So far", **fields}


def store(path, new, old=None, parts_apart=False):
    """Write a database with an export of version 2 in its new tables, and one of version 1 in its old."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
        database.execute("INSERT INTO session_v2 VALUES ('ses_1', NULL, ?, NULL, '2.2.0')", [CWD])
        for seq, row in enumerate(copy.deepcopy(new["messages"])):
            key, kind = row.pop("id"), row.pop("type")
            if parts_apart and kind == "assistant":
                parts = [(key, n, json.dumps(part)) for n, part in enumerate(row["content"])]
                database.executemany("INSERT INTO session_part VALUES (?, ?, ?)", reversed(parts))
                row["content"] = []
            values = key, kind, seq, row["time"]["created"], json.dumps(row)
            database.execute("INSERT INTO session_message VALUES (?, 'ses_1', ?, ?, ?, ?)", values)
        if old:
            database.execute("INSERT INTO session VALUES ('ses_1', NULL, ?, NULL, '1.14.0')", [CWD])
        for message in old["messages"] if old else ():
            info = message["info"]
            values = info["id"], info["time"]["created"], json.dumps(info)
            database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, ?)", values)
            parts = [(n, info["id"], json.dumps(part)) for n, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", parts)
    return path


MEDIA = {"type": "file", "mime": "image/png", "uri": f"media:{'ab' * 32}"}
EVERYTHING = export(
    user(files=[MEDIA | {"width": 8, "height": 6, "bytes": 90}]),
    {"type": "system", "text": "The date has changed"},
    says({"type": "reasoning", "text": "Build it"}, tool(metadata={"exit": 2}), failed("aborted"), cost=0.5),
    summary(tokens=opencode_tokens(), cost=0.25),
    {"type": "synthetic", "text": "Carry on"},
    {"type": "shell", "command": "ls"},
    {"type": "skill", "name": "ship", "text": "Long instructions"},
    {"type": "model-switched"},
    says(opencode_text("Tidied"), error={"type": "aborted", "message": "Stopped"}),
    {"type": "idle", "outcome": "interrupted"},
    {"type": "idle", "outcome": "failed", "error": {"type": "provider.auth", "message": "No key"}},
)


def test_an_export_gives_its_folder_its_turns_and_its_usage(tmp_path):
    run = only_run(tmp_path, [EVERYTHING])
    (author, asked), *others = prompts(run)
    assert (run.cwd, author) == (CWD, Author.PERSON)
    assert asked.startswith("Tidy up\n[image ") and asked.endswith(", 8x6, 90 bytes]")
    assert others == [
        (Author.HARNESS, "Carry on"),
        (Author.HARNESS, "! ls"),
        (Author.PERSON, "/ship"),
        (Author.HARNESS, INTERRUPTED),
        (Author.HARNESS, "No key"),
    ]
    assert {(call.model, call.tokens) for call in run.calls} == {("gpt-5", Tokens(3, 100, 20, output=14))}
    assert [(call.recorded_cost, call.aside) for call in run.calls] == [
        (0.5, False),
        (0.25, True),
        (None, False),
    ]


@pytest.mark.parametrize("parts_apart", [False, True])
def test_the_store_gives_the_same_run_as_the_export(parts_apart, tmp_path):
    path = store(tmp_path / "any name", EVERYTHING, parts_apart=parts_apart)
    assert read(path) == ([only_run(tmp_path, [EVERYTHING])], {})


def test_only_the_tables_of_sessions_are_read(tmp_path, monkeypatch):
    path, connect, tables = store(tmp_path / "db", EVERYTHING), sqlite3.connect, set()

    def note(action, table, *_):
        tables.update([table] if action == sqlite3.SQLITE_READ else [])
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(note)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    read(path)
    old, new = {"session", "message", "part"}, {"session_v2", "session_message", "session_part"}
    assert tables == {"sqlite_master", *old, *new}


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        (tool(metadata={"exit": 0}), Outcome.OK),
        (tool(metadata={"exit": 1}), Outcome.ERROR),
        (tool(metadata={"timeout": True}), Outcome.ERROR),
        (tool(metadata={"signal": "SIGKILL"}), Outcome.ERROR),
        (tool(metadata={"status": "running"}), Outcome.UNKNOWN),
        (tool("execute", metadata={"error": True}), Outcome.ERROR),
        (tool(status="streaming", input='{"comm'), Outcome.UNKNOWN),
        (failed("aborted"), Outcome.DECLINED),
        (failed("permission.rejected", "Use the other branch"), Outcome.DECLINED),
        (failed("tool.execution"), Outcome.ERROR),
    ],
)
def test_refusals_are_no_failures_and_time_outs_are(call, outcome, tmp_path):
    assert tools(only_run(tmp_path, [export(says(call))]))[0].outcome is outcome


def test_a_subagent_is_named_also_where_it_failed_and_its_brief_has_no_preamble(tmp_path):
    calls = (
        tool("subagent", metadata={"sessionID": "ses_2"}),
        failed("tool.execution", "It broke (sessionID: ses_3): no key", "subagent"),
    )
    assert [step.child for step in tools(only_run(tmp_path, [export(says(*calls))]))] == ["ses_2", "ses_3"]
    child = export(user("You are a subagent spawned by another session.\nLook"), parentID="ses_0")
    assert prompts(only_run(tmp_path, [child])) == [(Author.AGENT, "Look")]


def test_a_scheduled_prompt_is_the_harnesss_and_a_goal_is_a_persons(tmp_path):
    goal = {"type": "synthetic", "text": "Work on it", "metadata": {"source": "goal"}}
    rows = user(metadata={"schedule": {"run": 2}}), goal | {"description": "Goal: Ship"}, goal
    assert prompts(only_run(tmp_path, [export(*rows)])) == [
        (Author.HARNESS, "Tidy up"),
        (Author.PERSON, "/goal Ship"),
        (Author.HARNESS, "Work on it"),
    ]


def test_a_compaction_that_failed_is_paid_for_and_one_that_is_running_is_not_yet_there(tmp_path):
    broken = summary(status="failed", tokens=opencode_tokens(), error={"type": "x", "message": "Too long"})
    run = only_run(tmp_path, [export(broken, summary(status="running"))])
    assert ([step.text for step in run.steps], [call.aside for call in run.calls]) == (["Too long"], [True])


def test_a_response_that_waits_for_a_retry_is_not_yet_there(tmp_path):
    waiting = says(tokens=None, retry={"attempt": 1}, error={"type": "provider.internal", "message": "Busy"})
    assert len(only_run(tmp_path, [export(user(), waiting)]).steps) == 1


def test_a_call_has_its_tier_and_its_hosted_searches(tmp_path):
    searches = tool("web_search") | {"executed": True}, tool("websearch")
    [call] = only_run(tmp_path, [export(says(*searches, native={"serviceTier": "flex"}))]).calls
    assert (call.tier, call.searches) == ("flex", 1)


@pytest.mark.parametrize(
    ("model", "cost", "whole"), [("gpt-5", 0.5, 0.52), ("new", 0.001, 0.021), ("new", 0, 0)]
)
def test_search_fees_go_on_top_of_the_recorded_cost(tmp_path, model, cost, whole):
    search = tool("web_search") | {"executed": True}
    response = says(search, search, cost=cost, model={"id": model, "providerID": "openai"})
    [call] = only_run(tmp_path, [export(response)]).calls
    assert (call.recorded_cost or 0) == pytest.approx(whole)


def test_reasoning_is_counted_apart_even_in_a_session_that_an_early_version_began(tmp_path):
    rows = says(), says(time=at(1) | {"streamed": 1})
    assert [call.tokens.output for call in only_run(tmp_path, [export(*rows, version="1.2.0")]).calls] == [
        10,
        14,
    ]


def test_stored_images_differ_by_their_addresses(tmp_path):
    shots = (tool("read", content=[MEDIA | {"uri": f"media:{digit * 64}"}]) for digit in "121")
    first, other, same = (step.result for step in tools(only_run(tmp_path, [export(says(*shots))])))
    assert first == same != other


def test_a_fork_has_the_keys_of_what_it_copied_and_no_parent(tmp_path):
    copied = [row | {"id": f"msg_copy_{n}"} for n, row in enumerate(EVERYTHING["messages"])]
    fork = only_run(tmp_path, [export(*copied, id="ses_2", fork={"sessionID": "ses_1"})])
    first = only_run(tmp_path, [EVERYTHING])
    assert (fork.parent_id, fork.steps, fork.calls) == (None, first.steps, first.calls)


def finished(second):
    return at(second) | {"completed": at(second)["created"]}


BEFORE_UPGRADE = opencode(
    opencode_user(opencode_text("Tidy up"), opencode_text("A file", synthetic=True)),
    opencode_says(opencode_tool(output="A long listing"), time=finished(1)),
    opencode_user({"type": "compaction"}),
    opencode_says(opencode_text("So far"), summary=True, time=finished(3)),
    opencode_says(opencode_text("Tidied"), time=finished(4)),
)
AFTER_UPGRADE = export(
    user("Tidy up\n\n[Attachment unavailable after migration: a.py (text/plain)]"),
    {"id": "msg_added", "type": "synthetic", "text": "A file", "time": at(0)},
    says(tool("bash", "[Old tool result content cleared]"), id="msg_ses_1_1", time=at(1)),
    summary(id="msg_ses_1_2", time=at(2)),
    says(opencode_text("Tidied"), id="msg_ses_1_4", time=at(4)),
    user("More"),
    says(opencode_text("Done")),
)


def test_an_upgraded_session_counts_once_and_keeps_what_the_upgrade_lost(tmp_path):
    before = only_run(tmp_path, [BEFORE_UPGRADE])
    [run], notes = read(store(tmp_path / "db", AFTER_UPGRADE, BEFORE_UPGRADE))
    assert (run.steps[:-2], run.calls[:-1], notes) == (before.steps, before.calls, {})
    assert [step.text for step in run.steps[-2:]] == ["More", "Done"]


def test_an_export_of_an_upgraded_session_has_the_calls_of_its_store(tmp_path):
    [stored], _ = read(store(tmp_path / "db", AFTER_UPGRADE, BEFORE_UPGRADE))
    exported = only_run(tmp_path, [AFTER_UPGRADE])
    assert exported.calls == [call for call in stored.calls if not call.aside]
    assert tools(exported)[0].result is None


def test_what_a_sanitized_export_left_out_is_unknown(tmp_path):
    hidden = tool(text="[redacted:tool-output:msg_1]", input={"redacted": "tool-input:msg_1"})
    folder = {"directory": "/[redacted:session-directory:ses_1]"}
    run = only_run(tmp_path, [export(user("[redacted:text:msg_0]"), says(hidden), location=folder)])
    asked, call = run.steps
    assert (run.cwd, asked.text, call.arguments, call.result) == (None, "[redacted]", None, None)


def test_unknown_messages_and_content_are_counted(tmp_path):
    records = [export(says({"type": "hologram"}), {"type": "hologram"})]
    assert read(tmp_path / "export", records)[1] == {"records of an unknown type": 2}


def test_each_further_message_keeps_the_keys_so_far(tmp_path):
    rows = EVERYTHING["messages"]
    found = [keys([only_run(tmp_path, [export(*rows[:n])])]) for n in range(1, len(rows) + 1)]
    assert all(found[n] <= found[n + 1] for n in range(len(rows) - 1))


def test_a_damaged_export_gives_a_sound_run_or_a_reason(tmp_path):
    chance, steps = random.Random(2), []
    for _ in range(150):
        damaged = copy.deepcopy(EVERYTHING)
        for container, key in chance.sample(list(places(damaged["messages"])), 6):
            container[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        with suppress(Unreadable):
            [run], _ = read(tmp_path / "export", [damaged])
            assert_well_formed([run])
            steps += run.steps
    assert {step.kind for step in steps} == set(Kind)
