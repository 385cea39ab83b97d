"""Which calls look at the file that a background task writes its output to."""

from collections.abc import Sequence

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Author, Step
from insights.timeline.output_files import NOTICE, files_written
from insights.timeline.words import unquoted

# Claude Code keeps each task's output in `tasks/ID.output`.
_TASK_FILE = lazy(r"\btasks[/\\]{1,4}([\w-]{1,80}\.output)\b")
_DETACHED = lazy(r"(?<![&>|])&(?![&>])")
_BACKGROUND_FIELDS = ("run_in_background", "is_background", "isBackground", "background")
_ENDED = lazy(r"\b(?:completed|finished|failed|killed|stopped|exited)\b")
_FILE_NAME = lazy(r"[\w.-]+")
_LOOKS = (Action.READ, Action.SEARCH)
_STARTS_WORK = (Action.RUN, Action.CALL, Action.DELEGATE)


def looks_at_output(steps: Sequence[Step], acts: Sequence[Act]) -> dict[int, str]:
    """Find the reads and searches of a task's output, each with its file's name, until the task has ended."""
    looks = {}
    written: set[str] = set()
    ended: set[str] = set()
    for i, (step, act) in enumerate(zip(steps, acts, strict=True)):
        if name := _looked_at(act, written):
            if name not in ended:
                looks[i] = name
        elif step.author is Author.HARNESS:
            if _ENDED.search(notice := step.text[:NOTICE]):
                ended.update(_TASK_FILE.findall(notice), written.intersection(_FILE_NAME.findall(notice)))
        elif act.signature and (files := _output_files(step, act)):
            written |= files
            ended -= files
    return looks


def is_claude_codes(name: str) -> bool:
    return name.endswith(".output")


def is_detached(step: Step, act: Act) -> bool:
    """Whether a call asks for its work to be left running."""
    fields = step.arguments if isinstance(step.arguments, dict) else {}
    if any(fields[name] is True for name in fields.keys() & _BACKGROUND_FIELDS):
        return True
    command = act.command[:NOTICE]
    return "&" in command and "<<" not in command and bool(_DETACHED.search(unquoted(command)))


def _looked_at(act: Act, written: set[str]) -> str | None:
    """Name the output file that a call looks at. A task's own file is good for nothing else."""
    only_looks = act.action in _LOOKS
    if not only_looks and (act.action is not Action.RUN or act.changes):
        return None
    text = (act.command or " ".join(act.paths) or act.target)[:NOTICE]
    if ".output" in text and (found := _TASK_FILE.search(text)):
        return found[1]
    names = _FILE_NAME.findall(text) if only_looks and written else []
    return next(filter(written.__contains__, names), None)


def _output_files(step: Step, act: Act) -> set[str]:
    """Name the files to which a call sends the output of work that it leaves running."""
    if act.action not in _STARTS_WORK:
        return set()
    result = (step.result or "")[:NOTICE]
    in_background = "background" in result or is_detached(step, act)
    return files_written(act.command[:NOTICE], result) if in_background else set()
