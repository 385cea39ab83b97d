import pytest

from ingest.trace.limits import Unreadable
from tests.ingest.formats.agent_logs import LOGS, read

SESSION = "0b1c2d3e-0000-4000-8000-123456789abc"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("agent-a1.meta.json", [{"agentType": "Explore"}], "label of a Claude Code subagent"),
        ("history.jsonl", [{"display": "Go", "project": "/shop", "sessionId": "s"}], "Claude Code's list"),
        ("history.jsonl", [{"session_id": "s", "ts": 1, "text": "Go"}], "Codex's list"),
        ("session_index.jsonl", [{"id": "s", "thread_name": "Go", "updated_at": ""}], "Codex's index"),
        (
            "logs.json",
            [[{"sessionId": "s", "messageId": 0, "type": "user", "message": "Go"}]],
            "Gemini CLI's",
        ),
        (f"{SESSION}/tool-results/t1.json", LOGS["pi"], "a tool's output"),
        ("projects/shop/memory/MEMORY.md", "# Notes", "Claude Code's notes"),
        (f"session-state/{SESSION}/workspace.yaml", "id: s", "events.jsonl is the trace"),
        ("opencode.db-wal", b"\x37\x7f", "journal"),
    ],
)
def test_a_file_beside_the_logs_is_named_for_what_it_is(name, content, reason, tmp_path):
    with pytest.raises(Unreadable, match=reason):
        read(tmp_path / name, content)


@pytest.mark.parametrize(
    "name", [f"session-state/{SESSION}/copy.jsonl", "storage/message/a.json", "history.jsonl"]
)
def test_a_trace_with_a_similar_name_is_read(name, tmp_path):
    runs, _ = read(tmp_path / name, LOGS["copilot-cli"])
    assert runs[0].agent == "copilot-cli"
