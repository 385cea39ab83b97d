from collections.abc import Sequence

from insights.detectors.base import Finding, Wording, longest
from insights.detectors.call_loop.finding import Facts
from insights.detectors.shared.loops import GARBLED_ADVICE, recurrence
from insights.text.phrases import code, plural
from insights.timeline.loops import EXCERPT, GARBLED


def advise(facts: Facts) -> str:
    these = code(facts.calls[0]) + (" and the calls that go with it" if facts.calls[1:] else "")
    if facts.failing:
        return (
            f"Find out why {code(facts.failing)} fails with {code(facts.error, 120)}: the other calls do not "
            "remove the cause. Until then, tell the agent to stop and report when that error comes back."
        )
    if facts.duplicates:
        return (
            f"Tell the agent that {these} has taken effect once it is answered, and must not be repeated. "
            "Look for duplicates that the repeats may have left."
        )
    if facts.changes:
        return f"Tell the agent to try {these} once. If that has not helped, it should find out why, or ask."
    return (
        f"Tell the agent not to repeat {these} until something has changed: it should use the answer that it "
        "has, try another way, or ask."
    )


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    found = longest(runs)
    facts = found.facts
    first, *others = facts.calls
    times = plural(facts.rounds, "time")
    but = ", but for an id or a counter" if facts.renumbered else ""
    if others:
        more = f" and {plural(len(others) - 1, 'more call')}" if len(others) > 1 else ""
        title = f"The agent goes round {code(first, 45)}{',' if more else ' and'} {code(others[0], 45)}{more}"
        body = (
            f"It made the calls {', '.join(map(code, facts.calls))} {times} each, and no answer changed{but}."
        )
        if facts.failing:
            title = (
                f"The agent goes round {len(facts.calls)} calls, and {code(facts.failing, 45)} keeps failing"
            )
            body += f" {code(facts.failing)} failed each time with {code(facts.error, EXCERPT)}."
    else:
        title = f"{code(first, 70)} is repeated with the same result{but}"
        told = f"was told {code(facts.answer, 120)}" if facts.answer else "got no output"
        if facts.image:
            told = "got the same image"
        body = f"The agent called {code(first, EXCERPT)} {times}, and {told} each time{but}."
    if found.subject == GARBLED:
        title = f"Garbled commands such as {code(first, 40)} are repeated and do nothing"
        return Wording(title, body + recurrence(runs), GARBLED_ADVICE)
    return Wording(title, body + recurrence(runs), advise(facts))
