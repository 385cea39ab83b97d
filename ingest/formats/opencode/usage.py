"""The model call behind one step of an OpenCode message."""

import re
from typing import Any

from ingest.formats.opencode.parts import Fields
from ingest.formats.shared.usage import dollars, tier_of
from ingest.formats.shared.values import count, dig, string
from ingest.trace import ModelCall, Tokens

# Before 1.4, the output count included the reasoning.
_EARLY_VERSION = re.compile(r"0\.|1\.[0-3]\.")
# OpenCode offers a model's fast mode as the model's name with `-fast`. For these providers, whose own names
# never end so, this is the tier that it asks for.
_FAST_TIERS = {"anthropic": "fast", "openai": "priority"}


def call_of(key: str, at: float | None, message: Fields, bill: Fields, version: str) -> ModelCall:
    """Make a call from its message, and from what holds its usage: a `step-finish` part, or the message."""
    model, provider = string(message.get("modelID")), string(message.get("providerID"))
    tier = None
    if model and provider in _FAST_TIERS and model.endswith("-fast"):
        model, tier = model.removesuffix("-fast"), _FAST_TIERS[provider]
    tokens = _tokens(bill.get("tokens"), early=bool(_EARLY_VERSION.match(version)))
    call = ModelCall(key, model, at, tokens, provider, dollars(bill.get("cost")))
    # The tier that served it counts before the one that was asked for.
    call.tier, call.aside = tier_of(message.get("tier") or tier), message.get("summary") is True
    return call


def _tokens(value: Any, early: bool) -> Tokens | None:
    sent, output, reasoning, total = (count(dig(value, n)) for n in ("input", "output", "reasoning", "total"))
    read, written = count(dig(value, "cache", "read")), count(dig(value, "cache", "write"))
    beyond = total - sent - read - written - output
    included = beyond == 0 if total and beyond in (0, reasoning) else early
    tokens = Tokens(sent, read, written, output=output if included else output + reasoning)
    return tokens if tokens.total else None
