"""Tell replies on one item after another from rewordings, where both read alike."""

import re
from collections.abc import Sequence

from ingest.lazy import lazy
from ingest.trace import Kind
from insights.detectors.shared import passages
from insights.timeline.timeline import Timeline

# A rewording brings a new word now and then. This allows for an item that comes up twice.
_NEARLY_ALL = 0.8
# Where the agent only waits or means to act, a plain word is a rewording, and a number counts the wait.
_PUTS_OFF = lazy(
    r"\b(?:a?wait\w*|still|yet|again|retry\w*|let me|going to|i(?:['’]ll| will| must| need| should))\b", re.I
)


def name_new_items(timeline: Timeline, steps: Sequence[int]) -> bool:
    """Whether these steps are words alone, and nearly each names something that none before it did."""
    if any(timeline.steps[i].kind is Kind.TOOL for i in steps):
        return False
    # A thought and its reply are on the same item.
    seen: dict[Kind, set[str]] = {Kind.THOUGHT: set(), Kind.REPLY: set()}
    new = 0
    for step in (timeline.steps[i] for i in steps):
        passage = passages.read(step.text)
        words = passage.telling
        if _PUTS_OFF.search(step.text):
            words = frozenset(word for word in passage.particulars if not word[:1].isdigit())
        new += not words <= seen[step.kind]
        seen[step.kind] |= words
    return new >= _NEARLY_ALL * len(steps)
