"""Cut a run into stretches of steps that a script could take over."""

from collections.abc import Iterator, Set
from enum import IntEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ingest.actions import Act, Action
from ingest.actions.shapes import names, program
from ingest.trace import Author, Kind, Outcome, Step
from ingest.trace.unknown import GAP
from insights.detectors.routine.dependence import Dependence
from insights.detectors.routine.folders import shell_folders
from insights.detectors.routine.vocabulary import CHECKS, is_coding, is_inline, is_listing, job, without_looks
from insights.timeline.failures import is_red
from insights.timeline.loops import is_garbled
from insights.timeline.tasks import tasks
from insights.timeline.timeline import Timeline

# A longer command is mostly a message or a file's body, and every run's chores are stored.
COMMAND_CHARACTERS = 4_000

# How an agent ends its turn, or loads instructions that somebody has saved already.
_HARNESS_TOOLS = names("submit finish done task_complete mark_task_complete skill activate_skill")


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


def stretches(timeline: Timeline) -> Iterator[list[Chore]]:
    """Group a run's calls into stretches of chores.

    A person's prompt ends a stretch, and so does a step that needed thought or failed for good.
    """
    stretch: list[Chore] = []
    written: set[str] = set()
    failed = None
    folders = shell_folders(timeline)
    dependence = Dependence(timeline)
    for index, (step, act) in enumerate(zip(timeline.steps, timeline.acts, strict=True)):
        if act.changes:
            written.update(map(program, act.paths))
        if step.kind is Kind.PROMPT:
            dependence.hear(index)
        if index in timeline.inherited or _passed_over(step, act):
            continue
        role = _role(step, act, written)
        retries = failed is not None
        if role is None or failed not in (None, act.shape):
            yield stretch
            stretch = []
        failed = act.shape if _went_wrong(step, act) else None
        if role is None:
            continue
        move = _move(timeline, index, folders.get(index))
        if (led_by := dependence.led_to(index, move.text, retries)) is not None:
            move = replace(move, led_by=led_by)
        if failed is None:
            shape = f"edit {act.target}" if role is Role.EDIT else without_looks(act.shape)
            if not stretch or stretch[-1].shape != shape:
                stretch.append(Chore(shape, role, act.action, step.tool, []))
            stretch[-1].moves.append(move)
    yield stretch


def _went_wrong(step: Step, act: Act) -> bool:
    """Whether a call failed. A check that is piped to `tail` says so only in its output."""
    if step.outcome is Outcome.ERROR:
        return True
    checks = act.action is Action.RUN and not CHECKS.isdisjoint(map(job, tasks(act.shape)))
    return checks and is_red(step.result or "")


def _passed_over(step: Step, act: Act) -> bool:
    if step.kind is Kind.PROMPT:
        return step.author is Author.HARNESS
    return act.action in (Action.SAY, Action.PLAN, Action.POLL)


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


def _move(timeline: Timeline, index: int, folder: str | None) -> Move:
    step, act = timeline.steps[index], timeline.acts[index]
    shell = bool(act.command) and act.action not in (Action.EDIT, Action.CALL)
    if act.action is Action.CALL:
        text = msgspec.json.encode(step.arguments, order="sorted").decode()
    else:
        text = act.command if shell else act.target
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
    )
