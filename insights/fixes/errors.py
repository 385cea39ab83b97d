"""Rules for calls that keep failing: the way out, where a run found one."""

import re

from msgspec.structs import replace

from insights.detectors import error_loop, failing_pattern, recurring_error
from insights.fixes.evidence import Evidence
from insights.fixes.fix import Fix, Form, no_fix, rule
from insights.fixes.scripts.risks import risks
from insights.text.phrases import code, plural
from insights.text.quoting import COMMAND_CHARACTERS, is_repeatable
from insights.timeline.failures import Fault
from insights.timeline.loops import GARBLED

_OPTION = re.compile(r"(?<!\S)--?[A-Za-z][\w-]*")
# The sandbox, the network or the harness failed, which no rule for the agent mends.
_NOT_THE_AGENTS = re.compile(r"No such container|is not running|^Tool '.*' error:|EXACTLY ONE action")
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


def for_recurring_error(evidence: Evidence[recurring_error.Facts]) -> Fix:
    facts = _general(evidence.worst)
    way = _way_out(facts)
    if not way:
        return no_fix(f"What got past {code(facts.error)} was too long, or too particular, to be a rule.")
    summary = f"Tell agents the way out, which they had to look for in {plural(len(evidence.runs), 'run')}."
    if facts.first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        summary = (
            f"Add {code(facts.name)} to the set-up of the agents' environment. Until then, use this rule."
        )
    return rule(summary, way, *_cautions(facts.failed, facts.worked, facts.first))


def _general(facts: recurring_error.Facts) -> recurring_error.Facts:
    """Without a name, such as a branch's, that one run copied from the error into the call."""
    copied = set(facts.worked.split()) - set(facts.failed.split())
    for word in sorted(copied.intersection(facts.error.split())):
        if facts.change.startswith("-") and re.fullmatch(r"\w+[/_-][\w/.-]+", word):
            error, worked = (text.replace(word, "<name>") for text in (facts.error, facts.worked))
            return replace(facts, error=error, worked=worked)
    return facts


def _cautions(failed: str, worked: str, first: tuple[str, ...]) -> list[str]:
    """The risks that the way out adds. That it worked once does not make it wise."""
    before, after = (
        [tuple(call.split()) for call in calls if call] for calls in ([failed], [worked, *first])
    )
    return [risk for risk in risks(after) if risk not in risks(before)]


def _way_out(facts: recurring_error.Facts) -> str:
    shape, why = code(facts.shape), _cause(facts.fault, facts.name, facts.shape, facts.error)
    first = _commands(facts.first)
    if facts.fault is Fault.HOOK:
        return f"Run {first} before {shape}, or the {code(facts.name)} hook rejects it." if first else ""
    if facts.swap and is_repeatable(facts.swap[1]):
        return f"Use {_commands(facts.swap[1:])}, not {code(facts.swap[0])}: {why}."
    if first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        return f"In a new environment, run {first} first: {why}."
    if first:
        return f"Run {first} before {shape}: otherwise {why}."
    if facts.change.startswith("cd "):
        return f"Run {shape} from the folder {code(facts.change[3:])}: elsewhere {why}."
    example = f", as in {worked}" if (worked := _commands((facts.worked,))) else ""
    if facts.change.startswith("without "):
        return f"Call {shape} without {code(facts.change.removeprefix('without '))}{example}: {why}."
    if facts.change.startswith("-") or facts.change.endswith("="):
        return f"Call {shape} with {code(facts.change.rstrip('='))}{example}: otherwise {why}."
    return f"Use {worked}, not {code(facts.failed)}: {why}." if worked else ""


def for_error_loop(evidence: Evidence[error_loop.Facts]) -> Fix:
    loops = [finding for run in evidence.runs for finding in run]
    facts = evidence.impersonal(max(loops, key=lambda f: (bool(f.facts.worked), len(f.steps))).facts)
    if facts.thing == GARBLED:
        return Fix(Form.HABIT, evidence.insight.suggestion)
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
        return rule(summary, way, *_cautions(facts.call, facts.worked, facts.first))
    thing = code(facts.thing)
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
    cause = _cause(facts.fault, facts.name, facts.thing, facts.error)
    text = f"{cause[0].upper()}{cause[1:]}. {stop}"
    return rule(f"Stop agents from trying {thing} over and over.", text, _NO_WAY_OUT)


def _what_worked(facts: error_loop.Facts) -> str:
    thing, why = code(facts.thing), _cause(facts.fault, facts.name, facts.thing, facts.error)
    if facts.worked and (first := _commands(facts.first)):
        return f"Run {first} before {thing}: otherwise {why}."
    if facts.worked == facts.call:
        return ""
    if worked := _commands((facts.worked,)):
        return f"Call {thing} as in {worked}: otherwise {why}."
    added = [option for option in _OPTION.findall(facts.worked) if option not in _OPTION.findall(facts.call)]
    return f"Call {thing} with {code(added[0])}: otherwise {why}." if len(added) == 1 else ""


def for_failing_pattern(evidence: Evidence[failing_pattern.Facts]) -> Fix:
    facts = evidence.worst
    return no_fix(
        f"{code(facts.failing)} fails with {code(facts.error)}, and no common way out was seen. "
        "Open a run to see whether the fault is in the tool or in how it is called."
    )


def _commands(commands: tuple[str, ...]) -> str:
    """Empty unless all can be given in full."""
    usable = all(map(is_repeatable, commands))
    return " and ".join(code(command, COMMAND_CHARACTERS) for command in commands) if usable else ""


def _cause(fault: Fault, name: str, call: str, error: str) -> str:
    return {
        Fault.COMMAND: f"{code(name)} is not on the path",
        Fault.MODULE: f"the module {code(name)} is missing",
        Fault.TASK: f"{code(call.partition(' ')[0])} has no {code(name)} here",
        Fault.FLAG: f"{code(call)} does not take {code(name)} here",
        Fault.PATH: f"{code(name)} is not found",
    }.get(fault, f"it fails with {code(error)}" if " " in error else "it fails")
