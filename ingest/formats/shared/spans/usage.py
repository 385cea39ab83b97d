"""The tokens and cost that a span states, in any of the attribute dialects."""

from typing import Any

from msgspec.structs import replace

from ingest.formats.shared.usage import dollars, usage_tokens
from ingest.formats.shared.values import count, mapping, parsed
from ingest.trace import Tokens

# Under the names of an OpenAI usage object, whose prompt count also includes the cache.
_COUNTS = {
    "prompt_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
    ),
    "completion_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
    ),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.cachedInputTokens",
        "ai.usage.inputTokenDetails.cacheReadTokens",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
}
_TOTALS = ("llm.token_count.total", "llm.usage.total_tokens", "gen_ai.usage.total_tokens")


def _langfuse_tokens(details: dict[str, Any]) -> Tokens | None:
    """Split Langfuse's usage into buckets.

    Names that start with `input` or `output` are disjoint. Dotted names are already inside those.
    """
    if "input" not in details and "output" not in details:
        return usage_tokens(details)
    counts = {name: count(value) for name, value in details.items()}

    def total(*prefixes: str) -> int:
        return sum(number for name, number in counts.items() if name.startswith(prefixes))

    read = total("input_cached", "input_cache_read", "cache_read")
    written = total("input_cache_creation", "input_cache_write", "cache_creation")
    for_an_hour = total("input_cache_creation_1h")
    fresh = total("input") - total("input_cached", "input_cache_")
    read_inside = 0 if read else total("prompt_details.cache_read")
    written_inside = 0 if written else total("prompt_details.cache_write")
    tokens = Tokens(
        max(0, fresh - read_inside - written_inside),
        read + read_inside,
        written - for_an_hour + written_inside,
        for_an_hour,
        total("output"),
    )
    return tokens if tokens.total else None


def tokens_of(attributes: dict[str, Any], model: str | None = None) -> Tokens | None:
    details = mapping(parsed(attributes.get("langfuse.observation.usage_details")))
    tokens = _langfuse_tokens(details) or usage_tokens(
        {bucket: max(count(attributes.get(name)) for name in names) for bucket, names in _COUNTS.items()}
    )
    if tokens and model and "gemini" in model:
        # Gemini bills thinking as output, yet often reports it only as part of the total.
        stated = max(count(details.get("total")), *(count(attributes.get(name)) for name in _TOTALS))
        return replace(tokens, output=tokens.output + max(0, stated - tokens.total))
    return tokens


def cost_of(attributes: dict[str, Any]) -> float | None:
    details = mapping(parsed(attributes.get("langfuse.observation.cost_details")))
    halves = (attributes.get("gen_ai.usage.input_cost"), attributes.get("gen_ai.usage.output_cost"))
    return (
        dollars(details.get("total"))
        or dollars(sum(dollars(share) or 0 for share in details.values()))
        or dollars(attributes.get("llm.cost.total"))
        or dollars(attributes.get("gen_ai.usage.cost"))
        or dollars(sum(dollars(half) or 0 for half in halves))
    )
