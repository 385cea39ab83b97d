"""Cut a run into stretches of steps that a script could take over."""

from collections.abc import Iterator, Mapping, Set
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ingest.actions import Act, Action
from ingest.actions.shapes import names, program
from ingest.trace import Author, Kind, Outcome, Step
from ingest.trace.unknown import GAP
from insights.detectors.routine.dependence import Dependence
from insights.detectors.routine.folders import shell_folders
from insights.detectors.routine.vocabulary import (
    is_coding,
    is_inline,
    is_listing,
    runs_a_check,
    without_looks,
)
from insights.timeline.failures import is_red
from insights.timeline.loops import is_garbled
from insights.timeline.tasks import tasks
from insights.timeline.timeline import Timeline

# A longer command is mostly a message or a file's body, and every run's chores are stored.
COMMAND_CHARACTERS = 4_000

# How an agent ends its turn, or loads instructions that somebody has saved already.
_HARNESS_TOOLS = names("submit finish done task_complete mark_task_complete skill activate_skill")
_PASSED_OVER = (Action.SAY, Action.PLAN, Action.POLL)
_NEVER_SHELL = (Action.EDIT, Action.CALL)


class Role(IntEnum):
    WORK = 0  # a command or a named tool
    LOOK = 1  # a search, a read or a pause
    EDIT = 2


class Move(Struct, frozen=True, array_like=True):
    """One tool call."""

    index: int
    call: int | None  # the model call that issued it
    start: float | None
    seconds: float | None
    text: str  # the shell command, a named tool's arguments as JSON, or the file, pattern or address
    shell: bool
    whole: bool  # false if `text` was cut, or some of the input is unknown
    # The folder and text of each shell command. None, to save room, for `text` in the run's own folder.
    placed: tuple[tuple[str, str], ...] | None = None
    led_by: int | None = None  # the step whose result the model had to read to make this call


class Chore(Struct, frozen=True, array_like=True):
    """Consecutive calls of one shape. How many it takes, such as one test file or three, varies by run."""

    shape: str
    role: Role
    action: Action
    tool: str
    moves: list[Move]


class _Call(NamedTuple):
    """A call that a script could make."""

    stretch: int
    role: Role
    shape: str
    failed: bool
    retries: bool  # the call before it failed


def stretches(timeline: Timeline) -> list[list[Chore]]:
    """Group a run's calls into stretches of chores, and keep those with work of two shapes or more."""
    calls = dict(_calls(timeline))
    chores = _chores(calls)
    if not (wanted := {index for stretch in chores for indexes in stretch for index in indexes}):
        return []
    moves = dict(_moves(timeline, calls, wanted))

    def chore(indexes: list[int]) -> Chore:
        call, step, act = calls[indexes[0]], timeline.steps[indexes[0]], timeline.acts[indexes[0]]
        return Chore(call.shape, call.role, act.action, step.tool, [moves[index] for index in indexes])

    return [list(map(chore, stretch)) for stretch in chores]


def _calls(timeline: Timeline) -> Iterator[tuple[int, _Call]]:
    """Give the calls that a script could make, by step.

    A person's prompt ends a stretch, and so does a step that needed thought or failed for good.
    """
    stretch = 0
    written: set[str] = set()
    failed = None
    for index, (step, act) in enumerate(zip(timeline.steps, timeline.acts, strict=True)):
        if act.changes:
            written.update(map(program, act.paths))
        if index in timeline.inherited or _passed_over(step, act):
            continue
        role = _role(step, act, written)
        retries = failed is not None
        stretch += role is None or failed not in (None, act.shape)
        failed = act.shape if _went_wrong(step, act) else None
        if role is not None:
            shape = f"edit {act.target}" if role is Role.EDIT else without_looks(act.shape)
            yield index, _Call(stretch, role, shape, failed is not None, retries)


def _chores(calls: Mapping[int, _Call]) -> list[list[list[int]]]:
    """List the steps of each chore, for each stretch that is kept."""
    passed = (index for index, call in calls.items() if not call.failed)
    every = (
        [list(chore) for _, chore in groupby(stretch, lambda index: calls[index].shape)]
        for _, stretch in groupby(passed, lambda index: calls[index].stretch)
    )
    return [
        chores
        for chores in every
        if len({calls[first].shape for first, *_ in chores if calls[first].role is Role.WORK}) > 1
    ]


def _moves(timeline: Timeline, calls: Mapping[int, _Call], wanted: Set[int]) -> Iterator[tuple[int, Move]]:
    """Describe the `wanted` calls, by step. The others only show what the model knew by then."""
    folders, dependence = shell_folders(timeline), Dependence(timeline)
    for index, step in enumerate(timeline.steps[: max(wanted) + 1]):
        if index in calls:
            text = _text(step, timeline.acts[index])
            if index in wanted:
                led_by = dependence.led_to(index, text[:COMMAND_CHARACTERS], calls[index].retries)
                yield index, _move(timeline, index, text, folders.get(index), led_by)
            dependence.note(index, text[:COMMAND_CHARACTERS])
        elif step.kind is Kind.PROMPT:
            dependence.hear(index)


def _went_wrong(step: Step, act: Act) -> bool:
    """Whether a call failed. A check that is piped to `tail` says so only in its output."""
    if step.outcome is Outcome.ERROR:
        return True
    return act.action is Action.RUN and runs_a_check(act.shape) and is_red(step.result or "")


def _passed_over(step: Step, act: Act) -> bool:
    if step.kind is Kind.PROMPT:
        return step.author is Author.HARNESS
    return act.action in _PASSED_OVER


def _role(step: Step, act: Act, written: Set[str]) -> Role | None:
    if step.outcome is Outcome.DECLINED or is_garbled(act):
        return None
    match act.action:
        case Action.READ | Action.SEARCH | Action.FETCH | Action.WAIT:
            return Role.LOOK
        case Action.EDIT if act.paths and GAP not in act.target:
            return Role.EDIT
        case Action.CALL if step.tool.lower() not in _HARNESS_TOOLS and not is_coding(act.shape):
            return Role.WORK
        case Action.RUN if not any(_improvised(part, written) for part in act.parts or [act.shape]):
            return Role.WORK if tasks(act.shape) and not is_listing(act.shape, act.command) else Role.LOOK
    return None


def _improvised(task: str, written: Set[str]) -> bool:
    """Whether it writes code, or runs code that the model wrote for the occasion."""
    return is_coding(task) or is_inline(task) or task.rpartition(" ")[2] in written


def _is_shell(act: Act) -> bool:
    return bool(act.command) and act.action not in _NEVER_SHELL


def _text(step: Step, act: Act) -> str:
    if act.action is Action.CALL:
        return msgspec.json.encode(step.arguments, order="sorted").decode()
    return act.command if _is_shell(act) else act.target


def _move(timeline: Timeline, index: int, text: str, folder: str | None, led_by: int | None) -> Move:
    step, act = timeline.steps[index], timeline.acts[index]
    shell = _is_shell(act)
    whole = len(text) <= COMMAND_CHARACTERS and act.signature is not None
    placed = ((folder, text),) if folder else act.placed
    return Move(
        index,
        timeline.call_of[index],
        step.at,
        step.seconds,
        text[:COMMAND_CHARACTERS],
        shell,
        whole,
        placed if shell and whole and placed != ((".", text),) else None,
        led_by,
    )
