"""Change one top-level key of a TOML text, and no other byte."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from insights.fixes.repository.draft import newline_of
from insights.fixes.repository.settings.json_text import Key

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"'''
    r"""|'''.*?'{3,5}|'[^']*'|#[^\n]*|\n|[^\s\ufeff]""",
    re.DOTALL,
)
# Comments at the top that are about the whole file, and not about the table below them.
_HEADING = re.compile(r"\ufeff?(?:(?:#.*\n)+\r?\n|#:schema.*\n)?")


class _Pair(NamedTuple):
    start: int
    value: int
    end: int


@dataclass
class TomlText:
    """Every method raises ValueError if the text is not understood."""

    text: str

    def values(self) -> dict[str, Any]:
        return tomllib.loads(self.text.removeprefix("\ufeff"))

    def literal(self, key: Key) -> str | None:
        """Give a key's value as it is written."""
        pair = self._find(key)
        return self.text[pair.value : pair.end] if pair else None

    def put(self, key: Key, literal: str) -> None:
        """Set a key. A new one follows the other top-level keys: below a table, it would be that table's."""
        text, newline, line = self.text, newline_of(self.text), f"{key[0]} = {literal}"
        if pair := self._find(key):
            self.text = text[: pair.value] + literal + text[pair.end :]
            return
        pairs, heading = list(self._pairs()), _HEADING.match(text)
        assert heading
        at = text.find("\n", pairs[-1].end) + 1 if pairs else heading.end()
        self.text = text + newline + line if pairs and not at else text[:at] + line + newline + text[at:]

    def remove(self, key: Key) -> None:
        """Take a key out, if it is there, with its line unless that holds a comment."""
        if pair := self._find(key):
            before, after = self.text[: pair.start], self.text[pair.end :].lstrip(" \t")
            if not after:
                before = re.sub(r"(?:\r?\n)?\Z", "", before.rstrip(" \t"), count=1)
            elif not after.startswith("#"):
                before, after = before.rstrip(" \t"), after.partition("\n")[2]
            self.text = before + after

    def _find(self, key: Key) -> _Pair | None:
        if len(key) != 1:
            raise ValueError(f"`{'.'.join(key)}` is not a top-level key")
        if key[0] not in self.values():
            return None
        for pair in self._pairs():
            if tomllib.loads(f"{self.text[pair.start : pair.value]}0") == {key[0]: 0}:
                return pair
        raise ValueError(f"`{key[0]}` is a table")

    def _pairs(self) -> Iterator[_Pair]:
        """Find the pairs that stand before the first table."""
        tokens: list[re.Match[str]] = []
        depth = 0
        for token in _TOKEN.finditer(self.text + "\n"):
            if token[0] == "[" and not tokens:
                return
            if token[0] == "\n" and tokens and not depth:
                equals = [each[0] for each in tokens].index("=")
                yield _Pair(tokens[0].start(), tokens[equals + 1].start(), tokens[-1].end())
                tokens = []
            elif token[0][0] not in "#\n":
                tokens.append(token)
                depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
