"""The run that a trace's spans make, whichever of them have arrived and in whatever order."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, takewhile
from math import inf
from operator import attrgetter

from msgspec.structs import replace

from ingest.formats.shared.spans.branches import Branches
from ingest.formats.shared.spans.span import Role, Span, spans_of
from ingest.formats.shared.spans.timeline import Timeline
from ingest.formats.shared.spans.tree import Total
from ingest.formats.shared.spans.twins import WithoutTwins
from ingest.formats.shared.usage import spread_cost, spread_tokens
from ingest.trace import Author, Kind, Piece, Run, Step


def _outermost_first(span: Span) -> tuple[float, float, str]:
    """Of spans that start together, the one that ends last is the outermost."""
    return span.start, -span.end, span.id


class Trace:
    """An `Assembler` of spans. Each of its parts goes back only as far as new spans reach."""

    def __init__(self, source_id: str) -> None:
        self._source_id = source_id
        self._clear()

    def _clear(self) -> None:
        self._branches, self._done, self._timeline = Branches(), WithoutTwins(), Timeline()
        self._named: list[Span] = []

    def add(self, pieces: Sequence[Piece]) -> Run | None:
        """Give the run with these spans too, or None until there is a model call or a tool run."""
        spans = {span.id: span for span in spans_of(pieces)}
        if any(each in self._branches.spans for each in spans):  # a better copy may differ in anything
            spans = self._branches.spans | spans
            self._clear()
        for span in sorted(spans.values(), key=_outermost_first):
            if span.role is not Role.PLAIN:
                insort(self._named, span, key=_outermost_first)
        same = self._branches.add(spans.values())
        same = self._done.redo(self._branches.actions, same)
        self._timeline.redo(self._done.spans, same)
        # The agent is part of a run's identity, so it cannot depend on which spans have arrived.
        return self._run(pieces[0].format) if self._done.spans else None

    def _run(self, agent: str) -> Run:
        done, outermost = self._done.spans, self._named[0]
        run = Run(agent, self._source_id, self._timeline.steps.copy(), self._timeline.calls.copy())
        run.service = next(filter(None, map(attrgetter("service"), chain(done, self._named))), None)
        if task := self._task():
            run.steps.insert(0, task)
        else:
            run.title = outermost.name
        if outermost.role is not Role.TOOL and outermost.error is not None and outermost.end >= done[-1].end:
            run.exit_status = "error"
        if self._branches.totals:
            _share(run, self._branches.totals.values())
        return run

    def _task(self) -> Step | None:
        """Find the opening prompt, in the outermost span that has one and is open at the first call."""
        done = self._done.spans
        start = next((span for span in done if span.role is Role.MODEL), done[0]).start
        # A call may have its prompt from another record of it.
        early = (takewhile(lambda span: span.start <= start, each) for each in (self._branches.actions, done))
        prompts = {span.id: span.prompt for span in chain.from_iterable(early)}
        for span in takewhile(lambda span: span.start <= start, self._named):
            if (text := prompts.get(span.id, span.prompt)) and start <= (span.end or inf):
                return Step("task", Kind.PROMPT, span.start or None, text=text, author=Author.PERSON)
        return None


def _share(run: Run, totals: Collection[Total]) -> None:
    run.calls = list(map(replace, run.calls))
    calls = {call.key: call for call in run.calls}
    steps = defaultdict(list)
    for step in run.steps:
        steps[step.call].append(step)
    for total in totals:
        keys = [span.id for span in sorted(total.calls, key=lambda span: span.order) if span.id in calls]
        part = Run("", "", [step for key in keys for step in steps[key]], [calls[key] for key in keys])
        spread_tokens(part, total.wrapper.usage)
        spread_cost(part, total.wrapper.cost)
        for call in part.calls:
            call.model = call.model or total.wrapper.model
            call.estimated &= len(keys) > 1


def assemble(source_id: str, pieces: list[Piece]) -> Run | None:
    """Build a run from all its spans at once."""
    return Trace(source_id).add(pieces)
