"""The tokens in a usage object of any provider or SDK, as disjoint buckets."""

import re
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ingest.formats.shared.values import count, dig, mappings
from ingest.trace import Tokens

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_LONGEST_NAME = 64  # longer than any field of a usage object, so that the cache of names stays small
_SENT = ("prompt_tokens", "input_tokens", "prompt_token_count", "total_input_tokens", "prompt_eval_count")
_SENT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
# Anthropic and Bedrock count the cache beside the input, and so does whoever passes their numbers on.
_READ = ("cache_read_input_tokens", "cache_read_tokens", "prompt_cache_hit_tokens")
# These names are only ever used for a part of the input count.
_READ_WITHIN = ("cached_tokens", "cached_input_tokens", "cached_content_token_count", "total_cached_tokens")
_WRITTEN = (
    *("cache_creation_input_tokens", "cache_write_input_tokens"),
    *("cache_creation_tokens", "cache_write_tokens", "cache_creation"),
)
_OUTPUT = (
    *("completion_tokens", "output_tokens", "eval_count"),
    *("candidates_token_count", "response_token_count", "total_output_tokens"),
)
_OUTPUT_DETAILS = ("completion_tokens_details", "output_tokens_details", "output_token_details")
_REASONING = ("reasoning_tokens", "reasoning", "thinking_tokens")
# Gemini's own names. It counts thoughts beside the output, and what hosted tools read beside the input.
_THOUGHTS = ("thoughts_token_count", "total_thought_tokens")
_TOOL_INPUT = ("tool_use_prompt_token_count", "total_tool_use_tokens")


@lru_cache(maxsize=512)
def _snake_name(name: str) -> str:
    return _HUMP.sub("_", name).lower()


def snake_cased(fields: Any) -> dict[str, Any]:
    """Give an object with its names in snake case. Most APIs have an SDK for each spelling."""
    if not isinstance(fields, dict):
        return {}
    if "".join(fields).islower():
        return fields
    return {_snake_name(name[:_LONGEST_NAME]): value for name, value in fields.items()}


def _first_count(fields: dict[str, Any], *names: str) -> int:
    return next((found for name in names if name in fields and (found := count(fields[name]))), 0)


def _first_object(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return next((found for name in names if name in fields and (found := snake_cased(fields[name]))), {})


def _cache_writes(usage: dict[str, Any], details: dict[str, Any]) -> tuple[int, int]:
    """Count all tokens written to the cache, and those of them that are kept for an hour or more."""
    by_life = (
        _first_object(usage, "cache_creation")
        or _first_object(details, "cache_creation_token_details", "cache_write_tokens_details")
        or details
    )
    short = _first_count(by_life, "ephemeral_5m_input_tokens", "ttl_30m_tokens")
    long = _first_count(by_life, "ephemeral_1h_input_tokens", "ttl_12h_tokens") or sum(
        count(snake_cased(part).get("input_tokens"))
        for part in mappings(usage.get("cache_details"))
        if dig(part, "ttl") == "1h"
    )
    written = _first_count(usage, *_WRITTEN) or _first_count(details, *_WRITTEN) or short + long
    return written, min(written, long)


def is_gemini(model: str | None) -> bool:
    return "gemini" in (model or "").lower()


def _as_counted(usage: dict[str, Any]) -> Tokens:
    details = _first_object(usage, *_SENT_DETAILS)
    read = _first_count(details, "cached_tokens", "cache_read", *_READ) or _first_count(
        usage, *_READ, *_READ_WITHIN
    )
    written, for_an_hour = _cache_writes(usage, details)
    sent = _first_count(usage, *_SENT) + _first_count(usage, *_TOOL_INPUT)
    holds_cache = details or any(name in usage for name in ("prompt_tokens", *_READ_WITHIN))
    # Some gateways pass Anthropic's counts on under OpenAI's names, wholly or only for cache writes.
    if holds_cache and read <= sent:
        sent -= read
        sent -= written if written <= sent else 0
    return Tokens(sent, read, written - for_an_hour, for_an_hour, _first_count(usage, *_OUTPUT))


def _reasoning(usage: dict[str, Any], counted: Tokens, model: str | None) -> tuple[int, bool | None]:
    thoughts = _first_count(usage, *_THOUGHTS)
    reasoning = (
        thoughts
        or _first_count(_first_object(usage, *_OUTPUT_DETAILS), *_REASONING)
        or _first_count(usage, *_REASONING)
    )
    total = _first_count(usage, "total_tokens", "total_token_count")
    surplus = total - counted.total
    if reasoning > counted.output:
        return reasoning, True
    if not total:
        return reasoning, True if thoughts else None
    if reasoning:
        return reasoning, surplus == reasoning or (thoughts > 0 and surplus > 0)
    # Gemini's OpenAI-compatible API, and many a span, show thoughts in the total alone.
    return (surplus, True) if surplus > 0 and counted.total and is_gemini(model) else (0, None)


def reasoning_of(usage: Any, model: str | None = None) -> tuple[int, bool | None]:
    """Count the reasoning tokens, and say whether the output count leaves them out, if that can be told.

    A total settles it. Without one, Gemini's own name for them does, or their being more than the output.
    """
    usage = snake_cased(usage)
    return _reasoning(usage, _as_counted(usage), model)


def usage_tokens(usage: Any, model: str | None = None) -> Tokens | None:
    """Give the tokens in a usage object, or None if it counts none.

    It may be in the shape of OpenAI, Anthropic, Gemini, Bedrock, Ollama, LiteLLM, LangChain or the AI SDK.
    """
    usage = snake_cased(usage)
    tokens = _as_counted(usage)
    reasoning, is_apart = _reasoning(usage, tokens, model)
    if is_apart:
        return replace(tokens, output=tokens.output + reasoning)
    return tokens if tokens.total else None
