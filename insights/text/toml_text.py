"""Change one key of a TOML text, and no other byte."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from insights.text.json_text import Key
from insights.text.lines import newline_of

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"'''
    r"""|'''.*?'{3,5}|'[^']*'|#[^\n]*|\n|[^\s\ufeff]""",
    re.DOTALL,
)
# Comments at the top that are about the whole file, and not about the table below them.
_HEADING = re.compile(r"\ufeff?(?:(?:#.*\n)+\r?\n|#:schema.*\n)?")


class _Statement(NamedTuple):
    """A pair of key and value, or a table's header."""

    table: Key
    key: Key  # from the top, and so with the table's
    start: int
    value: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.key == self.table


@dataclass
class TomlText:
    """Every method raises ValueError if the text is not understood. New keys must need no quotes."""

    text: str

    def values(self) -> dict[str, Any]:
        return tomllib.loads(self.text.removeprefix("\ufeff"))

    def literal(self, key: Key) -> str | None:
        """Give a key's value as it is written."""
        pair = self._find(key)
        return self.text[pair.value : pair.end] if pair else None

    def put(self, key: Key, literal: str) -> None:
        """Set a key. A new one follows the others of its table, and a new table goes at the end."""
        text, newline, line = self.text, newline_of(self.text), f"{key[-1]} = {literal}"
        if pair := self._find(key):
            self.text = text[: pair.value] + literal + text[pair.end :]
        elif others := [each for each in self._statements() if each.table == key[:-1]]:
            at = text.find("\n", others[-1].end) + 1
            self.text = text[:at] + line + newline + text[at:] if at else text + newline + line
        elif key[:-1]:
            table = f"[{'.'.join(key[:-1])}]{newline}{line}"
            if not text.removeprefix("\ufeff"):
                self.text += table + newline
            else:
                self.text += newline + (table + newline if text.endswith("\n") else newline + table)
        else:
            heading = _HEADING.match(text)
            assert heading
            self.text = heading[0] + line + newline + text[heading.end() :]

    def set(self, key: Key, value: object) -> None:
        """Put a string, a number, a list of those, or each key of a table."""
        if isinstance(value, dict):
            for name, each in value.items():
                self.set((*key, name), each)
        else:
            self.put(key, json.dumps(value, ensure_ascii=False))

    def remove(self, key: Key) -> None:
        """Take a key or a table out, if it is there, with each line that holds no comment."""
        for each in reversed(list(self._within(key))):
            before, after = self.text[: each.start], self.text[each.end :].lstrip(" \t")
            if each.is_header:
                before = re.sub(r"(?<=\n)\r?\n\Z", "", before)
            if not after:
                before = re.sub(r"(?:\r?\n)?\Z", "", before.rstrip(" \t"), count=1)
            elif not after.startswith("#"):
                before, after = before.rstrip(" \t"), after.partition("\n")[2]
            self.text = before + after

    def _find(self, key: Key) -> _Statement | None:
        found = next(self._within(key), None)
        if found and (found.is_header or found.key != key):
            raise ValueError(f"`{'.'.join(key)}` is a table")
        return found

    def _within(self, key: Key) -> Iterator[_Statement]:
        """Find the statements that give a key's value."""
        for each in self._statements():
            if each.key[: len(key)] == key:
                yield each
            elif key[: len(each.key)] == each.key and not each.is_header:
                raise ValueError(f"`{'.'.join(each.key)}` is not a table with a header of its own")

    def _statements(self) -> Iterator[_Statement]:
        self.values()
        tokens: list[re.Match[str]] = []
        table: Key = ()
        depth = 0
        for token in _TOKEN.finditer(self.text + "\n"):
            if token[0] == "\n" and tokens and not depth:
                start, end = tokens[0].start(), tokens[-1].end()
                if tokens[0][0] == "[":
                    table = _key_in(self.text[start:end])
                    yield _Statement(table, table, start, end, end)
                else:
                    value = tokens[[each[0] for each in tokens].index("=") + 1].start()
                    yield _Statement(table, table + _key_in(f"{self.text[start:value]}0"), start, value, end)
                tokens = []
            elif token[0][0] not in "#\n":
                tokens.append(token)
                depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))


def _key_in(statement: str) -> Key:
    names, inner = [], tomllib.loads(statement)
    while isinstance(inner, dict) and inner:
        ((name, inner),) = inner.items()
        names.append(name)
    return tuple(names)
