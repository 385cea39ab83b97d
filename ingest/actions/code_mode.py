"""The tool calls inside a script of Codex's code mode, found by matching text."""

import json
import re
from typing import Any

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
# Strings are matched too, so that a call quoted inside one is passed over.
_TOKEN = re.compile(
    rf"""\btools\.(?P<tool>\w++)\(|(?:\b|["'])(?P<key>\w++)["']?\s?:\s*+(?P<value>{_STRING}|\d{{1,12}})"""
    rf"""|(?P<text>{_STRING})|(?P<unclosed>["'`].*)|//[^\n]*""",
    re.DOTALL,
)
_DECODER = json.JSONDecoder(strict=False)


def _literal(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except ValueError:
        return text[1:-1].replace("\\n", "\n").replace(f"\\{text[0]}", text[0])


def inner_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """Each call's tool, and those of its arguments that are written out."""
    calls: list[tuple[str, dict[str, Any]]] = []
    patches = []
    for token in _TOKEN.finditer(script):
        if token["tool"]:
            calls.append((token["tool"], {}))
        elif token["key"] and calls:
            calls[-1][1].setdefault(token["key"], _literal(token["value"]))
        elif token["text"] and "*** Begin Patch" in token["text"]:
            patches.append(_literal(token["text"]))
    # A patch is usually put in a variable first.
    for arguments, patch in zip(
        (found for tool, found in calls if tool == "apply_patch"), patches, strict=False
    ):
        arguments["input"] = patch
    return calls
