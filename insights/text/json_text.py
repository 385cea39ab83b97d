"""Change one key of a JSON text, and no other byte."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from insights.text.lines import newline_of

Key = tuple[str, ...]

_SPACE = " \t\r\n"
# All up to the next comment is one match, since a file may hold a great many strings.
_CODE_OR_COMMENT = re.compile(
    r"""(?>[^"/]+|"(?>[^"\\\n]+|\\.)*+"?)++|(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))""", re.DOTALL
)
_NEXT = re.compile(r"[^ \t\r\n:,]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int  # of its name
    value: int
    end: int


@dataclass
class JsonText:
    """Every method raises ValueError if the text is not understood."""

    text: str
    # For each object that was empty before we put a key in it, by its dotted name: the space that stood
    # before its closing brace, or None if we made the object.
    opened: dict[str, str | None]
    comments: bool  # whether the agent allows them

    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self._bare().strip(_SPACE) or "{}")
        return values

    def literal(self, key: Key) -> str | None:
        """Give a key's value as it is written."""
        member = self._find(key)
        return self.text[member.value : member.end] if member else None

    def has_comment_in(self, key: Key) -> bool:
        return any(found["comment"] for found in _CODE_OR_COMMENT.finditer(self.literal(key) or ""))

    def put(self, key: Key, literal: str) -> None:
        if member := self._find(key):
            self._splice(member.value, member.end, literal)
        elif key:
            if not self._find(key[:-1]):
                self.put(key[:-1], "{}")
                self.opened[".".join(key[:-1])] = None
            self._append(key, literal)
        else:
            start = self.text.startswith("\ufeff")
            self._splice(start, start, literal + newline_of(self.text))

    def set(self, key: Key, value: object) -> None:
        """Put a value, laid out as the text around it is."""
        if not self._find(key):
            self.put(key, "null")
        member, marked = self._find(key), _marked(self.text)
        assert member
        indent = _indent(marked, member.start)
        literal = json.dumps(value, ensure_ascii=False, indent=None if indent is None else _unit(marked))
        self._splice(member.value, member.end, literal.replace("\n", f"{newline_of(self.text)}{indent}"))

    def remove(self, key: Key) -> None:
        """Take a key out, if it is there, and leave the objects around it as we found them."""
        if member := self._find(key):
            self._cut(member)
        name = ".".join(key[:-1])
        if not key or name not in self.opened:
            return
        if holder := self._find(key[:-1]):
            if self._members(holder):
                return
            marked = _marked(self.text)
            last = _end_of_text(marked, holder.end - 1)
            if (space := self.opened[name]) is not None and marked[last - 1] != "/":
                self._splice(last, holder.end - 1, space)
            elif last > holder.value + 1:  # someone's comment is in it
                return
        if self.opened.pop(name) is None:
            self.remove(key[:-1])

    def _append(self, key: Key, literal: str) -> None:
        holder, marked, newline = self._find(key[:-1]), _marked(self.text), newline_of(self.text)
        assert holder
        close = holder.end - 1
        last = _end_of_text(marked, close)
        unit = _unit(marked)
        outer = _indent(marked, holder.start) if key[:-1] else ""
        members = list(self._members(holder).values())
        if members:
            indent = _indent(marked, members[-1].start)
        else:
            self.opened.setdefault(".".join(key[:-1]), marked[last:close])
            if (indent := None if outer is None else outer + unit) and "\n" not in marked[last:close]:
                self._splice(last, close, f"{newline}{outer}")
        if indent is None and marked[last - 1] == "/":
            indent = unit * len(key)
        lead = " " * bool(members) if indent is None else newline + indent
        self._splice(last, last, f"{lead}{json.dumps(key[-1])}: {literal}")
        if members:
            self._splice(members[-1].end, members[-1].end, ",")

    def _cut(self, member: _Member) -> None:
        """Take out a member, with the space before it and one comma. The whole object takes its line end."""
        bare = self._bare()
        if member.start == member.value:
            self.text = self.text[: member.start] + re.sub(r"\A\r?\n", "", self.text[member.end :])
            return
        after, before = len(bare) - len(bare[member.end :].lstrip(_SPACE)), _end_of_text(bare, member.start)
        if bare[after] == ",":
            self._splice(after, after + 1, "")
        marked = _marked(self.text)
        start, rest = _end_of_text(marked, member.start), marked[member.end :].partition("\n")[0].strip()
        if rest and (marked[start - 1] == "/" or rest[0] in "/*"):  # the rest must not move up a line
            start = member.start
        self._splice(start, member.end, "")
        if bare[after] != "," and bare[before - 1] == ",":
            self._splice(before - 1, before, "")

    def _find(self, key: Key) -> _Member | None:
        """Find a key's member. The empty key stands for the whole object."""
        if key:
            holder = self._find(key[:-1])
            if holder and self.text[holder.value] != "{":
                raise ValueError(f"`{'.'.join(key[:-1])}` is not an object")
            return holder and self._members(holder).get(key[-1])
        bare = self._bare()
        return _Member(start, start, bare.rindex("}") + 1) if (start := bare.find("{")) >= 0 else None

    def _members(self, holder: _Member) -> dict[str, _Member]:
        bare, members, end = self._bare(), {}, holder.value + 1
        while (start := _NEXT.search(bare, end)) and start[0] == '"':
            name, end = _DECODER.raw_decode(bare, start.start())
            value = _NEXT.search(bare, end)
            assert value
            end = _DECODER.raw_decode(bare, value.start())[1]
            members[name] = _Member(start.start(), value.start(), end)
        return members

    def _bare(self) -> str:
        return _bare(self.text, self.comments)

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]


@lru_cache(maxsize=1)  # each edit asks many times, and a text may have megabytes
def _bare(text: str, comments: bool) -> str:
    """Check a text, and give it as plain JSON, with everything in its place."""

    def blank(found: re.Match[str]) -> str:
        if not found["comment"] or (found[0][1] == "*" and not found[0][2:].endswith("*/")):
            return found[0]
        if not comments:
            raise json.JSONDecodeError("This file may hold no comments", text, found.start())
        return re.sub(".", " ", found[0])

    bare = _CODE_OR_COMMENT.sub(blank, re.sub(r"\A\ufeff", " ", text))
    if bare.strip(_SPACE):
        values = json.loads(bare, object_pairs_hook=_without_duplicates, parse_constant=_not_json)
        if not isinstance(values, dict):
            raise ValueError("it does not hold an object")
    return bare


def _marked(text: str) -> str:
    """Give a text with each line comment as a row of `/`, and each other comment as a row of `*`."""
    return _CODE_OR_COMMENT.sub(
        lambda found: found[0][1] * len(found[0]) if found["comment"] else found[0], text
    )


def _end_of_text(text: str, before: int) -> int:
    return len(text[:before].rstrip(_SPACE))


def _unit(text: str) -> str:
    """Give one level of a text's indentation."""
    return found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "


def _indent(text: str, at: int) -> str | None:
    """Give the indentation at a place, or None if something else is before it on its line."""
    _, newline, indent = text[_end_of_text(text, at) : at].rpartition("\n")
    return indent if newline else None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {json.dumps(name)} is there twice")
    return values


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")
