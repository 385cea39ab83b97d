"""What an edit changed, as the lines of a diff, whichever agent's tool made it."""

import difflib
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ingest.actions import Act, Action, vocabulary
from ingest.actions.code_mode import inner_calls
from ingest.trace import Step

Change = Literal["added", "removed", "same", "place"]

_OLD = ("old_string", "old_str", "oldString", "oldText", "old_text", "old_source", "search")
_NEW = (*vocabulary.NEW_TEXT, "newString", "new_text", "new_source", "replace")
_PATCH = ("input", "patch", "patchText", "diff")
_PATCH_START = re.compile(r"^(?:\*\*\* Begin Patch|diff --git |--- \S|@@ )", re.MULTILINE)
_PLACES = ("*** ", "@@", "diff --git ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")
_SIGNS: dict[str, Change] = {"+": "added", "-": "removed"}
_SEARCH_BLOCK = ("<<<<<<< SEARCH\n", "\n=======\n", "\n>>>>>>> REPLACE")
_MOST_PAIRS = 250_000  # matching takes the product of the two lengths, so longer texts are not matched
_LONGEST_COMMAND = 100_000  # shlex reads a character at a time


class DiffLine(NamedTuple):
    change: Change
    text: str


def diff_of(step: Step, act: Act) -> list[DiffLine]:
    """Show what a call changed in a file. Empty where it does not say, as with `sed -i`."""
    if act.action is not Action.EDIT:
        return []
    arguments = step.arguments if isinstance(step.arguments, dict) else {"input": step.arguments}
    given = _text(arguments, _PATCH) or ""
    if inner := [each for tool, each in inner_calls(given) if tool == "apply_patch" and "input" in each]:
        return [line for each in inner for line in _patch(str(each["input"]))]
    if _SEARCH_BLOCK[0] in given:
        return list(_search_blocks(given))
    if given.startswith("*** ") or _PATCH_START.search(given):
        return list(_patch(given))
    if act.command:
        _, begins, patch = act.command.partition("*** Begin Patch\n")
        alone = act.command.startswith(("apply_patch", "applypatch"))
        return list(_patch(patch.partition("*** End Patch")[0])) if begins and alone else []
    edits = arguments.get("edits")
    if not isinstance(edits, list):
        edits = [_options(_text(arguments, ("command", "input")) or "") | arguments]
    return _joined([_replacement(edit) for edit in edits if isinstance(edit, dict)])


def _text(arguments: dict[str, Any], names: tuple[str, ...]) -> str | None:
    """Give the first of these arguments that is not empty, since some agents fill every field."""
    texts = [value for name in names if isinstance(value := arguments.get(name), str)]
    return next(filter(None, texts), "") if texts else None


def _options(command: str) -> dict[str, str]:
    """Read the options of one of SWE-agent's commands."""
    if command.rstrip().endswith("\nend_of_edit"):
        return {"new_str": command.rstrip().removesuffix("\nend_of_edit").partition("\n")[2]}
    with suppress(ValueError):
        words = shlex.split(command[:_LONGEST_COMMAND])
        if len(words) > 2 and words[0] == "edit":
            return {"old_str": words[1], "new_str": words[2]}
        return {name[2:]: text for name, text in pairwise(words) if name.startswith("--")}
    return {}


def _replacement(edit: dict[str, Any]) -> list[DiffLine]:
    return _compare(_text(edit, _OLD) or "", _text(edit, _NEW) or "")


def _joined(hunks: list[list[DiffLine]]) -> list[DiffLine]:
    if len(hunks) == 1:
        return hunks[0]
    return [
        line
        for number, hunk in enumerate(hunks, 1)
        if hunk
        for line in (DiffLine("place", f"Edit {number} of {len(hunks)}"), *hunk)
    ]


def _search_blocks(text: str) -> list[DiffLine]:
    opening, middle, closing = _SEARCH_BLOCK
    blocks = (block.partition(closing)[0].partition(middle) for block in text.split(opening)[1:])
    return _joined([_compare(old, new) for old, _, new in blocks])


def _compare(before: str, after: str) -> list[DiffLine]:
    old, new = before.splitlines(), after.splitlines()
    if len(old) * len(new) > _MOST_PAIRS:
        return [*(DiffLine("removed", text) for text in old), *(DiffLine("added", text) for text in new)]
    lines: list[DiffLine] = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lines += (DiffLine("same" if tag == "equal" else "removed", text) for text in old[old_start:old_end])
        if tag != "equal":
            lines += (DiffLine("added", text) for text in new[new_start:new_end])
    return lines


def _patch(patch: str) -> Iterator[DiffLine]:
    for text in patch.splitlines():
        if text in ("*** Begin Patch", "*** End Patch"):
            continue
        if text.startswith(_PLACES):
            yield DiffLine("place", text.removeprefix("*** "))
        elif text[:1] in _SIGNS:
            yield DiffLine(_SIGNS[text[0]], text[1:])
        else:
            yield DiffLine("same", text.removeprefix(" "))
