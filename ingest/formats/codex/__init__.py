"""Codex."""

from collections.abc import Iterator

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    home = place("CODEX_HOME", "~/.codex")
    yield UsualFolder(home / "sessions")
    yield UsualFolder(home / "archived_sessions")


SOURCE = Source(
    __name__,
    "codex",
    "Codex",
    version=4,
    tools=ToolNames(
        shell="shell_command local_shell local_shell_call exec_command container.exec unified_exec",
        stdin="write_stdin",
        read="view_image",
        search="grep_files",
        fetch="web_search_call",
        delegate="spawn_agent followup_task",
        plan="update_plan tool_search tool_search_call",
        poll="wait_agent",
        ask="request_user_input",
    ),
    folders=_folders,
    logins=("auth.json", ".credentials.json"),
    side_fields={
        ("session_id", "ts", "text"): "Codex's list of typed prompts; the traces are in sessions/",
        ("thread_name", "updated_at"): "Codex's index of threads; the traces are in sessions/",
    },
)
