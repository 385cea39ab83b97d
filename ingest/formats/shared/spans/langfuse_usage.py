"""Langfuse's usage details, whose names depend on the integration that sent them."""

import re
from typing import Any

from ingest.formats.shared.values import count

# LangChain files a call's tokens under its service tier: `input_flex`, `input_flex_cache_read`.
_TIERED = re.compile(r"(?:input|output)_(priority|flex)")
_READ = ("input_cached", "input_cache_read", "input_flex_cache_read", "cache_read", "cached_modality")
_WRITTEN = ("input_cache_creation", "input_cache_write", "cache_creation")
_FOR_AN_HOUR = ("input_cache_creation_1h", "input_ephemeral_1h", "cache_creation_ephemeral_1h")
# Passed on from elsewhere as they were, and so still part of `input`.
_READ_INSIDE = ("prompt_details.cache_read", "input_priority_cache_read", "cached_content_token_count")
# Passed on from spans that have no total, for which Langfuse adds up all that they count.
_REASONING_PASSED_ON = ("reasoning.output_tokens", "details.reasoning_tokens", "details.thoughts_tokens")
# Written by hand or by Gemini's integrations, as a bucket of its own if the model is Gemini.
_THOUGHTS = (
    *("thoughts_token_count", "thoughts_tokens", "experimental.reasoning_tokens"),
    *("reasoning_tokens", "reasoning"),
)


def tier_in(details: dict[str, Any]) -> str | None:
    return next((match[1] for name in details if (match := _TIERED.match(name))), None)


def _stated_total(counts: dict[str, int], is_gemini: bool) -> int:
    """Give the total, unless it may only be Langfuse's own sum of counts that overlap."""
    total = counts.get("total", 0)
    overlapping = (*_REASONING_PASSED_ON, *(() if is_gemini else _THOUGHTS))
    is_own_sum = total == sum(counts.values()) - total and any(map(counts.get, overlapping))
    return 0 if is_own_sum else total


def as_usage(details: dict[str, Any], is_gemini: bool) -> dict[str, Any]:
    """Put the details under the names of a provider's usage object, if they are not so already.

    Names that start with `input` or `output` are disjoint, but for those of the priority tier.
    """
    if "input" not in details and "output" not in details:
        return details
    counts = {name: count(value) for name, value in details.items()}

    def total(*prefixes: str) -> int:
        return sum(number for name, number in counts.items() if name.startswith(prefixes))

    read, by_life = total(*_READ), total("input_ephemeral_")
    # Anthropic's sum may stand beside its parts.
    summed = total("cache_creation_input_tokens")
    written = max(total(*_WRITTEN) - summed, summed, by_life)
    fresh = total("input") - total("input_cache", "input_flex_cache", "input_priority") - by_life
    read_inside = 0 if read else max(map(total, _READ_INSIDE))
    written_inside = 0 if written else total("prompt_details.cache_write")
    sent = max(0, fresh - read_inside - written_inside)
    output, stated = total("output") - total("output_priority"), _stated_total(counts, is_gemini)
    # Some versions of Langfuse listed reasoning without taking it out of `output`.
    if stated == sent + read + written + output - total("output_reasoning"):
        output -= total("output_reasoning")
    thoughts = 0 if total("output_reasoning") else max(counts.get(name, 0) for name in _THOUGHTS)
    return {
        "input_tokens": sent,
        "cache_read_input_tokens": read + read_inside,
        "cache_creation_input_tokens": written + written_inside,
        "cache_creation": {"ephemeral_1h_input_tokens": max(map(total, _FOR_AN_HOUR))},
        "output_tokens": output,
        "reasoning_tokens": max(
            thoughts, *map(total, ("completion_details.reasoning", *_REASONING_PASSED_ON))
        ),
        "thoughts_token_count": thoughts if is_gemini else 0,
        "total_tokens": stated,
        "server_tool_use": {"web_search_requests": total("web_search", "server_tool_use.web_search")},
    }
