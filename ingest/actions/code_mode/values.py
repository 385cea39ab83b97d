"""JavaScript's values and operators, where any value may be unknown. Null and undefined are both None."""

import json
import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ingest.actions.code_mode.script import SPREAD, Json, Part, Returned, Text, Unknown
from ingest.trace.unknown import GAP

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = ChainMap[str, Any]

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_DECODER = json.JSONDecoder(strict=False)
_LARGEST_NUMBER = 2**53  # JavaScript counts exactly up to here
_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_CHARACTERS_A_STEP = 200


class Function(Struct, frozen=True):
    node: "Node"
    scope: Scope


class Global(Struct, frozen=True):
    """Something that the script did not define, by its path: `text`, `tools.exec_command`."""

    path: str


class TooLong(Exception):
    """The script takes more steps to follow than any real one."""


class Values:
    """Works on values, and counts the work, so that no script takes long."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self._steps -= steps + characters // _CHARACTERS_A_STEP
        if self._steps < 0:
            raise TooLong

    def _leaves(self, value: Any) -> Iterable[Any]:
        pending = [value]
        while pending:
            value = pending.pop()
            self.spend(characters=len(value) if isinstance(value, str) else 0)
            if isinstance(value, list | tuple):
                pending += value
            elif isinstance(value, dict):
                pending += [*value, *value.values()]
            elif isinstance(value, Text | Json):
                pending.append(value.parts if isinstance(value, Text) else value.value)
            else:
                yield value

    def unknown(self, *sources: Any) -> Unknown:
        """Give the unknown value that was made from these."""
        calls: set[int] = set()
        for leaf in self._leaves(sources):
            if isinstance(leaf, Unknown | Returned):
                calls.update(leaf.calls if isinstance(leaf, Unknown) else [leaf.call])
        return Unknown(frozenset(calls))

    def is_known(self, value: Any) -> bool:
        return all(map(is_primitive, list(self._leaves(value))))

    def json(self, value: Any, indent: int | None = None) -> str | Text:
        if not self.is_known(value):
            return Text((Json(value),))
        return json.dumps(value, ensure_ascii=False, indent=indent, separators=None if indent else (",", ":"))

    def text(self, *values: Any) -> str | Text:
        """Join values as a template does."""
        parts: list[Part] = []
        for is_text, group in groupby((part for each in values for part in self._parts(each)), _is_text):
            alike = list(group)
            parts += ["".join(map(str, alike))] if is_text else alike
        self.spend(len(parts), sum(len(part) for part in parts if isinstance(part, str)))
        return "".join(map(str, parts)) if all(map(_is_text, parts)) else Text(tuple(filter(None, parts)))

    def _parts(self, value: Any) -> Iterable[Part]:
        if isinstance(value, Text):
            self.spend(len(value.parts))
            return value.parts
        if isinstance(value, str):
            self.spend(0, len(value))
            return [value]
        if is_primitive(value):
            return ["undefined" if value is None else json.dumps(value)]
        return [value if isinstance(value, Returned) and value.field else self.unknown(value)]

    def operate(self, sign: str, left: Any, right: Any) -> Any:
        if sign == "+" and (isinstance(left, str | Text) or isinstance(right, str | Text)):
            return self.text(left, right)
        if sign in ("===", "!==", "==", "!=") and is_primitive(left) and is_primitive(right):
            return (left == right) == (sign[0] == "=")
        if sign in _ON_NUMBERS and type(left) in (int, float) and type(right) in (int, float):
            with suppress(ZeroDivisionError):
                result = _ON_NUMBERS[sign](left, right)
                return result if isinstance(result, bool) else number(result)
        return self.unknown(left, right)

    def field(self, value: Any, key: Any) -> Any:
        if isinstance(value, Global) and isinstance(key, str):
            self.spend(0, len(value.path) + len(key))
            return Global(f"{value.path}.{key}")
        if isinstance(value, Returned) and not value.field and isinstance(key, str):
            return Returned(value.call, key)
        if isinstance(value, list | str) and (key == "length" or type(key) is int):
            return len(value) if key == "length" else value[key] if 0 <= key < len(value) else None
        if isinstance(value, dict) and is_primitive(key):
            if str(key) in value or SPREAD not in value:
                return value.get(str(key))
            return self.field(value[SPREAD], key)
        return self.unknown(value, key)


def _is_text(part: Part) -> bool:
    return isinstance(part, str)


def is_primitive(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)


def truth(value: Any) -> bool | None:
    """Tell whether a value counts as true, or None if that is not known."""
    if is_primitive(value):
        return bool(value)
    return True if isinstance(value, list | dict | Function) else None


def number(value: float) -> int | float | Unknown:
    if not abs(value) < _LARGEST_NUMBER:
        return Unknown()
    return int(value) if value == int(value) else value


def unescaped(text: str) -> str:
    """Read the inside of a string literal. It may have been cut anywhere."""
    if "\\" not in text:
        return text
    try:
        text = _DECODER.decode(f'"{text}"')
    except ValueError:
        text = _ESCAPE.sub(_character, text)
    text = text.replace("\0", "\ufffd")  # PostgreSQL stores no NUL
    # Two escapes can be the halves of one character.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    if escape[4] is None:
        return chr(int(escape[1] or escape[2] or escape[3], 16))
    return _ESCAPED.get(escape[4], escape[4])


def as_written(value: Any) -> Any:
    """Give a value as plain data, with a gap for unknown text and without other unknown values."""
    if isinstance(value, Text):
        return "".join(part if isinstance(part, str) else GAP for part in value.parts)
    if isinstance(value, list):
        return [as_written(each) for each in value]
    if isinstance(value, dict):
        return {key: known for key, each in value.items() if (known := as_written(each)) is not None}
    return value if is_primitive(value) else None
