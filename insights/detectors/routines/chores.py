"""Cut a run into stretches of steps that a script could take over."""

from collections.abc import Iterator, Set
from enum import IntEnum
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct

from ingest.actions import Act, Action
from ingest.trace import Author, Kind, Outcome, Step
from insights.detectors.timeline import Timeline

# A longer command is mostly a message or a file's body, and every run's chores are stored.
COMMAND_CHARACTERS = 4_000

# Commands that only look around. They are searching and reading by another name.
_LOOKS = frozenset(
    [f"git {verb}" for verb in ["status", "diff", "log", "show", "blame", "rev-parse", "rev-list", "ls-tree", "merge-base"]]
    + ["read", "search", "wait", "ps", "pgrep", "lsof", "date", "whoami", "uname", "env", "printenv", "type", "command", "sort", "diff", "cmp"]
)
# Their shape says nothing of the code that they run.
_INTERPRETERS = frozenset(["python", "node", "bash", "sh", "zsh", "ruby", "perl", "php", "pwsh", "powershell", "shell", "exec"])
_INLINE = frozenset(["-c", "-e", "-E", "-p", "-r", "--eval", "-Command"])
# How an agent ends its turn, or loads instructions that somebody has saved already.
_HARNESS_TOOLS = frozenset(["submit", "finish", "done", "task_complete", "mark_task_complete", "skill", "activate_skill"])


class Role(IntEnum):
    WORK = 0  # a command or a named tool
    LOOK = 1  # a search, a read or a pause
    EDIT = 2


class Chore(Struct, frozen=True, array_like=True):
    """One step. Two chores with one `shape` are the same step, arguments aside."""

    index: int
    shape: str
    role: Role
    call: int | None  # the model call that issued it
    start: float | None
    seconds: float | None
    action: Action
    tool: str
    text: str  # the command, a named tool's arguments as JSON, or the file, pattern or address
    shell: bool
    whole: bool  # false if `text` was cut


def stretches(timeline: Timeline) -> Iterator[list[Chore]]:
    """A person's prompt ends a stretch, and so does a step that failed or that needed the model's thought."""
    stretch: list[Chore] = []
    written: set[str] = set()
    for index, (step, act) in enumerate(zip(timeline.steps, timeline.acts, strict=True)):
        if act.action is Action.EDIT:
            written.update(PurePosixPath(path).name for path in act.paths)
        if index in timeline.inherited or _passed_over(step, act):
            continue
        role = _role(step, act, written)
        if role is None:
            yield stretch
            stretch = []
            continue
        shape = f"edit {act.target}" if role is Role.EDIT else act.shape
        if role is not Role.WORK and stretch and stretch[-1].shape == shape:
            continue  # how many reads or edits it takes differs from run to run
        stretch.append(_chore(timeline, index, shape, role))
    yield stretch


def commands(shape: str) -> set[str]:
    """The commands of a step that do more than look."""
    return {part for part in shape.split(" && ") if part not in _LOOKS and not part.endswith(" --version")}


def _passed_over(step: Step, act: Act) -> bool:
    if step.kind is Kind.PROMPT:
        return step.author is Author.HARNESS
    return act.action in (Action.SAY, Action.PLAN, Action.POLL)


def _role(step: Step, act: Act, written: Set[str]) -> Role | None:
    if step.outcome in (Outcome.ERROR, Outcome.DECLINED) or act.signature is None:
        return None
    match act.action:
        case Action.READ | Action.SEARCH | Action.FETCH | Action.WAIT:
            return Role.LOOK
        case Action.EDIT if act.paths:
            return Role.EDIT
        case Action.CALL if step.tool.lower() not in _HARNESS_TOOLS:
            return Role.WORK
        case Action.RUN if not any(_improvised(part, written) for part in act.parts or [act.shape]):
            return Role.WORK if commands(act.shape) else Role.LOOK
    return None


def _improvised(shape: str, written: Set[str]) -> bool:
    """Whether it runs code that the model wrote for the occasion."""
    last = shape.rpartition(" ")[2]
    return last in _INTERPRETERS or last in _INLINE or last in written


def _chore(timeline: Timeline, index: int, shape: str, role: Role) -> Chore:
    step, act = timeline.steps[index], timeline.acts[index]
    shell = bool(act.command) and role is not Role.EDIT
    text = act.command if shell else act.target
    if act.action is Action.CALL:
        text, shell = msgspec.json.encode(step.arguments).decode(), False
    return Chore(
        index,
        shape,
        role,
        timeline.call_of[index],
        step.at,
        step.seconds,
        act.action,
        step.tool,
        text[:COMMAND_CHARACTERS],
        shell,
        whole=len(text) <= COMMAND_CHARACTERS,
    )
