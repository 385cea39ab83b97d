"""The names that agents give to their tools and arguments. A source declares the tools that are its own."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from ingest.actions.act import Action
from ingest.actions.shapes import names


class ToolNames(NamedTuple):
    """Names of tools, with spaces between them, by what they do. Case, `_` and `-` make no difference."""

    shell: str = ""
    code: str = ""  # runs Python
    editor: str = ""  # views or edits, by its `command`
    stdin: str = ""  # types into a running process, and with nothing to type asks how it is doing
    # Each of these is named for its `Action`.
    read: str = ""
    search: str = ""
    edit: str = ""
    fetch: str = ""
    delegate: str = ""
    plan: str = ""
    poll: str = ""
    wait: str = ""
    ask: str = ""
    # Commands that are written as a line of text and cannot be a shell's. These are spelt exactly.
    text_commands: str = ""


# Those that many agents use, and those of agents that arrive only as chat messages or spans.
COMMON_TOOLS = ToolNames(
    shell="""bash sh shell terminal powershell run run_command execute_command run_terminal_cmd
        run_terminal_command run_in_terminal cmd run_bash run_shell execute_shell exec execute""",
    code="""ipython python python_interpreter run_python code_interpreter execute_code code_execution
        run_code""",
    editor="str_replace_editor str_replace_based_edit_tool text_editor",
    read="read read_file view view_file open_file read_text_file open",
    search="""grep rg glob ls list list_dir list_directory list_files find search_files grep_search
        codebase_search file_search semantic_search grep_codebase file_find find_files find_definition
        list_files_tree search_code""",
    edit="""edit write write_file edit_file create_file create replace str_replace apply_patch patch insert
        append write_to_file replace_in_file apply_diff search_replace delete_file replace_string_in_file""",
    fetch="""web_fetch web_search fetch fetch_url browse browser visit_page visit_webpage search_web
        google_search duckduckgo_search tavily_search tavily_extract""",
    delegate="task agent delegate subagent",
    plan="todo_write think update_todo_list manage_todo_list sequential_thinking",
    poll="wait command_status get_terminal_output",
    wait="sleep",
    ask="ask_user ask_followup_question",
)


def plain(tool: str) -> str:
    """Spell a tool's name as a `Vocabulary` does."""
    return tool.lower().replace("_", "").replace("-", "")


class Vocabulary(NamedTuple):
    """All known tool names, ready to look up."""

    shell: frozenset[str]
    code: frozenset[str]
    editor: frozenset[str]
    stdin: frozenset[str]
    text_commands: frozenset[str]
    actions: dict[str, Action]

    @classmethod
    def of(cls, declared: Iterable[ToolNames]) -> Self:
        """Join the sources' names to the common ones."""
        joined = ToolNames(*map(" ".join, zip(COMMON_TOOLS, *declared, strict=True)))
        shell, code, editor, stdin = (names(plain(text)) for text in joined[:4])
        actions = {name: action for action in Action for name in plain(getattr(joined, action, "")).split()}
        return cls(shell, code, editor, stdin, names(joined.text_commands), actions)


COMMAND = ("command", "cmd", "keystrokes", "commands", "script", "input", "action")
FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory")
PATH = (
    *("file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file", "filename", "file"),
    *("file_name", "dir_path", "dir", "directory"),
)
# Beside a path, they make an edit of a tool that has a name of its own.
NEW_TEXT = ("new_str", "new_string", "newText", "new_content", "file_text", "content", "replacement", "diff")
SUBJECT = (
    *(
        "pattern",
        "query",
        "url",
        "search_term",
        "symbol",
        "objective",
        "skill",
        "description",
        "task_id",
        "bash_id",
        "shellId",
    ),
    *("session_id", "cell_id", "agent_id", "question", "subject", "prompt", "message"),
)
# For the agent's interface or its patience: they do not change what is asked.
INCIDENTAL = names("""
    timeout timeout_ms yield_time_ms max_output_tokens justification explanation security_risk summary thought
    instruction initial_wait block delay kind
""")
LIMITS = names("""
    limit head_limit max_results maxResults max_count num_results numResults top_k max_lines max_tokens
    max_length max_chars -A -B -C context per_page perPage page_size pageSize max_rows max_items topK
""")
# A reader adds these to a call's arguments: the work that a poll asks about, and the calls that were made
# inside a script and that only its log tells. The second also marks the `input` beside it as a script.
WAITS_FOR = "waits_for"
INNER_CALLS = "inner_calls"
PAUSE_SECONDS = ("delaySeconds", "delay", "seconds", "duration", "time")
PAUSE_MILLISECONDS = ("yield_time_ms", "timeout_ms", "duration_ms", "ms")
