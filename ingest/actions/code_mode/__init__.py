"""Code mode, where the model calls its tools from JavaScript.

A script is parsed and followed on paper. It is never run. The parser loads with the first script.
"""

import re
from typing import Any

from ingest.actions.code_mode.script import Call, Script
from ingest.actions.vocabulary import INNER_CALLS

__all__ = ["RUNNERS", "Call", "Script", "inner_calls", "read_script", "script_in"]

RUNNERS = ("exec", "functions.exec", "codemode", "execute")  # Codex's, pi's and OpenCode's

# No shell command opens in these ways, so they mark a script even if it does not parse.
_OPENING = re.compile(r"\s*+(?://[ @]|/\* |(?:const|var|await|async) |let ?[{[]|(?:text|tools\.\w++)\()")
_AWAITED_TOOL = re.compile(r"[=(;\n] ?await tools[.[]")


def script_in(tool: str, given: Any) -> str | None:
    """Give the JavaScript that a call runs, or None if it is not a call in code mode."""
    arguments = given if isinstance(given, dict) else {"input": given}
    if tool not in RUNNERS and INNER_CALLS not in arguments:
        return None
    for key in ("code", "input", "script", "command"):
        if isinstance(text := arguments.get(key), str):
            is_sure = key == "code" or tool == "codemode" or INNER_CALLS in arguments
            return text if is_sure or _is_script(text) else None
    return None


def _is_script(text: str) -> bool:
    """Tell JavaScript from a command, since other agents call their shell `exec` or `execute`."""
    if _OPENING.match(text) or (
        text.lstrip().startswith(("let ", "for", "try")) and _AWAITED_TOOL.search(text)
    ):
        return True
    if "(" not in text:
        return False
    from ingest.actions.code_mode.parsing import is_javascript

    return is_javascript(text)


def read_script(text: str) -> Script:
    """Work out which tools a script calls, with what, and what it prints."""
    from ingest.actions.code_mode.single_call import follow_single_call
    from ingest.actions.code_mode.statements import follow

    return follow_single_call(text) or follow(text)


def inner_calls(text: str) -> list[tuple[str, dict[str, Any]]]:
    """List each call's tool and arguments. Text that is no script has none."""
    calls = read_script(text).calls if _is_script(text) else []
    return [(call.tool, call.fields) for call in calls]
