"""Write a rule against fetching everything again after a compaction."""

from insights.detectors.compaction_loop.finding import Facts
from insights.detectors.compaction_loop.wording import more_room
from insights.detectors.fix import Evidence, Fix, Form, rule
from insights.detectors.shared.loops import without_ids
from insights.text.phrases import code


def make(evidence: Evidence[Facts]) -> Fix:
    facts = evidence.worst
    if not facts.fetched:
        return Fix(Form.HABIT, evidence.suggestion)
    largest = code(without_ids(facts.fetched[0]), 60)
    if facts.files:
        text = (
            f"After a compaction, do not read large files such as {largest} in full again. Search or read a "
            "range of lines, and finish with one file before you open the next."
        )
    else:
        text = (
            f"After a compaction, do not repeat calls with long output, such as {largest}. Work from the "
            "summary, and fetch only the part that the next step needs."
        )
    return rule(
        f"Stop agents from filling the context with what was just dropped. One run compacted "
        f"{facts.compactions:,} times so.",
        text,
        "A rule does not help a task that needs all of it at once. Then split the task, "
        f"{more_room(facts.agent)}.",
        title="Stop agents from fetching again what a compaction dropped",
    )
