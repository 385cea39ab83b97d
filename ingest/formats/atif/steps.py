"""The steps of an ATIF document, with the habits of the programs that write it."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from ingest.formats.shared.additions import HISTORY
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.images import with_marks
from ingest.formats.shared.messages import content_text, identifier
from ingest.formats.shared.textual import written_calls
from ingest.formats.shared.usage import dollars, split_call, usage_tokens
from ingest.formats.shared.values import (
    as_text,
    count,
    dig,
    exit_code,
    mapping,
    mappings,
    moment,
    parsed,
    string,
)
from ingest.trace import Author, Kind, Outcome, Step
from ingest.trace.sizes import tokens_in

# The source id of the run that a `subagent_trajectory_ref` names, or the reference's own name for a run
# that is not at hand.
Resolver = Callable[[dict[str, Any]], str | None]

_FAILED = "[error] tool reported failure"
_EXIT_CODE = re.compile(r"\AExit code (\d{1,3})\b|\[The command completed with exit code (\d{1,3})\.\]")
_SCREEN_HEADERS = ("New Terminal Output:", "Current Terminal Screen:")
_NOT_PARSED = "Previous response had parsing errors"
_NOTICES = (
    *("<task-notification>", "<system-reminder>", "[Request interrupted", "<local-command-"),
    "This session is being continued from",
)
# Harbor passes on these agents' counts, whose prompt leaves out cache writes and whose output reasoning.
_COUNT_APART = ("opencode", "mimo")
_MOST_CALLS = 100  # in one step; a larger count is not believed, since each takes memory


def _results_of(step: dict[str, Any]) -> list[dict[str, Any]]:
    return mappings(dig(step, "observation", "results"))


def references(step: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for result in _results_of(step) for each in mappings(result.get("subagent_trajectory_ref"))]


def _output(result: dict[str, Any], step: dict[str, Any]) -> str:
    """Give a tool's result without what the converter added to what the model saw."""
    raw = dig(step, "extra", "tool_result_metadata", "raw_tool_result", "content")
    text = (
        raw if isinstance(raw, str) and len(_results_of(step)) == 1 else content_text(result.get("content"))
    )
    for added in ("\n[metadata] {", f"\n{_FAILED}"):
        if added in text:
            text = text.rpartition(added)[0].rstrip()
    header = next((header for header in _SCREEN_HEADERS if text.startswith(header)), None)
    return with_marks(text.removeprefix(header).strip() if header else text)


def _answer(talk: Conversation, tool: Step, result: dict[str, Any], step: dict[str, Any]) -> None:
    flags = (
        dig(result, "extra", "is_error"),
        dig(result, "extra", "error"),
        dig(step, "extra", "tool_result_is_error"),
        dig(step, "extra", "tool_result_metadata", "raw_tool_result", "is_error"),
    )
    if any(flags) or _FAILED in content_text(result.get("content")):
        outcome = Outcome.ERROR
    else:
        outcome = Outcome.OK if False in flags or dig(step, "extra", "tool_use_name") else Outcome.UNKNOWN
    text = _output(result, step)
    said = _EXIT_CODE.search(text) if outcome is not Outcome.OK else None
    code = exit_code(said[1] or said[2] if said else dig(parsed(text), "exit_code"))
    both = text if tool.result is None else f"{tool.result}\n{text}"
    talk.answer(tool, both, outcome, code)
    # A result has no time of its own.
    tool.seconds = None


def _calls(step: dict[str, Any], text: str) -> list[tuple[str | None, Any, str | None]]:
    """Each call's tool, arguments and id. Calls written in the text ran only if output came."""
    if calls := mappings(step.get("tool_calls")):
        return [
            (
                string(call.get("function_name")),
                parsed(call.get("arguments")),
                identifier(call.get("tool_call_id")),
            )
            for call in calls
        ]
    results = _results_of(step)
    if not results or content_text(results[0].get("content")).startswith(_NOT_PARSED):
        return []
    typed = mappings(dig(parsed(text[text.find("{") : text.rfind("}") + 1]), "commands"))
    return [("bash_command", keys, None) for keys in typed if "keystrokes" in keys] or [
        (call.tool, call.arguments, None) for call in written_calls(text)
    ]


def _add_tools(talk: Conversation, step: dict[str, Any], text: str, resolve: Resolver) -> None:
    tools = [(talk.tool(name, arguments), call_id) for name, arguments, call_id in _calls(step, text)]
    by_id = {call_id: tool for tool, call_id in tools if call_id}
    results = _results_of(step)
    is_one_each = len(results) == len(tools)
    for position, result in enumerate(results):
        if not tools:
            talk.prompt(_output(result, step), Author.HARNESS)
            continue
        # One screen for several commands shows how things stand after the last.
        tool = tools[position if is_one_each else -1][0]
        if len(by_id) == len(tools):
            tool = by_id.get(identifier(result.get("source_call_id")) or "", tool)
        _answer(talk, tool, result, step)
        tool.child = next(filter(None, map(resolve, mappings(result.get("subagent_trajectory_ref")))), None)


def _usage(metrics: dict[str, Any], agent: str) -> dict[str, Any]:
    """Give a step's metrics as a usage object. `extra` holds the rest of the provider's own."""
    usage = {**mapping(metrics.get("extra")), **metrics}
    if agent in _COUNT_APART:
        for whole, part in (
            ("prompt_tokens", "cache_write_tokens"),
            ("completion_tokens", "reasoning_tokens"),
        ):
            usage[whole] = count(usage.get(whole)) + count(usage.get(part))
    return usage


def _add_agent_step(talk: Conversation, step: dict[str, Any], resolve: Resolver) -> None:
    text, metrics = content_text(step.get("message")), mapping(step.get("metrics"))
    usage = _usage(metrics, talk.run.agent)
    tokens = usage_tokens(usage)
    cost, thought = dollars(metrics.get("cost_usd")), string(step.get("reasoning_content")) or ""
    calls = mappings(step.get("tool_calls"))
    if not (text or calls or thought or tokens or cost or step.get("llm_call_count")):
        return
    # Claude Code's converter writes a further step for each call of one response.
    is_split = len(calls) == 1 and text.startswith(f"Executed {calls[0].get('function_name')} ")
    is_free = step.get("llm_call_count") == 0 or (is_split and bool(talk.run.calls))
    if tokens or cost or not is_free:
        talk.billed_call(string(step.get("model_name")), usage, cost, usage)
        if 1 < (times := count(step.get("llm_call_count"))) <= _MOST_CALLS:
            talk.run.calls[-1:] = split_call(talk.run.calls[-1], times)
        talk.say(thought, Kind.THOUGHT)
    if not is_split and text != "[tool call]":
        talk.say(text)
    _add_tools(talk, step, text, resolve)


def _is_compaction(step: dict[str, Any]) -> bool:
    said = content_text(step.get("message")).startswith("Performed context summarization")
    return said or bool(dig(step, "extra", "context_management"))


def add_copied(talk: Conversation, steps: list[dict[str, Any]]) -> None:
    """Note the steps that a document opens with as a copy of another's, and that are not its run's."""
    opening = takewhile(lambda each: each.get("is_copied_context") or each.get("source") == "system", steps)
    for step in (each for each in opening if each.get("is_copied_context")):
        text = content_text(step.get("message"))
        if step.get("source") == "system":
            talk.instruct(text)
        else:
            calls = map(as_text, mappings(step.get("tool_calls")))
            texts = (text, *calls, *(_output(result, step) for result in _results_of(step)))
            talk.unsent.add_tokens(HISTORY, sum(map(tokens_in, texts)))


def add_steps(talk: Conversation, steps: list[dict[str, Any]], resolve: Resolver) -> None:
    is_handoff, previous, task = False, None, None
    for step in steps:
        talk.at = moment(step.get("timestamp"))
        text = content_text(step.get("message"))
        if step.get("source") == "agent":
            _add_agent_step(talk, step, resolve)
            is_handoff = False
        elif step.get("source") == "user":
            asker = (
                Author.AGENT if talk.run.parent_id or dig(step, "extra", "is_sidechain") else Author.PERSON
            )
            is_forced = is_handoff or text.startswith(_NOTICES) or talk.is_forced(text)
            author = Author.HARNESS if is_forced else asker
            # One producer writes the opening of the request again between turns.
            if not (previous == "system" and text == task):
                talk.prompt(with_marks(text if talk.run.calls else talk.task_in(text)), author)
            task = task or text
        elif step.get("source") != "system":
            talk.notes["unknown steps"] += 1
        elif _is_compaction(step):
            talk.compaction(text)
            is_handoff = bool(references(step))
        else:
            talk.instruct(text)
        previous = step.get("source")
