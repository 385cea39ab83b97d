"""pi's usage objects, which responses, summaries, tool results and `usage` entries all carry."""

from typing import Any

from ingest.formats.shared.usage import dollars
from ingest.formats.shared.values import count, dig, hash_of, string
from ingest.trace import ModelCall, Tokens


def call_of(key: str, at: float | None, fields: dict[str, Any]) -> ModelCall:
    """Make the model call of a record. After a fallback, its model is the one that answered."""
    tokens, cost = _tokens(fields.get("usage")), dollars(dig(fields, "usage", "cost", "total"))
    model = string(fields.get("responseModel")) or string(fields.get("model"))
    return ModelCall(key, model, at, tokens if tokens.total else None, string(fields.get("provider")), cost)


def response_key(written: float | None, message: dict[str, Any]) -> str:
    """Make a response's key. Stores hold keys in this form, which has all cache writes in one figure."""
    tokens = _tokens(message.get("usage"))
    undivided = Tokens(tokens.input, tokens.cache_read, tokens.cache_write, output=tokens.output)
    return hash_of(written, string(message.get("model")), undivided)


def _tokens(usage: Any) -> Tokens:
    sent, read, written, output = (
        count(dig(usage, n)) for n in ("input", "cacheRead", "cacheWrite", "output")
    )
    for_an_hour = min(written, count(dig(usage, "cacheWrite1h")))
    return Tokens(sent, read, written - for_an_hour, for_an_hour, output)
