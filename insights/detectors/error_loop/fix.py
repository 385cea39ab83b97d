"""Write a rule with the call that worked, or failing that one which stops the retries."""

import re

from ingest.lazy import lazy
from insights.detectors.error_loop.finding import Facts
from insights.detectors.error_loop.wording import lacks_own_program
from insights.detectors.fix import Evidence, Fix, Form, no_fix, rule
from insights.detectors.shared.ways_out import added_risks, in_full, reason, tools_first
from insights.text.phrases import code
from insights.timeline.failures import Fault
from insights.timeline.loops import GARBLED

_OPTION = lazy(r"(?<!\S)--?[A-Za-z][\w-]*")
_TOOL_CALL = lazy(r'[\w.:-]+ \{"')  # a named tool with its arguments
# The sandbox, the network or the harness failed, which no rule for the agent mends.
_NOT_THE_AGENTS = lazy(r"No such container|is not running|^Tool '.*' error:|EXACTLY ONE action")
_EDITING = {
    r"not been read|modified since": "Read a file before you edit it, and again if anything has changed it.",
    r"not found in|to replace not found|did not appear|could not find|find expected lines": (
        "When an edit does not apply, read those lines again and copy them exactly before the next try."
    ),
    r"^sed: |unexpected (token|EOF)|EOL while|unterminated": (
        "Do not pass code to `sed` or `python -c` to edit a file, since the quoting breaks. "
        "Use an editing tool, or a quoted here-document."
    ),
    r"introduced new syntax error": (
        "When an edit is refused for a syntax error, look at its line range and indentation; "
        "the same edit will be refused again."
    ),
}
_NO_WAY_OUT = "No run got past this, so the rule only stops the retries. Removing the cause is better."
_ONLY_STOPS = "The rule only stops the retries. Removing the cause is better."


def make(evidence: Evidence[Facts]) -> Fix:
    loops = [finding for run in evidence.runs for finding in run]
    facts = evidence.impersonal(max(loops, key=lambda f: (bool(f.facts.worked), len(f.steps))).facts)
    if facts.thing == GARBLED or lacks_own_program(facts):
        return Fix(Form.HABIT, evidence.suggestion)
    if facts.tools:
        text = f"If two different tools fail with {code(facts.error)}, do not try others: stop and report it."
        return rule("Stop agents from trying tool after tool against one error.", text, _ONLY_STOPS)
    if _NOT_THE_AGENTS.search(facts.error):
        return no_fix(
            f"{code(facts.error)} comes from the sandbox or the harness, which no rule mends. "
            "Mend it there, and have the harness end a run that keeps getting this error."
        )
    if facts.thing.partition(" ")[0] == "edit":
        advice = [text for error, text in _EDITING.items() if re.search(error, facts.error, re.IGNORECASE)]
        if advice:
            return rule(f"Tell agents how to avoid edits that fail with {code(facts.error)}.", advice[0])
    if way := _what_worked(facts):
        summary = "Tell agents what worked in the end, so that they try it first."
        title = f"Tell agents what to do when {code(facts.thing, 60)} fails"
        return rule(summary, way, *added_risks(facts.call, facts.worked, facts.first), title=title)
    thing = code(facts.thing)
    if facts.lost_task:
        text = (
            f"If {thing} does not find a task, do not send that id again. Take the id from the list as it "
            "stands, create the task anew, or go on without it."
        )
        return rule("Stop agents from updating tasks that are not on their list.", text)
    match facts.fault:
        case Fault.COMMAND | Fault.MODULE:
            stop = "Do not try it in other ways; if you need it, say so."
        case Fault.PATH:
            stop = "List the folder to find the right path instead of guessing."
        case Fault.FLAG | Fault.TASK:
            stop = "Read its help instead of guessing."
        case _:
            failure = f"fails with {code(facts.error)}" if facts.error else "fails"
            then = "change the code first" if facts.red else "deal with that cause, or stop and report it"
            text = f"If {thing} {failure}, do not simply try again: {then}."
            return rule(f"Stop agents from trying {thing} over and over.", text, _NO_WAY_OUT)
    cause = reason(facts.fault, facts.name, facts.thing, facts.error)
    text = f"{cause[0].upper()}{cause[1:]}. {stop}"
    return rule(f"Stop agents from trying {thing} over and over.", text, _NO_WAY_OUT)


def _what_worked(facts: Facts) -> str:
    thing, why = code(facts.thing), reason(facts.fault, facts.name, facts.thing, facts.error)
    if facts.worked and facts.first and all(map(_TOOL_CALL.match, facts.first)):
        return tools_first(facts.first, facts.thing, facts.error)
    if facts.worked and (first := in_full(facts.first)):
        return f"Run {first} before {thing}: otherwise {why}."
    if facts.worked == facts.call:
        return ""
    if worked := in_full((facts.worked,)):
        return f"Call {thing} as in {worked}: otherwise {why}."
    added = [option for option in _OPTION.findall(facts.worked) if option not in _OPTION.findall(facts.call)]
    return f"Call {thing} with {code(added[0])}: otherwise {why}." if len(added) == 1 else ""
