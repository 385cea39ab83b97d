"""What the readers of coding agents' logs share: a run that grows as its log is read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ingest.formats.shared.additions import Unsent
from ingest.formats.shared.images import image_in
from ingest.formats.shared.values import string
from ingest.trace import Addition, Author, Kind, ModelCall, Outcome, Run, Step
from ingest.trace.limits import Unreadable

# Reasons in `TraceFile.notes` that several logs have in common.
UNKNOWN_RECORD = "records of an unknown type"
INCOMPLETE_RECORD = "records that lack an id or their content"
STRAY_RESULT = "tool results without a call"

# Stands for a person stopping the agent, where the log has no words for it.
INTERRUPTED = "[Interrupted by the user]"


class Draft:
    """A run that grows as its log is read. Logs repeat records, so a key keeps only its first place."""

    def __init__(self, run: Run, notes: Counter[str]) -> None:
        self.run = run
        self.notes = notes
        self.steps: dict[str, Step] = {}
        self.calls: dict[str, ModelCall] = {}
        # By the id that a result names, which some providers use again in a later response.
        self.tools: dict[str, Step] = {}
        self.unsent = Unsent()  # for the next model call of the conversation

    def add(self, step: Step) -> Step:
        if (known := self.steps.setdefault(step.key, step)) is step:
            self.run.steps.append(step)
            if step.kind is Kind.COMPACTION and step.cleared is None:
                self.unsent.compacted()
        return known

    def prompt(self, key: str, at: float | None, text: str, author: Author) -> None:
        if text := text.strip():
            if author is Author.PERSON and self.run.parent_id:
                author = Author.AGENT
            self.add(Step(key, Kind.PROMPT, at, text=text, author=author))

    def say(self, key: str, kind: Kind, at: float | None, call: str | None, text: Any) -> None:
        """A reply or a thought, unless it is blank."""
        if isinstance(text, str) and text and not text.isspace():
            self.add(Step(key, kind, at, call, text)).text = text

    def tool(self, tool_id: str, step: Step) -> Step:
        self.tools[tool_id] = self.add(step)
        return self.tools[tool_id]

    def answered(self, tool_id: Any) -> Step | None:
        """The call that a result names."""
        step = self.tools.get(string(tool_id) or "")
        if step is None:
            self.notes[STRAY_RESULT] += 1
        return step

    def call(self, call: ModelCall) -> ModelCall:
        """Add a model call. Early copies of a streamed one hold a partial count, so the most output wins."""
        known = self.calls.setdefault(call.key, call)
        if known is call:
            self.run.calls.append(call)
            if not call.aside:
                self.unsent.give(call)
            return call
        if call.tokens and (known.tokens is None or call.tokens.output > known.tokens.output):
            known.tokens, known.recorded_cost = call.tokens, call.recorded_cost
        known.tier, known.searches = known.tier or call.tier, max(known.searches, call.searches)
        return known


def finish(step: Step, at: float | None, result: str, outcome: Outcome, exit_code: int | None = None) -> None:
    """Give a tool call its result. Logs call a command that ran a success, whatever its exit code."""
    step.result, step.exit_code = result, exit_code
    step.outcome = Outcome.ERROR if exit_code and outcome is Outcome.OK else outcome
    if at is not None and step.at is not None and at >= step.at:
        step.seconds = round(at - step.at, 3)


def runs_of(drafted: Iterable[Run], agent: str) -> Iterator[Run]:
    """Give the runs that are not empty. Raises `Unreadable` if there is none."""
    runs = (run for run in drafted if run.steps or run.calls)
    if (first := next(runs, None)) is None:
        raise Unreadable(f"{agent} recorded no conversation here")
    yield first
    yield from runs


def text_of(content: Any) -> str:
    """A string, or the text of a list of blocks. An image leaves only a mark."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, map(text_in, content))) if isinstance(content, list) else ""


def text_in(block: Any) -> str:
    """Give one block's text, or the mark of its image."""
    return (image_in(block) or string(block.get("text")) or "") if isinstance(block, dict) else ""


def element(text: str, tag: str) -> str | None:
    """What is between `<tag>` and `</tag>`."""
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inside.strip() if closed else None


def unwrapped(unsent: Unsent, text: str, wrappers: Mapping[Addition, tuple[str, ...]]) -> str:
    """Cut elements from a text by their tags, and note each as an addition."""
    for part, tags in wrappers.items():
        whole, text = text, without_elements(text, *tags)
        unsent.add_around(part, whole, text)
    return text


def without_elements(text: str, *tags: str) -> str:
    for tag in tags:
        first, *pieces = text.split(f"<{tag}>")
        kept = [first]
        for piece in pieces:
            _, closed, after = piece.partition(f"</{tag}>")
            kept.append(after if closed else f"<{tag}>{piece}")
        text = "".join(kept)
    return text.strip()
