"""The steps and model calls that a trace's calls and tool runs make, one span after the other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from ingest.formats.shared.additions import sized, sizes_in
from ingest.formats.shared.nudges import TYPING_SECONDS, is_nudge
from ingest.formats.shared.spans.span import Content, Span
from ingest.formats.shared.textual import written_calls
from ingest.formats.shared.usage import sharing_cost
from ingest.formats.shared.values import hash_of, mapping
from ingest.trace import Addition, Author, Kind, ModelCall, Outcome, Step

T = TypeVar("T")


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


class _Journal:
    """Changes lists and sets, and can take the changes back, the latest first."""

    def __init__(self) -> None:
        self.undo: list[Callable[[], object]] = []

    def append(self, items: list[T], item: T) -> None:
        items.append(item)
        self.undo.append(items.pop)

    def pop(self, items: list[T]) -> None:
        self.undo.append(partial(items.append, items.pop()))

    def put(self, items: list[T], place: int, item: T) -> None:
        self.undo.append(partial(items.__setitem__, place, items[place]))
        items[place] = item

    def add(self, items: set[T], new: T) -> None:
        items.add(new)
        self.undo.append(partial(items.remove, new))

    def go_back(self, changes: int) -> None:
        while len(self.undo) > changes:
            self.undo.pop()()


class _Requests:
    """Tool calls that a model asked for. The latest response is answered first, in its own order."""

    def __init__(self, journal: _Journal) -> None:
        self._journal = journal
        self._waiting: dict[tuple[str, str], list[tuple[Content, int]]] = defaultdict(list)
        self._taken: set[int] = set()

    def add(self, requests: list[tuple[Content, int]]) -> None:
        """Note requests, each with the number of its step."""
        for request in reversed(requests):
            for mark in (*_marks(request[0]), ("any", "")):
                self._journal.append(self._waiting[mark], request)

    def take(self, answer: Content) -> int | None:
        for mark in _marks(answer):
            waiting = self._waiting[mark]
            while waiting and waiting[-1][1] in self._taken:
                self._journal.pop(waiting)
            # A framework may give ids of its own, so the same tool and arguments outweigh another id.
            if waiting and (mark[0] == "call" or not answer.id or waiting[-1][0].id in (None, answer.id)):
                self._journal.add(self._taken, waiting[-1][1])
                return waiting[-1][1]
        return None


class Timeline:
    """A run's steps being built. A tool call in an output, a span and a later input is one step.

    A step or call that changes is replaced by another, so a copy of either list stays as it was.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.calls: list[ModelCall] = []
        self._journal = _Journal()
        self._to_run, self._to_answer = _Requests(self._journal), _Requests(self._journal)
        # The most that a call has sent of its system prompt and of its tools, after each time that it grew.
        self._instructions: list[dict[Addition, int]] = [{}]
        self._changes = [0]  # how many the journal held at first, and after each span

    def redo(self, spans: Sequence[Span], same: int) -> None:
        """Take a list that has changed after its first `same` spans."""
        del self._changes[same + 1 :]
        self._journal.go_back(self._changes[-1])
        for number, span in enumerate(spans[same:], same):
            if span.ran:
                self._add_tool(span, span.ran)
            # A request that failed, with nothing sent back, is not a response.
            elif span.error is None or span.output or span.usage or span.cost:
                self._add_input(span, spans[number - 1] if number else None)
                self._add_call(span)
            self._changes.append(len(self._journal.undo))

    def _add_step(self, step: Step) -> int:
        self._journal.append(self.steps, step)
        return len(self.steps) - 1

    def _step_to_change(self, number: int) -> Step:
        self._journal.put(self.steps, number, replace(self.steps[number]))
        return self.steps[number]

    def _add_input(self, span: Span, before: Span | None) -> None:
        if span.results and before and before.output and not before.requests:
            self._add_written_calls(before)
        for result in span.results:
            if (number := self._to_answer.take(result)) is not None:
                step = self._step_to_change(number)
                step.result = result.result if step.result is None else step.result
                step.outcome = Outcome.ERROR if result.failed else step.outcome
        if span.prompt and before and not before.ran and not before.requests and _is_new_prompt(span, before):
            is_forced = span.start - before.end < TYPING_SECONDS or is_nudge(span.prompt)
            author, at = Author.HARNESS if is_forced else Author.PERSON, span.start or None
            self._add_step(Step(f"{span.id}:in", Kind.PROMPT, at, text=span.prompt, author=author))

    def _add_written_calls(self, span: Span) -> None:
        """Make calls of the commands in a reply, now that a result follows. Alone, they may be advice."""
        steps = [
            Step(f"{span.id}:w{place}", Kind.TOOL, span.end or None, span.id, tool=tool, arguments=arguments)
            for place, (tool, arguments, _) in enumerate(written_calls(span.output[-1].text))
        ]
        self._to_answer.add([(Content(Kind.TOOL, tool=step.tool), self._add_step(step)) for step in steps])

    def _add_call(self, span: Span) -> None:
        at = span.start or None
        call = ModelCall(span.id, span.model, at, span.usage, span.provider, span.cost)
        call.tier, call.searches = span.tier, span.searches
        for each in sharing_cost([*map(replace, span.side_calls), call]):
            self._journal.append(self.calls, each)
        self._add_instructions(call, sizes_in(span.instructions))
        requests = []
        for place, part in enumerate(span.output):
            step = Step(f"{span.id}:{place}", part.kind, span.end or at, span.id, part.text)
            number = self._add_step(step)
            if part.kind is Kind.TOOL:
                step.tool, step.arguments = part.tool or "unknown", part.arguments
                requests.append((part, number))
        self._to_run.add(requests)
        self._to_answer.add(requests)

    def _add_instructions(self, call: ModelCall, sizes: dict[Addition, int]) -> None:
        """Give a call what its instructions grew by. One that shows late was there from the first call."""
        known = self._instructions[-1]
        grown = {part: tokens for part, tokens in sizes.items() if tokens > known.get(part, tokens)}
        new = {part: tokens for part, tokens in sizes.items() if part not in known}
        if grown or new:
            self._journal.append(self._instructions, known | grown | new)
            call.added = sized({part: tokens - known[part] for part, tokens in grown.items()})
        if new:
            number, first = next((n, each) for n, each in enumerate(self.calls) if not each.aside)
            self._journal.put(self.calls, number, replace(first, added=sized(sizes_in(first.added) | new)))

    def _add_tool(self, span: Span, ran: Content) -> None:
        if (number := self._to_run.take(ran)) is None:
            latest_call = self.calls[-1].key if self.calls else None
            number = self._add_step(Step(span.id, Kind.TOOL, call=latest_call, tool=ran.tool or "unknown"))
            self._to_answer.add([(ran, number)])
        step = self._step_to_change(number)
        step.at = span.start or step.at
        step.arguments = ran.arguments if step.arguments is None else step.arguments
        step.result = step.result if ran.result is None else ran.result
        if span.end >= span.start > 0:
            step.seconds, step.outcome = round(span.end - span.start, 3), Outcome.OK
        if ran.failed:
            step.outcome = Outcome.ERROR
