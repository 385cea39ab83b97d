"""Text made fit to store or send: no secrets, and nothing that a database refuses."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from ingest.redact.secrets import find_secrets
from ingest.trace import Change, ModelCall, Piece, Run, Step, limits

# Raise it when the rules hide more or less than before. Logs are then read again, and replace what is stored.
VERSION = 2

# Enough that two secrets seldom look alike, and far too few to check a guess at one.
MARK_DIGITS = 4
# No secret fits, with its name or prefix, in fewer characters.
_SHORTEST = 9
# A longer list of strings is not a command line.
_COMMAND_WORDS = 100
_NAME_LENGTH = 80
_PLACEHOLDER = re.compile(rb"redacted-[0-9a-f]{%d}" % MARK_DIGITS)


def redact_text(text: str) -> str:
    text = text.replace("\0", "\ufffd")
    try:
        data = text.encode()
    except UnicodeEncodeError:  # half an emoji
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        data = text.encode()
    if len(data) < _SHORTEST or not (spans := find_secrets(data)):
        return text
    return _without(data, spans)


def redact_value(value: Any) -> Any:
    """A copy of a JSON value. What is nested past the limit becomes text."""
    return _value(value, limits.NESTING)


def redact_piece(piece: Piece) -> Piece:
    source_id, key = redact_text(piece.source_id), redact_text(piece.key)
    return msgspec.structs.replace(piece, source_id=source_id, key=key, data=redact_value(piece.data))


def redact_run(run: Run) -> None:
    parts: list[Run | Step | ModelCall] = [run, *run.steps, *run.calls]
    short = []
    for part in parts:
        for field, value in zip(part.__struct_fields__, msgspec.structs.astuple(part), strict=True):
            if type(value) is str and value:
                if len(value) > _NAME_LENGTH:
                    setattr(part, field, redact_text(value))
                else:
                    short.append((part, field, value))
    # Most are ids and names with nothing to hide, which one look at them all can tell.
    together = "\n.\n".join({value for _, _, value in short})
    if "[redacted-" in together or redact_text(together) != together:
        for part, field, value in short:
            setattr(part, field, _name(value))
    for step in run.steps:
        step.arguments = redact_value(step.arguments)
        step.cleared = step.cleared and list(map(_name, step.cleared))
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


# Names of tools, models and arguments come back all the time.
_name = lru_cache(maxsize=1024)(redact_text)


def _without(data: bytes, spans: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in spans:
        if end > position and not _PLACEHOLDER.search(data, start, end):
            if start >= position:
                mark = hashlib.sha256(data[start:end]).hexdigest()[:MARK_DIGITS]
                kept += [data[position:start], f"[redacted-{mark}]".encode()]
            position = end
    return b"".join([*kept, data[position:]]).decode(errors="replace")


def _value(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, int) and value.bit_length() > 63:  # more than MessagePack holds
        return str(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if not levels:
        return redact_text(_as_text(value))
    if isinstance(value, dict):
        return {
            _name(str(key)): _after(_label(value, key), item)
            if isinstance(item, str)
            else _value(item, levels - 1)
            for key, item in value.items()
        }
    if len(value) <= _COMMAND_WORDS and all(isinstance(word, str) for word in value):
        return [_after(_command(value[:index], word), word) for index, word in enumerate(value)]
    return [_value(item, levels - 1) for item in value]


def _label(fields: dict[Any, Any], key: Any) -> str:
    """Give the name that a value is judged by, which in `{"name": ..., "value": ...}` is beside it."""
    name = fields.get("name", fields.get("key")) if key == "value" else key
    return _telling(name[-_NAME_LENGTH:]) if isinstance(name, str) else ""


@lru_cache(maxsize=1024)
def _telling(name: str) -> str:
    """The start of a JSON field, or nothing for the many names that never make a value a secret."""
    lead = f'"{name}": "'
    return lead if find_secrets(f'{lead}a={"a1" * 10}"'.encode(errors="replace")) else ""


def _command(words: Sequence[str], following: str) -> str:
    if not words or not (words[-1].startswith("-") or following.startswith("-")):
        return ""
    return "".join(f"{word[:_NAME_LENGTH]} " for word in words)


def _after(lead: str, text: str) -> str:
    """The text, redacted as it would be if it were written after `lead`."""
    text = redact_text(text)
    if not lead or "\n" in text:
        return text
    before, data = lead.encode(errors="replace"), text.encode()
    spans = find_secrets(before + data + (b'"' if lead.endswith('"') else b""))
    inside = [(start - len(before), end - len(before)) for start, end in spans if start >= len(before)]
    return _without(data, inside) if inside else text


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
