"""Find one thing restated over several replies and thoughts, with no work or prompt between them."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby

from ingest.trace import Kind, Step
from insights.detectors.echo import restating
from insights.detectors.shared import passages
from insights.timeline import similarity
from insights.timeline.thinking import thought_in
from insights.timeline.timeline import Timeline

# A thought and the reply that follows it say the same by design.
_FEWEST_STEPS = 3
WORDS = (Kind.REPLY, Kind.THOUGHT)


def words_of(step: Step) -> str:
    """Give the text of a reply or thought, also of one that a call to a thinking tool records."""
    if step.kind is Kind.TOOL:
        return thought_in(step.tool, step.arguments)
    return step.text if step.kind in WORDS else ""


def monologues(steps: Sequence[int]) -> Iterator[list[int]]:
    """Group the steps that directly follow one another, where there are several."""
    for _, group in groupby(enumerate(steps), lambda each: each[1] - each[0]):
        if len(found := [step for _, step in group]) >= _FEWEST_STEPS:
            yield found


def restatements(timeline: Timeline, steps: Sequence[int]) -> Iterator[list[tuple[int, str]]]:
    """Give, for each thing that is said over and over, the step and text of each passage that restates it."""
    texts = {i: passages.with_marks_apart(words_of(timeline.steps[i]), i) for i in steps}
    if not restating.may_restate("\n".join(texts.values())):
        return
    said = [(i, passage) for i, text in texts.items() for passage in passages.paragraphs(text)]
    series = list(restating.restated([passage for _, passage in said]))
    if series and not _is_a_stall(timeline, steps):
        yield from ([(said[at][0], said[at][1].text) for at in again] for again in series)


def _is_a_stall(timeline: Timeline, steps: Sequence[int]) -> bool:
    """Whether separate responses are so alike that the breaker's rule trips, which `stall` reports."""
    if any(timeline.steps[i].kind is Kind.TOOL for i in steps):
        return False  # to `stall`, a thinking tool is bookkeeping
    calls = {timeline.call_of[i] for i in steps}
    if len(calls) <= similarity.WINDOW and None not in calls:
        return False
    recent: deque[similarity.Vector] = deque(maxlen=similarity.HISTORY)
    streak = 0
    for i in steps:
        if vector := similarity.unit(similarity.embed(timeline.steps[i].text)):
            streak = streak + 1 if similarity.delta(vector, recent) < similarity.EPSILON else 0
            recent.append(vector)
            if streak >= similarity.WINDOW:
                return True
    return False
