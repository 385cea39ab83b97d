"""Our block in an instruction file: one line for each insight, between two marks."""

import re
from collections.abc import Set

from insights.fixes.repository.draft import Refused, checksum
from insights.text.lines import newline_of

_END = "<!-- wheelspin:end -->"
# The word after "begin" is for undoing: we made the file, or put so many line ends before the block.
_BEGIN = re.compile(r"<!-- wheelspin:begin(?: (new|\+[12]))? -->")
_ENTRY = re.compile(r"(?P<text>.*?)<!-- (?P<id>[0-9a-f]+):(?P<sum>[0-9a-f]+) -->(?P<after>.*)", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def is_ours(text: str) -> bool:
    """Whether the file is there only because we made it."""
    return text.startswith("<!-- wheelspin:begin new -->") and text.rstrip().endswith(_END)


def new_with(line: str) -> str:
    """Give the text of a file that we make, whose block begins with this line."""
    return f"<!-- wheelspin:begin new -->\n{line}\n{_END}\n"


def without_rules(text: str) -> str:
    return "".join(line for line in _LINE.findall(text) if not _ENTRY.match(line))


def ids_in(text: str) -> set[str]:
    return {entry["id"] for line in _LINE.findall(text) if (entry := _ENTRY.match(line))}


def merged(text: str | None, ids: Set[str], new: tuple[str, str] | None, force: bool) -> str | None:
    """Take the rules of these `ids` out of a file's text, and put the `new` id and rule in.

    None stands for no file. Lines that a person added to the block stay.
    """
    newline = newline_of(text or "")
    if text is None or not (_BEGIN.search(text) or _END in text):
        if new is None:
            return text
        text = _with_empty_block(text, newline)
    begins, end = list(_BEGIN.finditer(text)), text.find(_END)
    if len(begins) != 1 or text.count(_END) != 1 or end < begins[0].end():
        raise Refused("its wheelspin:begin and wheelspin:end marks are not one pair; mend them by hand")
    begin = begins[0]
    lines, pending = [], [_entry(*new) + newline] if new else []
    for line in _LINE.findall(text[begin.end() : end]):
        entry = _ENTRY.match(line)
        if not (entry and entry["id"] in ids):
            lines.append(line)
        elif checksum(entry["text"] + entry["after"]) != entry["sum"] and not force:
            raise Refused(f"the rule for {entry['id']} was edited by hand; --force discards that edit")
        else:
            lines, pending = lines + pending, []
    inside = "".join(lines + pending)
    if inside.strip():
        return text[: begin.end()] + inside + text[end:]
    return _without_block(text[: begin.start()], begin[1] or "", text[end + len(_END) :])


def _entry(insight_id: str, rule: str) -> str:
    return f"- {rule} <!-- {insight_id}:{checksum(f'- {rule}')} -->"


def _with_empty_block(text: str | None, newline: str) -> str:
    gap = 0 if not (text or "").lstrip("\ufeff") else 1 if text and text.endswith("\n") else 2
    note = " new" if text is None else f" +{gap}" if gap else ""
    return f"{text or ''}{newline * gap}<!-- wheelspin:begin{note} -->{newline}{_END}{newline}"


def _without_block(before: str, note: str, after: str) -> str | None:
    newline = "\r\n" if after.startswith("\r\n") else "\n"
    after = after.removeprefix(newline)
    # What was added below the block must not be joined to the line above it.
    if note == "+2" and not after:
        before = before.removesuffix(newline * 2)
    elif note.startswith("+") and before.endswith("\n" + newline):
        before = before.removesuffix(newline)
    return None if note == "new" and not (before + after) else before + after
