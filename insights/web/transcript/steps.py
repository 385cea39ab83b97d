"""One step as it is shown: a line, and a body that opens on demand."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.safestring import SafeString

from ingest import models, trace
from ingest.actions import Act, Action
from ingest.actions.naming import TARGET_LENGTH, one_line
from ingest.formats import describe
from ingest.store import time_of
from ingest.trace import Author, Kind
from insights.accounts.access import Viewer
from insights.ledger.segments import Source
from insights.models import Finding
from insights.queries import transcript as queries
from insights.queries.run_costs import RunCosts
from insights.queries.spend import Sums
from insights.queries.transcript import StepRow
from insights.text.quoting import separated
from insights.web.transcript.costs import Line, parts_of, worded
from insights.web.transcript.diffs import DiffLine, diff_of
from insights.web.transcript.text import Clipped, clip, markdown, readable

PREVIEW_CHARACTERS = 1500  # of a message, until it is opened
BODY_CHARACTERS = 24_000  # of each text in an opened step; all of it is offered as plain text
DIFF_LINES = 600
DIFF_LINE_CHARACTERS = 500
MOST_ARGUMENTS = 40
_SHORT_ARGUMENT = 200  # an edit's longer arguments are in its diff
_DEAR = 0.01  # of its run's cost. The figures of cheaper steps recede
_LONG_CALL = 200  # tokens, from which a call that is no edit is also known by what it wrote
_LEADING_CD = re.compile(r"^cd \S+? ?(?:&&|;) ")
_SPEAKERS = {
    "person": "User",
    "agent": "Parent agent",
    "harness": "Harness",
    "reply": "Agent",
    "thought": "Thinking",
    "compaction": "Compacted",
}


class Diff(NamedTuple):
    lines: list[DiffLine]
    added: int
    removed: int
    cut: bool


@dataclass
class ShownStep:
    run: models.Run
    viewer: Viewer
    row: StepRow
    step: trace.Step
    costs: RunCosts | None
    child: models.Run | None  # the subagent that it started
    opened: bool = False
    current: bool = False  # a link names it
    cited: bool = False
    findings: list[Finding] = field(default_factory=list)  # those that begin here
    note: str = ""  # on where inherited history begins or ends
    repeat = None  # the template asks, and takes long to find that a name is missing

    @property
    def first(self) -> int:
        """Its number, under the name that a repeat has for that of its first step."""
        return self.row.number

    @property
    def role(self) -> str:
        if self.row.kind != Kind.PROMPT:
            return self.row.kind
        return (self.step.author or Author.PERSON).value

    @property
    def expired(self) -> bool:
        """Whether its text is gone. A run that went on after it expired has the text of its later steps."""
        return self.row.number < self.run.expired_steps

    @property
    def speaker(self) -> str:
        return _SPEAKERS.get(self.role) or one_line(self.row.tool) or "Tool"

    @property
    def is_message(self) -> bool:
        """Whether it is shown in full, as a message. Every other step is one line."""
        return not self.expired and self.role in (Author.PERSON, Author.AGENT, Kind.REPLY)

    @property
    def line(self) -> str:
        if self.row.kind != Kind.TOOL:
            return one_line(self.step.text).replace("**", "")
        if self.row.action in (Action.CALL, Action.PLAN) and self.step.arguments:
            pairs = self._arguments().items()
            return one_line(", ".join(f"{name}: {one_line(_text(value))}" for name, value in pairs))
        command = self.act.command[: 8 * TARGET_LENGTH]
        if self.row.action != Action.RUN and command:  # its target may be only a file
            return one_line(separated(command))
        if "\n" in command and self.row.target.removesuffix("…") in " ".join(command.split()):
            return _LEADING_CD.sub("", one_line(separated(command)))
        return f"{self.row.target} ".removeprefix(f"{self.row.tool} ").strip()

    @property
    def text(self) -> str:
        return readable(self.step.text[: self._most_text]) + ("…" if self.text_left else "")

    @property
    def text_left(self) -> int:
        return max(len(self.step.text) - self._most_text, 0)

    @property
    def markdown(self) -> SafeString | None:
        """Render a model's text as Markdown. What a person or the harness typed is shown as it is."""
        return None if self.role in (Author.PERSON, Author.HARNESS) else markdown(self.text)

    @property
    def _most_text(self) -> int:
        return BODY_CHARACTERS if self.opened else PREVIEW_CHARACTERS

    @property
    def result(self) -> Clipped | None:
        return clip(self.step.result, BODY_CHARACTERS) if self.step.result is not None else None

    @cached_property
    def act(self) -> Act:
        return describe(self.step, self.run.cwd or None)

    @cached_property
    def diff(self) -> Diff | None:
        lines = diff_of(self.step, self.act)
        if not lines:
            return None
        shown = [
            DiffLine(change, readable(text[:DIFF_LINE_CHARACTERS])) for change, text in lines[:DIFF_LINES]
        ]
        changes = [line.change for line in lines]
        cut = len(lines) > DIFF_LINES or any(len(line.text) > DIFF_LINE_CHARACTERS for line in lines)
        return Diff(shown, changes.count("added"), changes.count("removed"), cut)

    @property
    def arguments(self) -> list[tuple[str, Clipped]]:
        """The call's arguments, less those that the diff shows."""
        given = self._arguments()
        if len(given) > MOST_ARGUMENTS:
            given = {"arguments": given}
        texts = {one_line(name): _text(value) for name, value in given.items() if value is not None}
        return [
            (name, clip(text, BODY_CHARACTERS // len(texts) + PREVIEW_CHARACTERS))
            for name, text in texts.items()
            if not self.diff or (text and len(text) < _SHORT_ARGUMENT and not self._in_diff(text))
        ]

    @cached_property
    def call(self) -> models.ModelCall | None:
        return None if self.row.call is None else queries.model_call(self.run, self.row.call, self.viewer)

    @property
    def call_tokens(self) -> trace.Tokens | None:
        counts: list[Any] = [getattr(self.call, name, None) for name in trace.Tokens.__struct_fields__]
        return None if None in counts else trace.Tokens(*counts)

    @property
    def time(self) -> datetime | None:
        return time_of(self.row.at)

    @cached_property
    def spent(self) -> Sums | None:
        return self.costs.of_step(self.row.number) if self.costs else None

    @cached_property
    def cost(self) -> str:
        """What it went on to cost, or "" where that is unknown."""
        return worded(self.spent) if self.spent else ""

    @property
    def is_dear(self) -> bool:
        spent = self.spent.usd if self.spent else None
        return bool(spent and spent >= _DEAR * (self.run.cost_usd or 0))

    @cached_property
    def parts(self) -> list[Line]:
        if not self.costs:
            return []
        written = "text" if self.row.kind != Kind.TOOL else "command" if self.act.command else "tool call"
        return parts_of(self.costs, self.row.number, written)

    @cached_property
    def result_size(self) -> float:
        """The tokens of its result in the context. One that no call was sent has no size."""
        part = self.costs.parts(self.row.number).get(Source.RESULT) if self.costs else None
        return part.size if part else 0

    @cached_property
    def written_size(self) -> float:
        """The tokens that the model wrote for an edit or a long call, if they are more than its result."""
        part = self.costs.parts(self.row.number).get(Source.OUTPUT) if self.costs else None
        size = part.size - self.costs.thinking(self.row.number) if part and self.costs else 0
        is_notable = self.row.action == Action.EDIT or size >= _LONG_CALL
        return size if is_notable and size > self.result_size else 0

    def in_full(self) -> str:
        """Give the whole step as plain text."""
        texts = [f"{name}:\n{_text(value)}" for name, value in self._arguments().items()]
        texts += [self.step.text, "" if self.step.result is None else f"result:\n{self.step.result}"]
        return readable("\n\n".join(filter(None, texts)))

    def _arguments(self) -> dict[str, Any]:
        given = self.step.arguments
        return given if isinstance(given, dict) else {} if given is None else {"input": given}

    def _in_diff(self, text: str) -> bool:
        return "\n" in text or any(line.text == text for line in (self.diff.lines if self.diff else []))


def load_shown(
    run: models.Run, rows: Sequence[StepRow], costs: RunCosts | None, viewer: Viewer
) -> dict[int, ShownStep]:
    """Load these steps, by number. One may be missing, since a writer may have come between the queries."""
    texts = queries.step_texts(run, [row.number for row in rows], viewer)
    children = queries.started(run, {step.child for step in texts.values() if step.child}, viewer)
    return {
        row.number: ShownStep(
            run,
            viewer,
            row,
            step,
            costs if costs and costs.covers(row.number) else None,
            children.get(step.child or ""),
        )
        for row in rows
        if (step := texts.get(row.number))
    }


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
