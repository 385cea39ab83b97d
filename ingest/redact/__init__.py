"""Text made fit to store or send: no secrets, and nothing that a database refuses."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from ingest.redact.judging import is_likely, is_secret
from ingest.redact.marks import mark_of, with_marks
from ingest.redact.names import holds
from ingest.redact.secrets import find_secrets
from ingest.trace import Change, Piece, Run, Step, limits

# Raise it when the rules hide more or less than before. Logs are then read again, and replace what is stored.
VERSION = 2

# No secret fits, with its name or prefix, in fewer characters.
_SHORTEST = 9
# A longer list of strings is not a command line.
_COMMAND_WORDS = 100
_NAME_LENGTH = 80
_SHORT_TEXT = 1000
_BARE = re.compile(rb"-\S*|[\w./=-]+")
_UNQUOTED = bytes.maketrans(b"'\\", b"~~")
# A mark can change how the text beside it reads, so the rules run again. Only crafted text needs so many.
_TURNS = 6
_NESTED = (dict, list, tuple)
_HEADERS = ("authorization", "cookie")
_LABELS = ("name", "key", "Name", "Key", "ParameterKey")
_LABELLED = ("value", "Value", "ParameterValue")
# A browser's tools say where to type, and what.
_TARGETS = ("element", "selector")
_BESIDE = {**dict.fromkeys(_LABELLED, _LABELS + _TARGETS), "text": _TARGETS}


def redact_text(text: str) -> str:
    """Replace each secret by a mark. Text that has been through this comes back as it is."""
    try:
        data = text.encode()
    except UnicodeEncodeError:  # half an emoji
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        data = text.encode()
    if 0 in data:
        text = text.replace("\0", "\ufffd")
        data = text.encode()
    if len(data) < _SHORTEST:
        return text
    turns = _TURNS
    while (spans := find_secrets(data)) and (marked := with_marks(data, spans)) != data:
        if not (turns := turns - 1):
            return mark_of(data).decode()
        text = marked.decode(errors="replace")
        data = text.encode()
    return text


def redact_value(value: Any) -> Any:
    """A copy of a JSON value. What is nested past the limit becomes text."""
    return _value(value, limits.NESTING)


def redact_piece(piece: Piece) -> Piece:
    source_id, key = redact_text(piece.source_id), redact_text(piece.key)
    return msgspec.structs.replace(piece, source_id=source_id, key=key, data=redact_value(piece.data))


def redact_run(run: Run) -> None:
    _redact_labels(run)
    run.former_ids = tuple(map(_name, run.former_ids))
    for step in run.steps:
        if step.text:
            step.text = redact_recurring(step.text)
        if step.result:
            step.result = redact_recurring(step.result)
        if step.arguments is not None:
            step.arguments = _value(step.arguments, limits.NESTING)
        if step.cleared:
            step.cleared = list(map(_name, step.cleared))
    for call in run.calls:
        if call.added:
            call.added = tuple(
                msgspec.structs.replace(each, name=_name(each.name), orders=_name(each.orders))
                for each in call.added
            )
        if call.changed:
            call.changed = tuple(
                Change(each.setting, _name(each.before), _name(each.after)) for each in call.changed
            )


# Names, paths and short results come back all the time.
_name = lru_cache(maxsize=1024)(redact_text)


def redact_recurring(text: str) -> str:
    """Redact text that is likely to come again, and remember it if it is short."""
    return _name(text) if len(text) <= _SHORT_TEXT else redact_text(text)


def _redact_labels(run: Run) -> None:
    """Redact the ids and names in a run. Most hide nothing, which one look at them all can tell."""
    groups: list[Sequence[msgspec.Struct]] = [[run], run.steps, run.calls]
    columns = [(parts, field) for parts in groups if parts for field in _label_fields(type(parts[0]))]
    labels: set[str] = set()
    for parts, field in columns:
        labels.update(filter(None, map(attrgetter(field), parts)))
    together = "\n.\n".join(labels)
    if "[redacted-" in together or redact_text(together) != together:
        for parts, field in columns:
            for part in parts:
                if label := getattr(part, field):
                    setattr(part, field, redact_recurring(label))


@cache
def _label_fields(kind: type[msgspec.Struct]) -> tuple[str, ...]:
    texts = (each.name for each in msgspec.structs.fields(kind) if each.type in (str, str | None))
    return tuple(name for name in texts if kind is not Step or name not in ("text", "result"))


def _value(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return redact_text(value)
    if not isinstance(value, _NESTED):
        too_big = isinstance(value, int) and value.bit_length() > 63  # for MessagePack
        return str(value) if too_big else value
    if not levels:
        return redact_text(_as_text(value))
    if isinstance(value, dict):
        fields = {}
        for key, item in value.items():
            name, telling = _key(key)
            if type(item) is not str:
                fields[name] = _value(item, levels - 1)
                if telling:
                    fields[name] = _inner(name, fields[name])
            elif telling:
                fields[name] = _field(
                    _label(value, name) if name in _BESIDE else name, redact_recurring(item)
                )
            else:
                fields[name] = redact_recurring(item)
        return fields
    if 1 < len(value) <= _COMMAND_WORDS and all(isinstance(word, str) for word in value):
        return _command([redact_text(word) for word in value])
    return [_value(item, levels - 1) for item in value]


@lru_cache(maxsize=1024, typed=True)
def _key(key: Any) -> tuple[str, bool]:
    """Give a field's redacted name, and whether that can make its value a secret, as few do."""
    name = redact_text(str(key))
    return name, name in _BESIDE or name.lower().endswith(_HEADERS) or bool(holds(name[-_NAME_LENGTH:]))


def _label(fields: dict[Any, Any], field: str) -> str:
    """Give the name that stands beside a field, as in `{"name": ..., "value": ...}`."""
    for label in _BESIDE[field]:
        if isinstance(name := fields.get(label), str):
            return "password" if label in _TARGETS and "password" in name.lower() else _name(name)
    return ""


def _inner(name: str, value: Any) -> Any:
    """Redact the random strings in a list that has a secret's name, or the `value` in such an object."""
    if isinstance(value, list):
        return [_inner(name, item) for item in value]
    if isinstance(value, dict):
        return {key: _inner(name, item) if key in _LABELLED else item for key, item in value.items()}
    return _field(name, value) if isinstance(value, str) and is_likely(name[-_NAME_LENGTH:], value) else value


def _field(name: str, text: str) -> str:
    if not name:
        return text
    name = name[-_NAME_LENGTH:]
    if name.lower().endswith(_HEADERS):
        lead = f"{name}: "
        return redact_text(lead + text).removeprefix(lead)
    data = text.encode()
    if not is_secret(name, data.decode("latin-1").strip()):
        return text
    return with_marks(data, [(0, len(data))]).decode()


def _command(words: list[str]) -> list[str]:
    """Redact the words of a list as they would be on a command line."""
    data = [word.encode() for word in words]
    # Long text is no option or password. Quotes keep a word together, whatever it holds.
    short = [
        word.translate(_UNQUOTED) if len(word) <= _SHORT_TEXT and b"\n" not in word else b"." for word in data
    ]
    written = [word if _BARE.fullmatch(word) else b"'%s'" % word for word in short]
    if not (spans := find_secrets(b" ".join(written))):
        return words
    position, clean = 0, []
    for word, seen, shown in zip(data, short, written, strict=True):
        first = position + (shown != seen)
        inside = [(start - first, end - first) for start, end in spans if first <= start < first + len(seen)]
        marked = with_marks(word, inside) if len(seen) == len(word) else word
        clean.append(redact_text(marked.decode(errors="replace")))
        position += len(shown) + 1
    return clean


def _as_text(value: Any) -> str:
    """Write a value as JSON, without recursion."""
    written: list[str] = []
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, bytes):
            written.append(item.decode())
        elif isinstance(item, dict):
            parts = [part for key, each in item.items() for part in (b",", str(key), b":", each)]
            pending += [b"}", *reversed(parts[1:]), b"{"]
        elif isinstance(item, list | tuple):
            parts = [part for each in item for part in (b",", each)]
            pending += [b"]", *reversed(parts[1:]), b"["]
        else:
            written.append(json.dumps(item, ensure_ascii=False))
    return "".join(written)
