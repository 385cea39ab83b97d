"""Rules for calls that succeed, but are made again for nothing."""

import re

from msgspec.structs import replace

from ingest.actions import Action
from insights.detectors import busy_poll, call_loop, refetch_loop, stall
from insights.fixes.evidence import Evidence
from insights.fixes.fix import Fix, Form, no_fix, rule
from insights.text.phrases import code
from insights.timeline.loops import GARBLED

# A commit, or the number of a CI run or a process: it will not come again.
_ID = re.compile(r"(?<![\w./-])(?:\d{5,}|(?=[a-f]*\d)[0-9a-f]{7,40})(?![\w./-])")


def _general(text: str) -> str:
    return _ID.sub("<id>", text)


def for_call_loop(evidence: Evidence[call_loop.Facts]) -> Fix:
    if evidence.runs[0][0].subject == GARBLED:
        return Fix(Form.HABIT, evidence.insight.suggestion)
    facts = evidence.worst
    first, *others = (code(_general(call), 60) for call in facts.calls)
    if facts.changes:
        text = (
            f"If you are back at {first} with the same result as last time, stop: that approach has failed. "
            "Find out why, or ask."
        )
    elif others:
        text = (
            f"Do not go back and forth between {first} and {others[0]}: their answers stay the same until "
            "you change something."
        )
    elif facts.calls[0].startswith("read "):
        file = code(facts.calls[0].removeprefix("read "))
        text = f"Do not read {file} again unless it has changed. If it is cut short, read a range of lines."
    else:
        text = f"Do not repeat {first} until something has changed. Use the answer that you have, or ask."
    return rule(f"Stop agents from going round {first}, which came {facts.rounds:,} times in one run.", text)


def for_refetch_loop(evidence: Evidence[refetch_loop.Facts]) -> Fix:
    facts = evidence.worst
    summary = f"Have agents fetch this output once. One run fetched it {facts.fetches:,} times."
    # The next search will be for something else.
    is_search = facts.in_shell and facts.action is Action.SEARCH
    source = facts.source.partition(" ")[0] if is_search else _general(facts.source)
    return rule(summary, refetch_loop.advise(replace(facts, source=source)))


def for_busy_poll(evidence: Evidence[busy_poll.Facts]) -> Fix:
    facts = evidence.worst
    summary = f"Have agents wait inside one call. In one run, {facts.idle:,} polls learned nothing."
    return rule(summary, f"Wait, do not poll. {busy_poll.advise(replace(facts, call=_general(facts.call)))}")


def for_stall(evidence: Evidence[stall.Facts]) -> Fix:
    facts = evidence.worst
    if not facts.is_call:
        return Fix(Form.HABIT, evidence.insight.suggestion)
    repeated = code(_general(facts.repeated), 60)
    if not facts.repeated[:1].isalnum():
        return no_fix(f"Check that {repeated} is the call that the model meant to make.")
    return rule(
        f"Stop agents from rewording a fruitless call. One run did so for {facts.steps:,} steps.",
        f"If two variants of {repeated} bring nothing new, do not try a third: look elsewhere, or ask.",
        "The runs do not show what the agent was missing. If you know, write that down instead.",
    )
