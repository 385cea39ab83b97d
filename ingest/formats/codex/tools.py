"""Codex's tool calls, each joined to its result."""

from collections import deque
from typing import Any

from ingest.actions.vocabulary import WAITS_FOR
from ingest.formats.codex.agent_messages import without_ciphertext
from ingest.formats.codex.cells import Cell
from ingest.formats.codex.endings import ending_in
from ingest.formats.codex.results import HEADER, blocks_of, direct_result
from ingest.formats.codex.sessions import Sessions
from ingest.formats.shared.draft import Draft, finish
from ingest.formats.shared.envelopes import Result
from ingest.formats.shared.values import dig, parsed, string
from ingest.trace import Outcome, Step
from ingest.trace.images import image_mark

# An event inside a script does not say which. It is sought among so many of the latest that have not ended.
_OPEN_CELLS = 8


class Tools:
    """Joins one thread's calls to their results."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._sessions = Sessions()
        self._told: dict[str, Result] = {}  # by events, of calls whose result is still to come
        self._unanswered: dict[str, Cell] = {}  # by the key of their call
        self._yielded: dict[str, Cell] = {}  # by their id
        self._open: deque[Cell] = deque(maxlen=_OPEN_CELLS)
        self._notices: dict[str, list[str]] = {}  # what scripts said ahead of their result
        self._answered: set[str] = set()  # the keys of scripts
        self._ends: dict[str, int] = {}  # of each script: how many steps the draft had with its first
        self._further: dict[int, list[Step]] = {}  # by that number: a script's steps after its first

    def call(self, step: Step, item: dict[str, Any]) -> None:
        name = string(item.get("name")) or item["type"].removesuffix("_call")
        namespace = string(item.get("namespace")) or ""
        qualified = namespace.startswith("mcp__") or namespace == "web"
        step.tool = f"{namespace.rstrip('_')}__{name.lstrip('_')}" if qualified else name
        given = item.get("input") or parsed(item.get("arguments")) or item.get("action") or {}
        step.arguments = without_ciphertext(given)
        if step.tool == "exec" and isinstance(given, str):
            self._unanswered[step.key] = Cell(step, given, self._sessions)
            self._open.append(self._unanswered[step.key])
            self._ends[step.key] = len(self._draft.run.steps) + 1
        elif (cell := self._awaited(step)) and (work := cell.work):
            step.arguments |= {WAITS_FOR: work}
        elif item["type"] == "image_generation_call":
            step.arguments = {"prompt": string(item.get("revised_prompt"))}
            if image := string(item.get("result")):
                step.result, step.outcome = image_mark(image), Outcome.OK
        elif name == "web_search" and item.get("status") == "completed":
            step.outcome = Outcome.OK
        else:
            self._sessions.name_polled(step)
        self._draft.tool(step.key, step)

    def _awaited(self, step: Step) -> Cell | None:
        return self._yielded.get(str(dig(step.arguments, "cell_id"))) if step.tool == "wait" else None

    def ended(self, event: dict[str, Any]) -> None:
        ending = ending_in(event)
        step = self._draft.tools.get(ending.call_id)
        if step and step.key not in self._unanswered:
            if step.result is None:
                self._told.setdefault(step.key, Result()).add(ending.result)
                step.outcome, step.exit_code = self._told[step.key].outcome, ending.result.exit_code
            return
        if self._sessions.exited(ending.session, ending.result) or not self._open:
            return
        if not any(cell.ended(ending) for cell in reversed(self._open)):
            self._open[-1].learn(ending)

    def spawned(self, call_id: Any, thread_id: Any) -> None:
        if step := self._draft.tools.get(string(call_id) or ""):
            step.child = step.child or string(thread_id)

    def result(self, step: Step, at: float | None, item: dict[str, Any]) -> None:
        blocks = blocks_of(item)
        header = HEADER.match(blocks[0]) if blocks else None
        cell = self._unanswered.get(step.key) or self._awaited(step)
        if cell and header and (header["script"] or header["cell"]):
            rest = blocks[0][header.end() :]
            self._answer(cell, step, at, [rest, *blocks[1:]] if rest else blocks[1:], header["script"])
            if header["cell"]:
                self._yielded[header["cell"]] = cell
            return
        result = direct_result("\n".join(filter(None, blocks)))
        if step.key in self._answered:  # a script can send word at any time
            step.result = Result([step.result or "", result.text]).text
            return
        if step.key in self._unanswered and result.outcome is Outcome.UNKNOWN:
            self._notices.setdefault(step.key, []).append(result.text)
            step.result = step.result or result.text
            return
        if header and header["script"] == "failed":
            result.outcome = Outcome.ERROR
        if told := self._told.pop(step.key, None):
            result = Result(outcome=told.outcome).add(result).add(Result(exit_codes=told.exit_codes))
        finish(step, at, result.text, Outcome.UNKNOWN)
        self._sessions.settle(step, result)
        _link(step)

    def _answer(self, cell: Cell, step: Step, at: float | None, blocks: list[str], state: str | None) -> None:
        """Give a script's output to its own call, or to the `wait` that asked for more."""
        is_first = self._unanswered.pop(step.key, None) is not None
        text = cell.answer(blocks, state, is_first)
        if state and cell in self._open:
            self._open.remove(cell)
        if not is_first:
            if state:
                del self._yielded[str(step.arguments["cell_id"])]
            finish(step, at, text, Outcome.OK if state else Outcome.UNKNOWN)
            return
        if at is not None and step.at is not None and at >= step.at:
            cell.share_time(round(at - step.at, 3))
        if notices := self._notices.pop(step.key, None):
            step.result = Result([*notices, step.result or ""]).text
        self._answered.add(step.key)
        if further := cell.steps[1:]:
            self._further[self._ends[step.key]] = further
        for each in cell.steps:
            _link(each)

    def all_steps(self) -> list[Step]:
        """Give the draft's steps, with each script's further steps behind its first."""
        steps, placed, start = self._draft.run.steps, list[Step](), 0
        for end, further in sorted(self._further.items()):
            placed += steps[start:end]
            placed += further
            start = end
        return placed + steps[start:]


def _link(step: Step) -> None:
    if step.tool == "spawn_agent":
        step.child = step.child or string(dig(parsed(step.result), "agent_id"))
