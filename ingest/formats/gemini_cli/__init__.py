"""Gemini CLI."""

from collections.abc import Iterator

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    home = place("GEMINI_CLI_HOME", "~")
    # It writes to the second when it runs in the macOS sandbox.
    for root in (".gemini", ".cache/.gemini"):
        yield UsualFolder(home / root / "tmp", ("chats/*", "chats/*/*"))


SOURCE = Source(
    __name__,
    "gemini-cli",
    "Gemini CLI",
    version=1,
    tools=ToolNames(
        shell="run_shell_command",
        read="read_many_files",
        search="search_file_content",
        fetch="google_web_search",
        delegate="delegate_to_agent invoke_agent",
        plan="""write_todos update_topic tracker_create_task tracker_update_task tracker_get_task
            tracker_list_tasks tracker_add_dependency tracker_visualize""",
        poll="read_background_output list_background_processes",
    ),
    folders=_folders,
    logins=(
        "oauth_creds.json",
        "gemini-credentials.json",
        "google_accounts.json",
        "mcp-oauth-tokens.json",
        "a2a-oauth-tokens.json",
    ),
    side_paths={r"\.project_root": "Gemini CLI's note of a project's folder; the traces are in chats/"},
    side_fields={
        ("sessionId", "messageId", "message"): "Gemini CLI's list of typed prompts; the traces are in chats/"
    },
    needs_neighbours="chats/",
)
