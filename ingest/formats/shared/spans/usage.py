"""What a span says that its call used and cost, in any of the attribute dialects."""

from typing import Any

from ingest.formats.shared.spans import langfuse_usage
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.spans.span import Role, Span
from ingest.formats.shared.token_counts import is_gemini, reasoning_of, usage_tokens
from ingest.formats.shared.usage import (
    dollars,
    grounded_searches,
    hosted_searches,
    side_calls,
    tier_of,
    usage_in,
    with_extras,
)
from ingest.formats.shared.values import count, dig, mapping, mappings, parsed
from ingest.trace import ModelCall, Tokens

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
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.details.cache_read_tokens",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.cachedInputTokens",
        "ai.usage.inputTokenDetails.cacheReadTokens",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    # By the conventions it is part of the output, as all the newest instrumentations have it.
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.experimental.reasoning_tokens",
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
        "llm.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
        "ai.usage.outputTokenDetails.reasoningTokens",
        "ai.usage.reasoningTokens",
    ),
    "total_tokens": (
        "gen_ai.usage.total_tokens",
        "llm.usage.total_tokens",
        "llm.token_count.total",
        "ai.usage.totalTokens",
    ),
}
# Gemini's thoughts, passed on beside its output: by ADK before 2.3, and by hand.
_THOUGHTS = (
    "gen_ai.usage.experimental.reasoning_tokens",
    "gen_ai.usage.thoughts_tokens",
    "gen_ai.usage.thoughts_token_count",
)
_SERVED_TIERS = ("openai.response.service_tier", "gen_ai.openai.response.service_tier")
_ASKED_TIERS = ("openai.request.service_tier", "gen_ai.openai.request.service_tier")
_SETTINGS = ("llm.invocation_parameters", "langfuse.observation.model.parameters")
# Where instrumentations keep the provider's whole response.
_RESPONSES = ("output.value", "gcp.vertex.agent.llm_response", "langfuse.observation.output")
_LANGFUSE = "langfuse.observation.usage_details"


def _stated_usage(attributes: dict[str, Any], model: str | None) -> dict[str, Any]:
    """Give the span's own counts as a usage object."""
    if _LANGFUSE in attributes:
        usage = langfuse_usage.as_usage(mapping(parsed(attributes[_LANGFUSE])), is_gemini(model))
        if usage_tokens(usage):
            return usage
    usage = {
        field: max((count(attributes[name]) for name in names if name in attributes), default=0)
        for field, names in _COUNTS.items()
    }
    if is_gemini(model):
        # The AI SDK took them into the output in version 6, along with its new names for details.
        is_old_sdk = "ai.usage.outputTokenDetails.reasoningTokens" not in attributes
        names = (*_THOUGHTS, "ai.usage.reasoningTokens") if is_old_sdk else _THOUGHTS
        usage["thoughts_token_count"] = max(count(attributes.get(name)) for name in names)
    return usage


def _response(attributes: dict[str, Any]) -> dict[str, Any]:
    """Give what the span holds of the provider's response. The AI SDK files that under the provider."""
    filed = mapping(parsed(attributes.get("ai.response.providerMetadata"))).values()
    found = (*filed, *(parsed(attributes.get(name)) for name in _RESPONSES))
    return next((each for each in found if usage_in(each) or dig(each, "serviceTier")), {})


def _tier(attributes: dict[str, Any], usage: Any, response: dict[str, Any]) -> str | None:
    """Read the tier from the span's own attributes. What was asked for counts only if no answer is known."""
    served = [attributes.get(name) for name in _SERVED_TIERS]
    if any(served) or any(map(response.get, ("service_tier", "serviceTier"))) or dig(usage, "service_tier"):
        return tier_of(*served)
    settings = [parsed(attributes.get(name)) for name in _SETTINGS]
    return tier_of(
        *(dig(each, name) for each in settings for name in ("speed", "service_tier")),
        *map(attributes.get, _ASKED_TIERS),
        langfuse_usage.tier_in(mapping(parsed(attributes.get(_LANGFUSE)))),
    )


def _searches(attributes: dict[str, Any], model: str | None) -> int:
    messages = mappings(parsed(attributes.get("gen_ai.output.messages")))
    return max(
        count(attributes.get("gen_ai.usage.details.web_search_requests")),
        count(attributes.get("gen_ai.usage.server_tool_use.web_search_requests")),
        grounded_searches(count(attributes.get("adk.experimental.grounding.query_count")), model),
        hosted_searches([part for message in messages for part in mappings(message.get("parts"))]),
    )


def tokens_of(attributes: dict[str, Any], model: str | None = None) -> Tokens | None:
    return usage_tokens(_stated_usage(attributes, model), model)


def read_usage(span: Span, attributes: dict[str, Any]) -> None:
    """Fill in what a span used and cost, once its role, model and provider are known."""
    usage = _stated_usage(attributes, span.model)
    span.usage, span.cost = usage_tokens(usage, span.model), _cost(attributes)
    if span.role is Role.MODEL:
        response = _response(attributes)
        original = usage_in(response)
        # The provider's own counts say more, unless they are those of a stream's first event.
        if (tokens := usage_tokens(original, span.model)) and tokens.total >= (span.usage or tokens).total:
            usage, span.usage = original, tokens
        call = ModelCall(span.id, span.model, span.start or None, provider=span.provider)
        with_extras(call, original or usage, response)
        span.tier = call.tier = call.tier or _tier(attributes, original, response)
        span.searches = max(call.searches, _searches(attributes, span.model))
        span.side_calls = side_calls(call, original)
    span.reasoning, span.reasoning_apart = reasoning_of(usage, span.model)


def _cost(attributes: dict[str, Any]) -> float | None:
    details = mapping(parsed(attributes.get("langfuse.observation.cost_details")))
    halves = (
        first(attributes, "gen_ai.usage.input_cost", "llm.cost.prompt"),
        first(attributes, "gen_ai.usage.output_cost", "llm.cost.completion"),
    )
    return (
        dollars(details.get("total"))
        or dollars(sum(dollars(share) or 0 for share in details.values()))
        or dollars(attributes.get("llm.cost.total"))
        or dollars(attributes.get("gen_ai.usage.cost"))
        or dollars(attributes.get("operation.cost"))
        or dollars(sum(dollars(half) or 0 for half in halves))
    )
