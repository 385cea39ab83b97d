"""Redact what analysis makes of a run's text. Joining or unquoting can form a new secret."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from ingest.formats.shared.cuts import safe_excerpt
from ingest.redact import redact_recurring, redact_value

T = TypeVar("T")


def with_text_as(hide: Callable[[str], str], value: Any) -> Any:
    """Copy a JSON value with `hide` applied to all its text. A list of words is also judged as a command."""
    if isinstance(value, str):
        return hide(value)
    if isinstance(value, dict):
        return {with_text_as(hide, key): with_text_as(hide, item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    is_command = all(isinstance(word, str) for word in value) and any(word[:1] == "-" for word in value)
    return type(value)(with_text_as(hide, item) for item in (redact_value(value) if is_command else value))


def without_secrets(value: T, shape: Any) -> T:
    """Give a struct of this type with its text redacted."""
    plain = msgspec.to_builtins(value)
    redacted = with_text_as(_hidden, plain)
    return value if redacted == plain else msgspec.convert(redacted, shape)


def _hidden(text: str) -> str:
    return safe_excerpt(redact_recurring(text))
