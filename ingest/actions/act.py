"""What a step did, in words that are the same for every agent."""

from enum import StrEnum

from msgspec import Struct

TOOL_LIST = "tool list"  # names a script's look through the descriptions of all tools, as if it were a tool


class Action(StrEnum):
    SAY = "say"  # any step that is not a tool call
    READ = "read"
    SEARCH = "search"  # also listing a folder
    EDIT = "edit"
    RUN = "run"  # a shell command, or code, that is none of the others
    FETCH = "fetch"  # a web page or web search
    DELEGATE = "delegate"
    PLAN = "plan"  # to-do lists and other bookkeeping
    POLL = "poll"  # a tool whose job is to ask about work under way
    WAIT = "wait"  # nothing but a pause
    ASK = "ask"  # a question to a person
    CALL = "call"  # any other named tool
    UNKNOWN = "unknown"  # the source did not record enough to tell


class Act(Struct, frozen=True):
    action: Action
    # What a person would name, on one line: the file (relative to the run's folder), pattern, address,
    # or command without a leading `cd`.
    target: str = ""
    # What is left when its particulars are taken away: "git tag", "read", "get_order_details".
    shape: str = ""
    # Equal for two calls that ask for the same thing, also between `Bash` and `exec_command`.
    # None where the source did not record the input: such calls are never equal.
    signature: str | None = None
    command: str = ""  # the shell text as it was typed, without an outer `bash -lc` or the like
    # Each shell text that it ran, after the folder that the tool was told to run it in, written as in
    # `target`. A script in code mode can have several, and has none if they are not all that it does.
    placed: tuple[tuple[str, str], ...] = ()
    # The shape of each command of a compound one: "git add", "git commit".
    parts: tuple[str, ...] = ()
    # It changes files or the environment if it succeeds: an edit, `mv`, `git checkout`, an install.
    changes: bool = False
    paths: tuple[str, ...] = ()  # the files that it reads or edits
    # The first and last line that a read asks for, from 1. A last line of None is the end of the file.
    lines: tuple[int, int | None] | None = None
    # The signature without limits and trailing filters: what variants of one fetch have in common.
    base: str | None = None
    pause: float = 0  # seconds that it sleeps or blocks on purpose
