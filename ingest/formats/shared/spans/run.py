"""The run that a trace's spans make, whichever of them have arrived and in whatever order."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from ingest.formats.shared.additions import Unsent, sizes_in
from ingest.formats.shared.nudges import TYPING_SECONDS, is_nudge
from ingest.formats.shared.spans.span import Content, Role, Span, spans_of
from ingest.formats.shared.spans.tree import Total, actions
from ingest.formats.shared.textual import written_calls
from ingest.formats.shared.usage import sharing_cost, spread_cost, spread_tokens
from ingest.formats.shared.values import hash_of, mapping
from ingest.trace import Author, Kind, ModelCall, Outcome, Piece, Run, Step


def _marks(part: Content) -> Iterator[tuple[str, str]]:
    """What may tie a tool run or a result to the model's request, the surest first."""
    if part.id:
        yield "id", part.id
    # Some frameworks record the arguments inside an `input` of their own.
    arguments = part.arguments["input"] if mapping(part.arguments).keys() == {"input"} else part.arguments
    if arguments is not None:
        yield "call", hash_of(part.tool, arguments)
    if part.tool:
        yield "tool", part.tool
    if arguments:
        yield "arguments", hash_of(arguments)
    if not part.tool:
        yield "any", ""


def _is_new_prompt(span: Span, before: Span) -> bool:
    """Tell a further user message, also one that is said again or answers an empty reply, from a retry."""
    if before.prompts and span.prompts == before.prompts + 1:
        return span.follow_up or not before.output
    return span.follow_up and span.prompt != before.prompt


class _Requests:
    """Tool calls that a model asked for. The latest response is answered first, in its own order."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str], list[tuple[Content, Step]]] = defaultdict(list)
        self._taken: set[str] = set()

    def add(self, requests: list[tuple[Content, Step]]) -> None:
        for part, step in reversed(requests):
            for mark in (*_marks(part), ("any", "")):
                self._waiting[mark].append((part, step))

    def take(self, answer: Content) -> Step | None:
        for mark in _marks(answer):
            waiting = self._waiting[mark]
            while waiting and waiting[-1][1].key in self._taken:
                waiting.pop()
            # A framework may give ids of its own, so the same tool and arguments outweigh another id.
            if waiting and (mark[0] == "call" or not answer.id or waiting[-1][0].id in (None, answer.id)):
                step = waiting.pop()[1]
                self._taken.add(step.key)
                return step
        return None


class _Timeline:
    """A run's steps being built. A tool call in an output, a span and a later input is one step."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._to_run, self._to_answer = _Requests(), _Requests()
        self._previous: Span | None = None
        self._unsent = Unsent()

    def add(self, span: Span) -> None:
        if span.ran:
            self._add_tool(span, span.ran)
        # A request that failed, with nothing sent back, is not a response.
        elif span.error is None or span.output or span.usage or span.cost:
            self._add_input(span)
            self._add_call(span)
        self._previous = span

    def _add_input(self, span: Span) -> None:
        before = self._previous
        if span.results and before and before.output and not before.requests:
            self._add_written_calls(before)
        for result in span.results:
            if step := self._to_answer.take(result):
                step.result = result.result if step.result is None else step.result
                step.outcome = Outcome.ERROR if result.failed else step.outcome
        if span.prompt and before and not before.ran and not before.requests and _is_new_prompt(span, before):
            is_forced = span.start - before.end < TYPING_SECONDS or is_nudge(span.prompt)
            author, at = Author.HARNESS if is_forced else Author.PERSON, span.start or None
            self.run.steps.append(Step(f"{span.id}:in", Kind.PROMPT, at, text=span.prompt, author=author))

    def _add_written_calls(self, span: Span) -> None:
        """Make calls of the commands in a reply, now that a result follows. Alone, they may be advice."""
        steps = [
            Step(f"{span.id}:w{place}", Kind.TOOL, span.end or None, span.id, tool=tool, arguments=arguments)
            for place, (tool, arguments, _) in enumerate(written_calls(span.output[-1].text))
        ]
        self.run.steps += steps
        self._to_answer.add([(Content(Kind.TOOL, tool=step.tool), step) for step in steps])

    def _add_call(self, span: Span) -> None:
        at = span.start or None
        call = ModelCall(span.id, span.model, at, span.usage, span.provider, span.cost)
        call.tier, call.searches = span.tier, span.searches
        self._unsent.set_sizes(sizes_in(span.instructions))
        self._unsent.give(call)
        self.run.calls += sharing_cost([*span.side_calls, call])
        requests = []
        for place, part in enumerate(span.output):
            step = Step(f"{span.id}:{place}", part.kind, span.end or at, span.id, part.text)
            self.run.steps.append(step)
            if part.kind is Kind.TOOL:
                step.tool, step.arguments = part.tool or "unknown", part.arguments
                requests.append((part, step))
        self._to_run.add(requests)
        self._to_answer.add(requests)

    def _add_tool(self, span: Span, ran: Content) -> None:
        step = self._to_run.take(ran)
        if step is None:
            latest_call = self.run.calls[-1].key if self.run.calls else None
            step = Step(span.id, Kind.TOOL, call=latest_call, tool=ran.tool or "unknown")
            self.run.steps.append(step)
            self._to_answer.add([(ran, step)])
        step.at = span.start or step.at
        step.arguments = ran.arguments if step.arguments is None else step.arguments
        step.result = step.result if ran.result is None else ran.result
        if span.end >= span.start > 0:
            step.seconds, step.outcome = round(span.end - span.start, 3), Outcome.OK
        if ran.failed:
            step.outcome = Outcome.ERROR


def _add_reasoning_apart(spans: list[Span]) -> None:
    """Where one span shows that its library counts a model's reasoning apart, add it in the others too."""
    apart = {(span.scope, span.model) for span in spans if span.reasoning_apart}
    for span in spans:
        if span.usage and span.reasoning_apart is None and (span.scope, span.model) in apart:
            span.usage = replace(span.usage, output=span.usage.output + span.reasoning)


def _share(run: Run, totals: list[Total]) -> None:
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
    """Build a run from its spans, or give None until there is a model call or a tool run."""
    spans = spans_of(pieces)
    _add_reasoning_apart(spans)
    done, totals = actions(spans)
    if not done:
        return None
    # Of spans that start together, the one that ends last is the outermost.
    named = sorted((span for span in spans if span.role is not Role.PLAIN), key=lambda s: (s.start, -s.end))
    # The agent is part of a run's identity, so it cannot depend on which spans have arrived.
    run = Run(pieces[0].format, source_id)
    run.service = next((span.service for span in (*done, *named) if span.service), None)
    first_call = next((span for span in done if span.role is Role.MODEL), done[0])
    opening = [span for span in named if span.prompt and span.start <= first_call.start <= (span.end or inf)]
    if opening:
        text = opening[0].prompt or ""
        run.steps.append(Step("task", Kind.PROMPT, opening[0].start or None, text=text, author=Author.PERSON))
    else:
        run.title = named[0].name
    if named[0].role is not Role.TOOL and named[0].error is not None and named[0].end >= done[-1].end:
        run.exit_status = "error"
    timeline = _Timeline(run)
    for span in done:
        timeline.add(span)
    _share(run, totals)
    return run
