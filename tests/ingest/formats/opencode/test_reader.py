import json
import sqlite3
from contextlib import closing

import pytest

from ingest.trace import Author, Kind, Outcome, Tokens, limits
from tests.ingest.formats.agent_logs import (
    ASK,
    CWD,
    LOGS,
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

[EXPORT] = LOGS["opencode"]
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, title, version);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, data);
    CREATE TABLE session_message (session_id, type, seq, time_created, data);
    CREATE TABLE credential (secret);
    INSERT INTO credential VALUES ('a login');
"""


@pytest.fixture
def database(tmp_path):
    """The export in a database that OpenCode still has open, so that its rows are only in the journal."""
    with closing(sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)) as database:
        database.executescript(SCHEMA)
        database.execute(
            "INSERT INTO session VALUES (:id, NULL, :directory, :title, :version)", EXPORT["info"]
        )
        for message in reversed(EXPORT["messages"]):
            info = dict(message["info"])
            key = info.pop("id")
            database.execute(
                "INSERT INTO message VALUES (?, 'ses_1', ?, ?)",
                [key, info["time"]["created"], json.dumps(info)],
            )
            parts = [(f"{key}_{n}", key, json.dumps(part)) for n, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", parts)
        yield database


@pytest.mark.parametrize(
    ("version", "total", "output"),
    [("1.14.0", 133, 10), ("1.2.0", 137, 14), ("1.2.0", None, 10), ("1.14.0", None, 14)],
)
def test_reasoning_is_added_only_where_the_output_leaves_it_out(version, total, output, tmp_path):
    export = opencode(opencode_says(tokens=opencode_tokens(total=total)), version=version)
    [call] = only_run(tmp_path, [export]).calls
    assert (call.tokens, call.recorded_cost) == (Tokens(3, 100, 20, output=output), None)


def test_each_step_of_a_message_is_a_call_and_the_message_is_not_one_more(tmp_path):
    first, second = ({"type": "step-finish", "tokens": {"output": n}} for n in (1, 2))
    run = only_run(tmp_path, [opencode(opencode_says(opencode_tool(), first, opencode_text("Done"), second))])
    assert [call.tokens.output for call in run.calls] == [1, 2]
    assert [step.call for step in run.steps] == [call.key for call in run.calls]


@pytest.mark.parametrize(
    ("part", "outcome"),
    [
        (opencode_tool(metadata={"exit": 0}), Outcome.OK),
        (opencode_tool(metadata={"exit": 1}), Outcome.ERROR),
        (opencode_tool(output="<bash_metadata>\nterminated after exceeding timeout 9 ms"), Outcome.ERROR),
        (opencode_tool(output="<bash_metadata>\nUser aborted the command"), Outcome.DECLINED),
        (opencode_tool("invalid"), Outcome.ERROR),
        (opencode_tool("read", "error", error="File not found"), Outcome.ERROR),
        (opencode_tool("read", "error", error="Error: The user rejected permission."), Outcome.DECLINED),
        (opencode_tool(status="running"), Outcome.UNKNOWN),
    ],
)
def test_a_completed_tool_may_have_failed(part, outcome, tmp_path):
    assert tools(only_run(tmp_path, [opencode(opencode_says(part))]))[0].outcome is outcome


def test_injected_text_is_no_part_of_a_prompt_and_a_summary_is_a_compaction(tmp_path):
    run = only_run(tmp_path, [EXPORT])
    assert [text for author, text in prompts(run) if author is Author.PERSON] == [ASK]
    assert [step.text for step in run.steps if step.kind is Kind.COMPACTION] == ["So far."]
    assert tools(run)[1].child == "ses_2"


def test_a_fork_and_an_unfinished_message_keep_their_keys_and_parallel_subagents_do_not_share_them(tmp_path):
    def keys(ask, reply, **about):
        run = only_run(tmp_path, [opencode(opencode_user(opencode_text(ask)), reply, **about)])
        assert run.global_keys
        return {item.key for item in (*run.steps, *run.calls)}

    finished = opencode_says(opencode_text("Done"), {"type": "step-finish", "tokens": opencode_tokens()})
    whole = keys("Left", finished)
    assert whole == keys("Left", finished, id="ses_fork")
    assert whole == keys("Left", opencode_says(opencode_text("Do"), tokens=None))
    assert not whole & keys("Right", finished, id="ses_other")


def test_an_unknown_part_is_counted(tmp_path):
    export = opencode(opencode_says({"type": "patch"}, {"type": "hologram"}))
    assert read(tmp_path / "export", [export])[1] == {"records of an unknown type": 1}


def test_a_subagents_prompt_is_its_parents(tmp_path):
    run = only_run(tmp_path, [opencode(opencode_user(opencode_text("Look")), parentID="ses_0")])
    assert (run.parent_id, prompts(run)) == ("ses_0", [(Author.AGENT, "Look")])


def test_the_line_printed_before_an_export_is_passed_over(tmp_path):
    text = f"Exporting session: ses_1\n{json.dumps(EXPORT, indent=2)}"
    assert only_run(tmp_path, text) == only_run(tmp_path, [EXPORT])


def test_a_live_database_of_any_size_gives_the_same_run_as_its_export(database, tmp_path, monkeypatch):
    exported = only_run(tmp_path, [EXPORT])
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert read(tmp_path / "opencode.db") == ([exported], {})


def test_the_database_is_not_changed_and_its_logins_are_not_read(database, tmp_path, monkeypatch):
    connect, tables = sqlite3.connect, set()

    def note(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            tables.add(table)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("DELETE FROM part")
        connection.set_authorizer(note)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    read(tmp_path / "opencode.db")
    assert tables == {"sqlite_master", "session", "message", "part", "session_message"}


def test_a_broken_row_costs_only_that_row(database, tmp_path):
    database.execute("UPDATE part SET data = x'ff' WHERE data LIKE '%Try make%'")
    [run], notes = read(tmp_path / "opencode.db")
    assert len(run.steps) == len(only_run(tmp_path, [EXPORT]).steps) - 1
    assert notes.total() == 1


def test_a_sessions_newer_rows_replace_its_frozen_ones(database, tmp_path):
    state = {"status": "completed", "input": {}, "content": [{"text": "no"}], "metadata": {"exit": 2}}
    reply = {
        "model": {"id": "gpt-5"},
        "tokens": opencode_tokens(),
        "content": [{"type": "tool", "name": "bash", "state": state}],
    }
    rows = [
        ("user", {"text": "Go"}),
        ("assistant", reply),
        ("idle", {}),
        ("compaction", {"summary": "So far"}),
    ]
    database.executemany(
        "INSERT INTO session_message VALUES ('ses_1', ?, ?, 1772442000000, ?)",
        [(kind, n, json.dumps(data)) for n, (kind, data) in enumerate(rows)],
    )
    [run], _ = read(tmp_path / "opencode.db")
    assert [(step.text, step.result, step.exit_code) for step in run.steps] == [
        ("Go", None, None),
        ("", "no", 2),
        ("So far", None, None),
    ]
    assert (run.cwd, run.calls[0].model, run.calls[0].tokens.output) == (CWD, "gpt-5", 14)


def test_another_or_a_damaged_database_is_named(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    with pytest.raises(limits.Unreadable, match="not OpenCode's"):
        read(tmp_path / "other.db")
    with pytest.raises(limits.Unreadable, match="could not be read"):
        read(tmp_path / "cut.db", (tmp_path / "other.db").read_bytes()[:200])


def test_the_early_tree_of_files_is_read_through_its_session(tmp_path):
    session = tmp_path / "storage/session/shop/ses_1.json"
    with pytest.raises(limits.Unreadable, match="opencode export"):
        read(session, [EXPORT["info"]])
    for message in EXPORT["messages"]:
        key = message["info"]["id"]
        files = {f"part/{key}/prt_{n}": part for n, part in enumerate(message["parts"])}
        for name, content in (files | {f"message/ses_1/{key}": message["info"]}).items():
            with pytest.raises(limits.Unreadable, match="a fragment of an OpenCode session"):
                read(tmp_path / "storage" / f"{name}.json", [content])
    assert read(session) == ([only_run(tmp_path, [EXPORT])], {})


def picture(letter, **fields):
    return {"type": "file", "mime": "image/png", "url": f"data:image/png;base64,{letter * 80}", **fields}


def test_images_leave_marks_in_prompts_and_results_and_are_no_part_of_a_key(tmp_path):
    shots = (opencode_tool("read", output="Read", attachments=[picture(letter)]) for letter in "AB")
    run = only_run(
        tmp_path, [opencode(opencode_user(opencode_text("See"), picture("A")), opencode_says(*shots))]
    )
    asked, first, second = run.steps
    assert asked.text.startswith("See\n[image ")
    assert asked.text.removeprefix("See") == first.result.removeprefix("Read") != second.result[4:]
    assert asked.key == only_run(tmp_path, [opencode(opencode_user(opencode_text("See")))]).steps[0].key


@pytest.mark.parametrize(
    ("parts", "authors"),
    [
        ([picture("A")], [Author.PERSON]),
        ([{"type": "subtask", "command": "review", "prompt": "The diff"}], [Author.PERSON]),
        ([opencode_text("Carry on", synthetic=True)], [Author.HARNESS]),
        ([opencode_text("A plugin's banner", ignored=True)], []),
    ],
)
def test_a_user_message_without_typed_words_may_still_be_a_persons(parts, authors, tmp_path):
    run = only_run(tmp_path, [opencode(opencode_user(*parts), opencode_says())])
    assert [author for author, _ in prompts(run)] == authors


@pytest.mark.parametrize(("overflow", "author"), [(True, Author.HARNESS), (False, Author.PERSON)])
def test_a_prompt_that_is_sent_again_after_an_overflow_is_the_harnesss(overflow, author, tmp_path):
    ask = opencode_user(opencode_text("Tidy up"))
    request = opencode_user({"type": "compaction", "auto": True, "overflow": overflow})
    run = only_run(
        tmp_path, [opencode(ask, request, opencode_says(opencode_text("So far"), summary=True), ask)]
    )
    assert prompts(run) == [(Author.PERSON, "Tidy up"), (author, "Tidy up")]
    assert [(call.aside, call.key) for call in run.calls] == [(True, run.steps[1].call)]


def test_a_command_that_a_person_ran_is_no_call_of_the_agents(tmp_path):
    note = opencode_user(opencode_text("The following tool was executed by the user", synthetic=True))
    run = only_run(tmp_path, [opencode(note, opencode_says(opencode_tool(), tokens=None))])
    assert (prompts(run), tools(run), run.calls) == ([(Author.HARNESS, "! make")], [], [])


@pytest.mark.parametrize(
    ("provider", "named", "model", "tier"),
    [
        ("anthropic", "claude-opus-4-6-fast", "claude-opus-4-6", "fast"),
        ("openai", "gpt-5-fast", "gpt-5", "priority"),
        ("xai", "grok-4-fast", "grok-4-fast", None),
    ],
)
def test_a_fast_mode_is_a_tier_of_its_model(provider, named, model, tier, tmp_path):
    [call] = only_run(tmp_path, [opencode(opencode_says(providerID=provider, modelID=named))]).calls
    assert (call.model, call.tier) == (model, tier)
