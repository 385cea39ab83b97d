"""Codex's code mode, in which the model writes JavaScript that calls the tools. It is read, never run."""

import re
from typing import Any

_CALL = re.compile(r"\btools\.(\w+)\s*\(")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_FIELD = re.compile(rf"""\s*["']?(\w+)["']?\s*:\s*({_STRING}|[\w.]+|\[[^\[\]]*\])\s*[,}}]""", re.DOTALL)
_OPENING = re.compile(r"\s*\{")
_PATCH = re.compile(rf"(?=.\*\*\* Begin Patch)(?:{_STRING})", re.DOTALL)
_ESCAPE = re.compile(r"\\(u00[0-9a-fA-F]{2}|[^u])", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# A script with more calls than this is a program of its own, and stays one.
_MOST_CALLS = 50


def inner_call(script: str) -> tuple[str, Any] | None:
    """The tool and arguments that a script stands for, or None where only running it would tell."""
    calls = list(_CALL.finditer(script))
    names = {call[1] for call in calls}
    if len(names) != 1 or len(calls) > _MOST_CALLS:
        return None
    name = names.pop()
    if name == "apply_patch":
        patches = [_unquote(patch) for patch in _PATCH.findall(script)]
        return (name, "\n".join(patches)) if patches else None
    arguments = [found for call in calls if (found := _literal_object(script, call.end()))]
    if len(arguments) < len(calls):
        return None
    if len(calls) == 1:
        return name, arguments[0]
    if name == "exec_command" and all("cmd" in each for each in arguments):
        return name, arguments[0] | {"cmd": "\n".join(str(each["cmd"]) for each in arguments)}
    return None


def _literal_object(script: str, position: int) -> dict[str, Any] | None:
    opening = _OPENING.match(script, position)
    if not opening:
        return None
    fields: dict[str, Any] = {}
    position = opening.end()
    while field := _FIELD.match(script, position):
        name, value = field.groups()
        if value[0] in "\"'" or (value[0] == "`" and "${" not in value):
            fields[name] = _unquote(value)
        elif re.fullmatch(r"[0-9]{1,18}", value):
            fields[name] = int(value)
        elif value in ("true", "false"):
            fields[name] = value == "true"
        elif name != "prefix_rule":
            return None
        position = field.end()
        if field[0].endswith("}"):
            return fields
    return fields if script[position:].lstrip().startswith("}") else None


def _unquote(literal: str) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if escape[1][0] == "u" else _ESCAPED.get(escape[1], escape[1])

    return _ESCAPE.sub(unescaped, literal[1:-1])
