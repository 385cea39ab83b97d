"""Values that instrumentations record as text, in JSON or in Python's syntax."""

import ast
from contextlib import suppress
from typing import Any

import msgspec

from ingest.formats.shared.images import marked
from ingest.formats.shared.lenient_json import decode
from ingest.formats.shared.values import parsed

# Python's parser needs hundreds of bytes for each character.
_LONGEST_LITERAL = 100_000


def unquoted(value: Any) -> Any:
    """A string that was recorded as JSON, quotes and all, as itself."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return decode(value)
    return value


def literal(text: str) -> Any:
    """Decode a value in Python's syntax. Any other text comes back as it is."""
    if len(text) > _LONGEST_LITERAL:
        return text
    try:
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return text


def arguments_of(value: Any) -> Any:
    """Decode arguments written as JSON or, as LangChain does, in Python's syntax."""
    value = parsed(value)
    return marked(literal(value) if isinstance(value, str) and value.startswith("{'") else value)
