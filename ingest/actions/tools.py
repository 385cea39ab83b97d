"""What a call of a named tool does."""

import re
import shlex
from collections.abc import Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from ingest.actions import vocabulary
from ingest.actions.act import Act, Action
from ingest.actions.changes import code_paths, code_writes, patched_paths
from ingest.actions.code_mode import script_in
from ingest.actions.code_mode.acts import describe_script
from ingest.actions.naming import fingerprint, locate, one_line
from ingest.actions.narrowing import Lines, without_sql_limit
from ingest.actions.shell import describe_shell, read_base, runs_text
from ingest.actions.syntax import parse
from ingest.actions.vocabulary import Vocabulary, plain

Arguments = dict[str, Any]

_FILE_ACTIONS = (Action.READ, Action.EDIT)
_FIRST_WORD = re.compile(r"\s*+(\w*)")
_VIEW_RANGE = re.compile(r"--view_range\W{1,3}?(\d{1,9})[ ,]{1,2}(-?\d{1,9})")
_CHANGING = re.compile(
    r"(?:^|__|\.)(?:\w+?_)?(?:create|update|delete|remove|add|set|write|edit|insert|replace|modify|cancel|book"
    r"|send|move|rename|save|kill|click|type|navigate|fill|press"
    r"|install|enable|disable|exchange|return|resume)(?:_|$|[A-Z])"
)
_LOOKING = re.compile(r"(?:^|__|\.)(?:get|list|search|find|read|check|query)_")
# Tool names are short; the patterns above need not read a longer one.
_NAME_LENGTH = 200
_WEB = "web__run"
# Of the incidental arguments, those that mean the same to a tool that is not known.
_PATIENCE = ("timeout", "timeout_ms", "yield_time_ms", "security_risk")


def describe_tool(tool: str, given: Any, cwd: str | None, tools: Vocabulary) -> Act:
    if (script := script_in(tool, given)) is None:
        return _direct(tool, given, cwd, tools)
    logged = given.get(vocabulary.INNER_CALLS) if isinstance(given, dict) else None
    return describe_script(tool, script, logged, partial(_direct, cwd=cwd, tools=tools))


def _direct(tool: str, given: Any, cwd: str | None, tools: Vocabulary) -> Act:
    """Describe a call that is no script."""
    name = plain(tool.rpartition("__")[2].removeprefix("functions."))
    if given is None:
        action = tools.actions.get(name, Action.UNKNOWN if _runs_anything(name, tools) else Action.CALL)
        shape = tool if action in (Action.CALL, Action.UNKNOWN) else action.value
        return Act(action, tool, shape, changes=action is Action.EDIT)
    arguments = given if isinstance(given, dict) else {"input": given}
    if tool == _WEB:
        return _web(arguments)
    if name in tools.shell and (command := _command(arguments)) is not None:
        return _shell(command, arguments, cwd, tools)
    if name in tools.code and (code := _text(arguments, ("code", "input"))):
        return _code(code, cwd)
    line = _text(arguments, ("command", "input")) if len(arguments) == 1 else ""
    if line and _first_word(line) == tool:
        return _text_command(line, cwd, tools)
    return _named(tool, name, arguments, cwd, tools)


def _runs_anything(name: str, tools: Vocabulary) -> bool:
    return not name or name in tools.shell | tools.code | tools.editor


def _text(arguments: Arguments, keys: Iterable[str]) -> str:
    for key in keys:
        if (value := arguments.get(key)) and isinstance(value, str):
            return value
    return ""


def _number(arguments: Arguments, keys: Iterable[str]) -> float | None:
    for key in keys:
        if (value := arguments.get(key)) is None:
            continue
        if isinstance(value, str) and value.isdecimal() and len(value) < 10:
            return int(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9:
            return value
    return None


def _first_word(text: str) -> str:
    return match[1] if (match := _FIRST_WORD.match(text)) else ""


def _command(arguments: Arguments) -> str | None:
    for key in vocabulary.COMMAND:
        value = arguments.get(key)
        if isinstance(value, str):
            return value
        if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
            if key == "commands":
                return "\n".join(value)
            if runs_text(value):
                return str(value[-1])
            return str(value[0]) if len(value) == 1 else shlex.join(value)
    return None


def _shell(command: str, arguments: Arguments, cwd: str | None, tools: Vocabulary) -> Act:
    if not command.strip():
        # A terminal that is sent keystrokes waits `duration` seconds for them to take effect.
        waits = _number(arguments, ["duration"]) or 0
        key = fingerprint("poll")
        return Act(Action.POLL, "the terminal", "poll", key, base=key, pause=max(waits, 0))
    if _first_word(command) in tools.text_commands or command.rstrip().endswith("\nend_of_edit"):
        return _text_command(command, cwd, tools)
    return describe_shell(command, cwd, _text(arguments, vocabulary.FOLDER))


def _code(code: str, cwd: str | None) -> Act:
    key, writes = fingerprint("code", code.strip()), code_writes(code)
    paths = tuple(dict.fromkeys(locate(path, cwd) for path in code_paths(code))) if writes else ()
    return Act(Action.RUN, one_line(code), "python", key, changes=writes, paths=paths, base=key)


def _web(arguments: Arguments) -> Act:
    """Describe a call of Codex's web tool, which takes lists of things to seek or open."""
    asked = (each for value in arguments.values() if isinstance(value, list) for each in value)
    subjects = [_text(each, ("q", "pattern", "ref_id")) for each in asked if isinstance(each, dict)]
    key = fingerprint(_WEB, arguments)
    return Act(Action.FETCH, one_line("; ".join(dict.fromkeys(subjects))) or _WEB, "fetch", key, base=key)


def _text_command(line: str, cwd: str | None, tools: Vocabulary) -> Act:
    """One of SWE-agent's commands, such as `open a.py 40`."""
    tool = _first_word(line)
    name = tool.replace("_", "")
    if name not in tools.actions and tool not in tools.text_commands:
        return describe_shell(line, cwd)
    heading = line.strip().partition("\n")[0]
    commands = parse(heading.partition(" --")[0])
    words = [*(commands[0].words[1:] if commands else []), "", ""]
    arguments: Arguments = {"text": line.strip()}
    if name in tools.editor:
        arguments |= {"command": words[0], "path": words[1]}
        if words[0] == "view":
            del arguments["text"]
            if span := _VIEW_RANGE.search(heading):
                arguments["view_range"] = [int(span[1]), int(span[2])]
    elif name in ("open", "create", "filemap"):
        arguments["path"] = words[0]
    elif tools.actions.get(name) is Action.SEARCH:
        arguments |= {"pattern": words[0], "path": words[1]}
    act = _named(tool, name, arguments, cwd, tools)
    return act if act.target != tool else replace(act, target=one_line(heading))


def _action(name: str, arguments: Arguments, tools: Vocabulary) -> Action:
    if name in tools.editor:
        return Action.READ if arguments.get("command") == "view" else Action.EDIT
    if name in tools.stdin:
        return Action.CALL if _text(arguments, ("chars", "input")) else Action.POLL
    if name == "wait" and not any(key.lower().endswith(("id", "ids")) for key in arguments):
        return Action.WAIT
    if name in tools.actions:
        return tools.actions[name]
    if "todo" in name and not any(key.lower().endswith("id") for key in arguments):
        return Action.PLAN
    edits = _text(arguments, vocabulary.PATH) and _text(arguments, vocabulary.NEW_TEXT)
    return Action.EDIT if edits else Action.CALL


def _lines(name: str, arguments: Arguments) -> Lines | None:
    # SWE-agent shows a window of its own choosing, and pages of a PDF are not lines.
    if "text" in arguments or "pages" in arguments or "tail" in arguments or name == "viewimage":
        return None
    span = arguments.get("view_range")
    if isinstance(span, list) and len(span) == 2:
        arguments = {"start": span[0], "end": span[1]}
    first = max(int(_number(arguments, ("offset", "start_line", "startLine", "start")) or 1), 1)
    last = int(_number(arguments, ("end_line", "endLine", "end")) or 0)
    if (count := int(_number(arguments, ("limit", "head")) or 0)) > 0:
        last = first + count - 1
    return first, last if last > 0 else None


def _pause(name: str, arguments: Arguments) -> float:
    """Give the seconds that a call is sure to wait. A poll's timeout is only an upper bound."""
    if (seconds := _number(arguments, vocabulary.PAUSE_SECONDS)) is not None:
        return max(seconds, 0)
    if name == "waitagent":
        return 0
    return max(_number(arguments, vocabulary.PAUSE_MILLISECONDS) or 0, 0) / 1000


def _named(tool: str, name: str, arguments: Arguments, cwd: str | None, tools: Vocabulary) -> Act:
    action = _action(name, arguments, tools)
    written = _text(arguments, vocabulary.PATH)
    path = written and locate(written, cwd)
    paths: tuple[str, ...] = (path,) if path and action in _FILE_ACTIONS else ()
    if action is Action.EDIT and not path:
        patch = _text(arguments, ("input", "patch", "patchText", "command"))
        paths = tuple(dict.fromkeys(locate(each, cwd) for each in patched_paths(patch)))
    # A server's `create` or `list` is about its own things, unless it names a file.
    if "__" in tool and not path and action not in (Action.FETCH, Action.PLAN):
        action = Action.CALL

    known = action is not Action.CALL
    lines = _lines(name, arguments) if action is Action.READ and paths else None
    if lines:
        signature, base = fingerprint("read", paths, lines), read_base(paths, lines)
    else:
        meant = _meant(arguments, action, written, path)
        signature = base = fingerprint(tool, meant)
        if action is not Action.EDIT and (unlimited := _unlimited(meant)) != meant:
            base = fingerprint(tool, unlimited)

    short, awaits = tool[:_NAME_LENGTH], _text(arguments, [vocabulary.WAITS_FOR])
    return Act(
        action,
        target=one_line(
            ", ".join(paths) or _subject(tool, action, arguments, path) + (awaits and f" ({awaits})")
        ),
        shape=str(action) if known else tool,
        signature=signature,
        changes=action is Action.EDIT
        or (not known and bool(_CHANGING.search(short)) and not _LOOKING.search(short)),
        paths=paths,
        lines=lines,
        base=base,
        pause=_pause(name, arguments) if action in (Action.POLL, Action.WAIT) else 0,
    )


def _meant(arguments: Arguments, action: Action, written: str, path: str) -> Arguments:
    """Keep the arguments that say what is asked, with `path` for the way in which it was written."""
    ignored = () if action is Action.PLAN else _PATIENCE if action is Action.CALL else vocabulary.INCIDENTAL
    return {
        key: path if path and value == written and key in vocabulary.PATH else value
        for key, value in arguments.items()
        if value is not None and key not in ignored
    }


def _unlimited(arguments: Arguments) -> Arguments:
    return {
        key: without_sql_limit(value) if isinstance(value, str) else value
        for key, value in arguments.items()
        if not (key in vocabulary.LIMITS and _number(arguments, [key]) is not None)
    }


def _subject(tool: str, action: Action, arguments: Arguments, path: str) -> str:
    values = filter(None, map(arguments.get, vocabulary.SUBJECT))
    subject = next((str(value) for value in values if isinstance(value, str | int)), "")
    if action is Action.SEARCH and subject and path not in ("", "."):
        return f"{subject} in {path}"
    if action in (Action.CALL, Action.POLL):
        return f"{tool} {subject or path}"
    return subject or path or tool
