"""The tools `search_runs` and `get_run`."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from insights.mcp.api import Api, Missing, Unanswered
from insights.mcp.arguments import Arguments
from insights.mcp.paging import listing, page_of
from insights.mcp.projects import filters, require_runs
from insights.mcp.quoting import block, quote
from insights.text.amounts import assumed, money
from insights.text.phrases import plural

if TYPE_CHECKING:
    from insights.api.runs import FullRun, ListedRun, RunRecord, StepRecord

# More would seldom fit in an answer.
_RUNS, _STEPS = 15, 30
# What a run's heading names, so that it always leaves room for a step.
_FINDINGS, _SUBAGENTS = 3, 5
# Tokens of a short text, and of one that says what went on.
_BRIEF, _TELLING = 50, 150


def search_runs(api: Api, given: Arguments) -> str:
    found = api.get("runs/", q=given.query, sort=given.sort, **filters(api, given), **given.rows(_RUNS))
    head = []
    if not found["results"]:
        require_runs(api)
        hint = " A run must have every word, so try fewer." if given.query and not given.offset else ""
        head.append(f"No {'further ' if given.offset else ''}run that you may open matches.{hint}")
    if unindexed := found.get("unindexed"):
        head.append(f"Not searched, as they are still to be indexed: {plural(unindexed, 'run')}.")
    return listing(head, list(map(_found, found["results"])), given.offset, bool(found["next"]))


def get_run(api: Api, given: Arguments) -> str:
    """List a run's steps in short. With `step`, begin with all of that one."""
    if not re.fullmatch("[0-9]{1,18}", given.id):
        raise Unanswered("A run's id is a number. search_runs finds it, also by the agent's own session id.")
    if given.step is None and given.page > 1:
        raise Unanswered("page goes with step. For later steps, give offset.")
    if given.step is not None and given.offset:
        raise Unanswered("Give step or offset, and not both.")
    first = given.step or given.offset
    try:
        run: FullRun = api.get(f"runs/{given.id}/")
    except Missing:
        require_runs(api)
        raise Unanswered(f"There is no run {given.id} that you may open.") from None
    found = api.get(f"runs/{given.id}/steps/", offset=first, limit=min(given.limit, _STEPS))
    steps: list[StepRecord] = found["results"]
    if not steps and (first or given.step is not None):
        raise Unanswered(f"Run {run['id']} has {plural(run['step_count'], 'step')}, numbered from 0.")
    if given.step is None:
        head = [f"Run {run['id']}, continued."] if first else list(_heading(run))
    else:
        head, is_last = page_of([_summary(run), *_whole(steps.pop(0))], given.page)
        if not is_last:
            return "\n".join([*head, f"The steps after it: get_run id={run['id']} offset={first + 1}"])
        first += 1
    return listing(head, list(map(_short, steps)), first, bool(found["next"]), f"get_run id={run['id']} ")


def _summary(run: "RunRecord") -> str:
    facts = [
        f"Run {run['id']}",
        str(run["started_at"] or "undated").partition("T")[0],
        f"project {quote(run['project'], _BRIEF)}",
        f"branch {quote(run['branch'])}" if run["branch"] else "",
        money(run["cost_usd"]) + assumed(bool(run.get("assumed_calls"))),
        plural(run["step_count"], "step"),
    ]
    return f"{', '.join(filter(None, facts))}: {quote(run['title'])}"


def _found(run: "ListedRun") -> str:
    if not (hit := run.get("hit")):
        return _summary(run)
    place = "" if hit["step"] is None else f"step {hit['step']}, "
    # Shortening keeps the start, which must be near the match.
    start = max(hit["marks"][0][0] - _BRIEF, 0) if hit["marks"] else 0
    text = f"…{hit['text'][start:]}" if start else hit["text"]
    return f"{_summary(run)}\n  {place}{quote(hit['label'], _BRIEF)}: {quote(text, _TELLING)}"


def _heading(run: "FullRun") -> Iterator[str]:
    yield _summary(run)
    model = f", model {quote(run['model'], _BRIEF)}" if run["model"] else ""
    yield (
        f"Agent {quote(run['agent'], _BRIEF)}{model}. {plural(run['tool_calls'], 'tool call')}, "
        f"{run['failed_calls']:,} failed. Waste: {money(run['waste_usd'])}."
    )
    if run["parent"]:
        yield f"It is a subagent of run {run['parent']}."
    if children := list(map(str, run["children"])):
        others = f" and {len(children) - _SUBAGENTS:,} more" if children[_SUBAGENTS:] else ""
        yield f"Its subagents' runs: {', '.join(children[:_SUBAGENTS])}{others}."
    findings = sorted(run["findings"], key=lambda each: -each["waste_tokens"])
    for each in findings[:_FINDINGS]:
        place = f" at step {each['steps'][0]}" if each["steps"] else ""
        yield f"Insight {each['insight']}, {each['kind']}{place}: {quote(each['detail'])}"
    if smaller := len(findings[_FINDINGS:]):
        yield f"And {plural(smaller, 'smaller finding')}."
    yield "The text of older steps has expired." if run["expired"] else "Steps, in short:"


def _label(step: "StepRecord") -> str:
    if step["kind"] != "tool":
        return f"{step['number']} {step['kind']}"
    outcome = {"error": " failed", "declined": " was declined"}.get(step["outcome"], "")
    return f"{step['number']} {quote(step['tool'], _BRIEF)}{outcome}"


def _short(step: "StepRecord") -> str:
    if step["kind"] != "tool":
        most = _TELLING if step["kind"] in ("prompt", "reply") else _BRIEF
        return f"{_label(step)}: {quote(step['text'], most)}" if step["text"] else _label(step)
    most = _TELLING if step["outcome"] == "error" else _BRIEF
    result = f" gave {quote(step['result'], most)}" if step["result"] else ""
    return f"{_label(step)}: {quote(step['target'] or _as_text(step['arguments']))}{result}"


def _whole(step: "StepRecord") -> Iterator[str]:
    exit_code = f", exit code {step['exit_code']}" if step["exit_code"] else ""
    cost = f". It went on to cost {money(usd)}" if (usd := step.get("cost_usd")) else ""
    yield f"Step {_label(step)}{exit_code}{cost}."
    if step["text"] is None:
        yield "Its text has expired."
    yield from block(step["text"] or "")
    for name, text in (("Arguments", _as_text(step["arguments"])), ("Result", step["result"])):
        if text:
            yield f"{name}:"
            yield from block(text)


def _as_text(arguments: object) -> str:
    """Write a call's arguments with their texts as they are, since JSON would escape commands and code."""
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {_written(value)}" for name, value in arguments.items())
    return "" if arguments is None else _written(arguments)


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
