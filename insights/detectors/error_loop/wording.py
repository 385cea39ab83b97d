import re
from collections.abc import Sequence

from ingest.actions import Action
from ingest.lazy import lazy
from insights.detectors.base import Finding, Wording, longest
from insights.detectors.error_loop.finding import Facts
from insights.detectors.shared.loops import GARBLED_ADVICE, recurrence
from insights.text.phrases import code, plural
from insights.timeline.failures import Fault
from insights.timeline.loops import EXCERPT, GARBLED

# The step that stands for a reply in which the agent's harness found no action to run.
_NO_ACTION = "format_error"
# A harness checks a call against the tool's schema before it runs the tool.
_INVALID_INPUT = lazy(
    r"InputValidation|validation (?:error|failed)|invalid (?:tool )?(?:input|arguments|param)"
    r"|parse function arg",
    re.I,
)
# How Node.js and Bun say that a program could not be started.
_NOT_STARTED = lazy(r"\bposix_spawn\b|\bspawn \S{1,300} ENOENT\b")
_TOOLS_NAMED = 4  # enough to show that they are of all sorts


def lacks_own_program(facts: Facts) -> bool:
    """Whether a tool could not start a program that its call never named, and no way out was seen."""
    is_unnamed = facts.fault is Fault.PATH and facts.name not in facts.call
    return is_unnamed and not facts.worked and bool(_NOT_STARTED.search(facts.error))


def advise(facts: Facts) -> str:
    """Suggest the way out where one was seen, and otherwise what the error calls for."""
    thing, name = code(facts.thing), code(facts.name)
    if facts.thing == GARBLED:
        return GARBLED_ADVICE
    if lacks_own_program(facts):
        return (
            f"{thing} could not start a program that it needs, so the agent's call was not at fault. Install "
            "that program, or restart the agent if it was upgraded or moved while it ran."
        )
    if facts.worked:
        before = f", after {' and '.join(map(code, facts.first))}" if facts.first else ""
        return f"Tell the agent what worked in the end: {code(facts.worked, EXCERPT)}{before}."
    if facts.lost_task:
        return (
            f"The agent gives {thing} the id of a task that is not on its list. Tell it to take ids from "
            "the list as it stands, and to create a missing task anew or go on without it."
        )
    match facts.fault:
        case Fault.COMMAND | Fault.MODULE:
            return f"Make {name} available where the agent works, or tell it what to use instead."
        case Fault.PATH:
            return f"{name} is not there. Tell the agent the right path, or to list the folder first."
        case Fault.FLAG | Fault.TASK:
            return f"Write down how {thing} is called here: it does not take {name}."
    if facts.thing == _NO_ACTION:
        return "Put an example of a well-formed action in the prompt, or use a model with native tool calls."
    if facts.thing.partition(" ")[0] == Action.EDIT:
        return (
            "Tell the agent to read the file and the error again when an edit fails, and to edit another way."
        )
    if _INVALID_INPUT.search(facts.error) and not facts.red:
        return (
            f"The model writes input that {thing} does not accept. Give it an example of a valid call, and "
            "tell it not to send a rejected call again. If input gets lost, check how calls are parsed."
        )
    if facts.red:
        return f"Tell the agent to run {thing} again only after a change: until then it will fail as before."
    cause = f"Deal with {code(facts.error, 120)}" if facts.error else f"Find out why {thing} fails"
    return f"{cause}. Until then, tell the agent to stop and report when {thing} has failed like this twice."


def _title(facts: Facts) -> str:
    if facts.thing == GARBLED:
        return f"Garbled commands such as {code(facts.call, 40)} keep failing"
    if facts.thing == _NO_ACTION:
        return "The model's replies keep being rejected for their format"
    verb, _, file = facts.thing.partition(" ")
    if verb in (Action.EDIT, Action.READ):
        what = f"{verb.capitalize()}s{f' of {code(file, 50)}' if file else ''} keep"
    else:
        what = f"{code(facts.thing, 50)} keeps"
    return f"{what} failing" + (f": {code(facts.error, 70)}" if facts.error else "")


def _word_cascade(facts: Facts, others: str) -> Wording:
    tools = ", ".join(code(tool, 40) for tool in facts.tools[:_TOOLS_NAMED])
    more = " and others" if facts.tools[_TOOLS_NAMED:] else ""
    return Wording(
        f"One error fails tool after tool: {code(facts.error, 70)}",
        f"{plural(facts.failed, 'call')} of different tools ({tools}{more}) failed with "
        f"{code(facts.error, EXCERPT)}.{others}",
        f"Deal with {code(facts.error, 120)}: trying another tool did not get round it. Until then, tell the "
        "agent to stop and report when two different tools fail with one error.",
    )


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = longest(runs).facts
    if facts.tools:
        return _word_cascade(facts, recurrence(runs))
    solved = [finding.facts for run in runs for finding in run if finding.facts.worked]
    forms = f", or {plural(facts.variants - 1, 'variant')} of it," if facts.variants > 1 else ""
    share = "Every try" if facts.failed == facts.tries else f"{facts.failed:,} of the tries"
    how = code(facts.error, EXCERPT) if facts.error else "no output"
    tried = "to act" if facts.thing == _NO_ACTION else f"{code(facts.call, 120)}{forms}"
    return Wording(
        _title(facts),
        f"The agent tried {tried} {plural(facts.tries, 'time')}. "
        f"{share} failed with {how}.{recurrence(runs)}",
        advise(solved[-1] if solved else facts),
    )
