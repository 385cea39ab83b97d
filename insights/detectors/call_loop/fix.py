"""Write a rule against repeating the call."""

from insights.detectors.call_loop.finding import Facts
from insights.detectors.fix import Evidence, Fix, Form, rule
from insights.detectors.shared.loops import without_ids
from insights.text.phrases import code
from insights.timeline.loops import GARBLED


def make(evidence: Evidence[Facts]) -> Fix:
    if evidence.runs[0][0].subject == GARBLED:
        return Fix(Form.HABIT, evidence.suggestion)
    facts = evidence.worst
    first, *others = (code(without_ids(call), 60) for call in facts.calls)
    if facts.failing:
        first = code(without_ids(facts.failing), 60)
        text = (
            f"If {first} fails with {code(without_ids(facts.error))} again after one try at a remedy, do not "
            "repeat that remedy. Find out why, or ask."
        )
    elif facts.duplicates:
        text = f"Once a call such as {first} is answered, it has taken effect. Do not make it again."
    elif facts.changes:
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
    title = f"Stop agents from going round {first}"
    return rule(f"{title}, which came {facts.rounds:,} times in one run.", text, title=title)
