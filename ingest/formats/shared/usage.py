"""Usage as model providers report it, and a run's totals shared among its calls."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from msgspec.structs import astuple, replace

from ingest.formats.shared.token_counts import snake_cased
from ingest.formats.shared.token_counts import usage_tokens as usage_tokens
from ingest.formats.shared.values import as_text, count, dig, mapping, mappings, number, string
from ingest.trace import ModelCall, Run, Tokens

# The system prompt and the tools' descriptions, which every call sends and no step holds.
_PREAMBLE_CHARACTERS = 4000
# What a token of each bucket typically costs, beside an uncached input token. Used only to share a total.
_RELATIVE_PRICES = (1, 0.1, 1.25, 2, 5)
_TIERS = ("fast", "priority", "flex", "batch")


def tier_of(*names: Any) -> str | None:
    """Give the first of these speeds or service tiers that is priced apart from the standard one."""
    for name in names:
        if isinstance(name, str) and name.lower() in _TIERS:
            return name.lower()
    return None


def usage_in(response: Any) -> dict[str, Any]:
    """Give the usage object of a provider's response. Ollama's counts lie in the response itself."""
    if dig(response, "eval_count") is not None:
        return {name: response.get(name) for name in ("prompt_eval_count", "eval_count")}
    return mapping(
        dig(response, "usage") or dig(response, "usageMetadata") or dig(response, "usage_metadata")
    )


def provider_in(record: Any) -> str | None:
    """Give the provider that a response, or a record of one, names. LiteLLM keeps it out of sight."""
    named = dig(record, "provider") or dig(record, "_hidden_params", "custom_llm_provider")
    return (string(named) or "").lower() or None


def hosted_searches(parts: Any) -> int:
    """Count the searches among a response's items or parts. Opening a page that was found is free."""
    return sum(
        (part.get("type") == "web_search_call" and dig(part, "action", "type") in (None, "search"))
        or (part.get("type") == "server_tool_call" and part.get("name") == "web_search")
        for part in mappings(parts)
        if part.get("status") != "failed"
    )


def grounded_searches(queries: int, model: str | None) -> int:
    """Count the searches that Google bills. Before Gemini 3, all those for one prompt were one."""
    return min(queries, 1) if re.search(r"gemini-[12]\b", model or "") else queries


def _queries(response: Any) -> int:
    """Count the different queries that Gemini sent to Google Search."""
    holder = snake_cased(next(iter(mappings(dig(response, "candidates"))), response))
    queries = snake_cased(holder.get("grounding_metadata")).get("web_search_queries")
    return len(set(filter(None, map(string, queries)))) if isinstance(queries, list) else 0


def _searches(counts: Any) -> int:
    return count(snake_cased(counts).get("web_search_requests")) if counts else 0


def with_extras(call: ModelCall, usage: Any, response: Any = None) -> ModelCall:
    """Add what a provider's usage object, or the response around it, bills beyond the plain rate."""
    usage = snake_cased(usage)
    served = response and (dig(response, "service_tier") or dig(response, "serviceTier"))
    # Vertex AI writes ON_DEMAND_FLEX, and Bedrock {"type": "flex"}.
    traffic = (string(usage.get("traffic_type")) or "").removeprefix("ON_DEMAND_")
    call.tier = tier_of(usage.get("speed"), usage.get("service_tier"), traffic, served, dig(served, "type"))
    # Anthropic and OpenRouter; LiteLLM.
    call.searches = max(
        _searches(usage.get("server_tool_use")), _searches(usage.get("prompt_tokens_details"))
    )
    if response and not call.searches:
        billed = dig(response, "tool_usage", "web_search", "num_requests")  # OpenAI
        listed = hosted_searches(dig(response, "output")) if billed is None else count(billed)
        call.searches = listed or grounded_searches(_queries(response), call.model)
    return call


def side_calls(call: ModelCall, usage: Any) -> list[ModelCall]:
    """Give the calls that Anthropic bills with this one, and lists only under its usage's `iterations`.

    They are compactions, an advisor's answers, and what a model wrote before it declined and another took
    over. An attempt that was declined before any output is mostly free, and is left out.
    """
    if not (iterations := mappings(dig(usage, "iterations"))):
        return []
    fallback = next(
        (each.get("model") for each in iterations if each.get("type") == "fallback_message"), None
    )
    calls = []
    for index, each in enumerate(iterations):
        model, tokens = string(each.get("model")), usage_tokens(each)
        declined = fallback and model not in (None, fallback) and tokens and tokens.output
        if tokens and (declined or each.get("type") in ("compaction", "advisor_message")):
            side = ModelCall(f"{call.key}:{index}", model or call.model, call.at, tokens, call.provider)
            # Only the model that was asked runs in fast mode.
            side.tier = None if call.tier == "fast" and side.model != call.model else call.tier
            side.aside = True
            calls.append(side)
    # A gateway that renames the counts may have added these to them already.
    listed = sum(count(each.get("output_tokens")) for each in iterations)
    return [] if listed and count(dig(usage, "completion_tokens")) == listed else calls


def sharing_cost(calls: list[ModelCall]) -> list[ModelCall]:
    """Share the last call's recorded cost, which is for the whole request, with its side calls."""
    if len(calls) > 1:
        cost, calls[-1].recorded_cost = calls[-1].recorded_cost, None
        spread_cost(Run("", "", calls=calls), cost)
    return calls


def dollars(value: Any) -> float | None:
    """A recorded cost. Harnesses write 0 for a model that they have no price for."""
    cost = number(value)
    return cost if cost and 0 < cost < 1e9 else None


def _likely_sizes(run: Run) -> dict[str, tuple[int, int]]:
    """Estimate, for each call, the characters that it was sent and the characters that it wrote."""
    context = _PREAMBLE_CHARACTERS
    sent: dict[str, int] = {}
    wrote: Counter[str] = Counter()
    for step in run.steps:
        size = len(step.text) + (len(as_text(step.arguments)) if step.tool else 0)
        if step.call:
            sent.setdefault(step.call, context)
            wrote[step.call] += size
        context += size + len(step.result or "")
    sizes, previous = {}, _PREAMBLE_CHARACTERS
    for call in run.calls:
        previous = sent.get(call.key, previous)
        sizes[call.key] = (previous, wrote[call.key] + 1)
    return sizes


def shares(total: int, weights: Sequence[int]) -> list[int]:
    """Divide a total into whole numbers, in proportion to the weights."""
    whole = sum(weights)
    return [
        high - low for low, high in pairwise(total * up_to // whole for up_to in accumulate([0, *weights]))
    ]


def split_call(call: ModelCall, times: int) -> list[ModelCall]:
    """Divide a call that sums up several into equal ones. The last keeps its key, and so its steps."""
    columns = [shares(bucket, [1] * times) for bucket in astuple(call.tokens or Tokens())]
    cost = call.recorded_cost and call.recorded_cost / times
    *others, last = (
        replace(call, tokens=call.tokens and Tokens(*buckets), recorded_cost=cost, estimated=True)
        for buckets in zip(*columns, strict=True)
    )
    beside = (replace(each, searches=0, aside=True, added=(), changed=()) for each in others)
    return [*(replace(each, key=f"{call.key}/{n}") for n, each in enumerate(beside)), last]


def spread_tokens(run: Run, total: Tokens | None) -> None:
    """Share what is left of the run's tokens among the calls that have none of their own."""
    blank = [call for call in run.calls if call.tokens is None]
    if total is None or not blank:
        return
    known = [astuple(call.tokens) for call in run.calls if call.tokens]
    *inputs, output = (max(0, whole - sum(used)) for whole, *used in zip(astuple(total), *known, strict=True))
    if not (any(inputs) or output):
        return
    sizes = _likely_sizes(run)
    sent, wrote = zip(*(sizes[call.key] for call in blank), strict=True)
    columns = [*(shares(bucket, sent) for bucket in inputs), shares(output, wrote)]
    for call, *buckets in zip(blank, *columns, strict=True):
        call.tokens, call.estimated = Tokens(*buckets), True


def spread_extras(run: Run, usage: Any, response: Any = None) -> None:
    """Give the calls the tier of the whole run, and the last the searches that no call has."""
    if not run.calls:
        return
    whole = with_extras(ModelCall("", run.calls[-1].model), usage, response)
    run.calls[-1].searches += max(0, whole.searches - sum(call.searches for call in run.calls))
    for call in run.calls:
        call.tier = call.tier or (whole.tier if call.estimated else None)


def spread_cost(run: Run, total: float | None) -> None:
    """Share what is left of the run's cost among the calls that have none of their own."""
    blank = [call for call in run.calls if call.recorded_cost is None]
    left = (total or 0) - sum(call.recorded_cost or 0 for call in run.calls)
    if not blank or left < 1e-9:
        return
    sizes = {} if all(call.tokens for call in blank) else _likely_sizes(run)

    def weight(call: ModelCall) -> float:
        if call.tokens:
            return 1 + sum(n * price for n, price in zip(astuple(call.tokens), _RELATIVE_PRICES, strict=True))
        sent, wrote = sizes[call.key]
        return (sent + wrote * _RELATIVE_PRICES[-1]) / 4

    weights = [weight(call) for call in blank]
    whole = sum(weights)
    for call, share in zip(blank, weights, strict=True):
        call.recorded_cost, call.estimated = left * share / whole, True
