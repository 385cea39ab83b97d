"""Find the specific failures of one run, each with its detour and the way out that the run found."""

import re
import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ingest.actions import Action
from ingest.actions.shapes import shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.lazy import lazy
from ingest.trace import Author, Outcome
from ingest.trace.unknown import GAP, PUBLISHERS_MARK, is_redacted, with_redacted_as
from insights.detectors.shared.exit_status import is_an_answer
from insights.text.phrases import clip
from insights.timeline.failures import Failure, Fault, failure_of, is_red, names_a_cause
from insights.timeline.recovery import Recovery, culprit, recover
from insights.timeline.timeline import Timeline
from insights.timeline.tries import has_failed, has_passed, is_unsure

# A pipe hides a command's exit status. A longer result than this did more than complain.
PIPED_FAILURE_LENGTH = 600
# Mending what a hook found takes this many times more calls than mending a call.
HOOK_PATIENCE = 4
# A failure that a run has not got past after so many tries is a loop, and is searched no further.
MAX_SEARCHES = 10
CALL_LENGTH = 200
# A command that had nothing to do says so within this many characters. After more, it did something.
IDLE_OUTPUT_LENGTH = 300
# With a digit, a publisher's mark is a particular of an error line, as an id is, and none of its words.
_PARTICULAR = f"{PUBLISHERS_MARK}0"
_TRIMMING = lazy(r"(?: 2>&1)?(?: \| (?:head|tail)(?: -n)?(?: -?\d{1,6})?)?$")
# A shell's own complaint, at the start of a line or of a JSON string. In a log that was fetched, a time or a
# job's name comes first.
_SHELL_LACKS = lazy(
    r"""(?:^|"|\\n)((?:[\w/]{0,20}sh|\(eval\)):(?: line |\s)?\d{0,5}:? ?"""
    r"(?:command not found: ([\w.+-]{1,60})|([\w.+-]{1,60}): command not found))",
    re.MULTILINE,
)
# How commands say that they did nothing, as in "nothing to install" and "no tests ran".
_NOTHING_DONE = lazy(r"(?i)\bnothing to \w|\bno (?:\w{1,20} ){1,2}(?:ran|configured|matched|to run)\b")


class Facts(Struct, frozen=True, omit_defaults=True):
    """A failure, and a way out of it."""

    fault: Fault
    name: str  # the command, module, task, flag, path or hook
    error: str
    failed: str
    shape: str  # of the failed command, or the tool
    worked: str = ""
    first: tuple[str, ...] = ()  # calls that had to come before the one that worked
    swap: tuple[str, str] | None = None  # where only its start changed: "rspec", "bundle exec rspec"
    shell: bool = True  # whether the calls are shell commands
    # What most runs changed: an option, "NAME=" for a variable or argument, "cd web", "without -P".
    change: str = ""
    idle: str = ""  # the line in which the call that worked said that it had nothing to do

    @property
    def program(self) -> str:
        return self.shape.partition(" ")[0]

    @property
    def program_matters(self) -> bool:
        """Whether the same failure from another program is another problem, as a refused word is."""
        return self.fault in (Fault.FLAG, Fault.TASK)


class Incident(Struct, array_like=True):
    fingerprint: str
    facts: Facts
    failed: list[int]
    detour: list[int] = []
    worked: int | None = None
    changes: list[str] = []
    first: tuple[int, ...] = ()  # the set-up calls before the one that worked
    partly: list[int] = []  # failed calls whose other commands worked, and which were not wasted


def incidents_of(timeline: Timeline, window: int) -> list[Incident]:
    """List a run's specific failures, each with the way out if the run found one.

    `window` is how many calls after a failure may hold the way out. A person's prompt ends the search.
    """
    own = timeline.tool_steps
    failures = {i: failure for i in own if (failure := _failure(timeline, i))}
    partly = {i: lacked for i in own if i not in failures and (lacked := _lacked_in_batch(timeline, i))}
    failures = dict(sorted((failures | partly).items()))
    if not failures:
        return []
    groups = defaultdict(list)
    for i, failure in failures.items():
        groups[failure.fingerprint].append(i)
    prompts = [i for i, step in enumerate(timeline.steps) if step.author is Author.PERSON]
    prompts.append(len(timeline.steps))
    incidents = []
    for fingerprint, failed in groups.items():
        incident = Incident(fingerprint, _facts(timeline, failed[0], failures[failed[0]]), failed)
        incident.partly = [i for i in failed if i in partly and len(timeline.acts[i].parts) > 1]
        incidents.append(incident)
        for i in failed[:MAX_SEARCHES]:
            failure, start, end = failures[i], bisect_right(own, i), prompts[bisect_right(prompts, i)]
            reach = window * (HOOK_PATIENCE if failure.fault is Fault.HOOK else 1)
            later = [j for j in own[start : start + reach] if j < end and not _siblings(timeline, i, j)]
            passed = [j for j in later if j not in failures and has_passed(timeline, j)]
            if recovery := _known(timeline, recover(timeline, i, failure, passed)):
                incident.facts = _facts(timeline, i, failure, recovery)
                incident.worked, incident.changes = recovery.step, sorted(recovery.changes)
                incident.first = recovery.first
                incident.detour = [
                    j for j in later if j < recovery.step and _looks_into(timeline, j, failure)
                ]
                break
    return incidents


def _failure(timeline: Timeline, i: int) -> Failure | None:
    step, act = timeline.steps[i], timeline.acts[i]
    if not step.result or act.action is Action.PLAN:
        return None
    if has_failed(timeline, i) and not (step.outcome is Outcome.UNKNOWN and "||" in act.command):
        unlikely = [Fault.OTHER] if act.action is Action.EDIT else []  # a slip that the tool itself explains
    elif act.action is Action.RUN and is_unsure(timeline, i) and len(step.result) <= PIPED_FAILURE_LENGTH:
        if "||" in act.command:
            return None  # it was expected
        if not names_a_cause(with_redacted_as(_PARTICULAR, step.result)):
            return None
        unlikely = [Fault.OTHER, Fault.PATH]
    else:
        return None
    if is_an_answer(step, act):
        return None
    if act.action is Action.READ and GAP in act.target:
        unlikely.append(Fault.OTHER)  # "no such file", of a file that is not known
    result, cwd = (with_redacted_as(_PARTICULAR, text) for text in (step.result, timeline.run.cwd or ""))
    failure = failure_of(result, act.paths[0] if act.paths else "", cwd)
    if not failure or failure.fault in unlikely or _PARTICULAR.lower() in failure.name.lower():
        return None
    failure = failure._replace(line=failure.line.replace(_PARTICULAR, GAP))
    return failure if not act.command or culprit(act, failure) else None


def _lacked_in_batch(timeline: Timeline, i: int) -> Failure | None:
    """Find a program of the call's own that the shell did not find, amid the output of other commands."""
    result, script = timeline.steps[i].result or "", timeline.acts[i].command
    if not script or "command not found" not in result or timeline.steps[i].outcome is Outcome.DECLINED:
        return None
    lacked = {found[2] or found[3]: found[1] for found in _SHELL_LACKS.finditer(result)}
    for command in parse(script) if lacked else ():
        name, *arguments = unwrapped(command.words) or [""]
        is_probe = (
            arguments in (["--version"], ["--help"]) or "||" in script[command.end :].partition("\n")[0]
        )
        if name in lacked and not is_probe and not is_redacted(name):
            return Failure(Fault.COMMAND, name, lacked[name])
    return None


def _known(timeline: Timeline, recovery: Recovery | None) -> Recovery | None:
    """Keep of a way out what is known. None if it lay in what a publisher took out."""
    if not recovery or any(is_redacted(timeline.acts[i].command) for i in recovery.first):
        return None
    changes = {change for change in recovery.changes if not is_redacted(change) and GAP not in change}
    swap = None if any(map(is_redacted, recovery.swap or ())) else recovery.swap
    return recovery._replace(changes=changes, swap=swap) if changes or not recovery.changes else None


def _siblings(timeline: Timeline, failed: int, i: int) -> bool:
    """Whether a call was sent together with the failed one, and so is no answer to it."""
    return timeline.call_of[i] is not None and timeline.call_of[i] == timeline.call_of[failed]


def _looks_into(timeline: Timeline, i: int, failure: Failure) -> bool:
    """Whether a call was spent on the failure, and not on other work in between."""
    act = timeline.acts[i]
    if failure.fault in (Fault.HOOK, Fault.OTHER) or act.changes:
        return False
    if act.action is not Action.SEARCH and (
        act.action is not Action.RUN or is_red(timeline.steps[i].result or "")
    ):
        return False
    word = failure.name.rpartition("/")[2].partition(".")[0]
    return len(word) > 1 and word in act.target


def _call(timeline: Timeline, i: int, words: Sequence[str] = ()) -> str:
    """Write a call on one line. Of a long script, only the command in `words` is kept."""
    step, act = timeline.steps[i], timeline.acts[i]
    if act.command:
        long = "\n" in act.command or len(act.command) > CALL_LENGTH
        return _TRIMMING.sub("", clip(shlex.join(words) if long and words else act.command, CALL_LENGTH))
    if act.action is Action.CALL and isinstance(step.arguments, dict):
        fields = " ".join(f"{key}={clip(str(value), 40)}" for key, value in step.arguments.items())
        return clip(f"{step.tool} {fields}", CALL_LENGTH)
    return clip(f"{step.tool} {act.target.removeprefix(step.tool)}", CALL_LENGTH)


def _facts(timeline: Timeline, i: int, failure: Failure, recovery: Recovery | None = None) -> Facts:
    words = culprit(timeline.acts[i], failure)
    shape = shape_of(words)[0] if words else timeline.steps[i].tool
    failed = _call(timeline, i, words)
    worked = _call(timeline, recovery.step, recovery.words) if recovery else ""
    if failure.fault is Fault.HOOK:  # a commit's message is beside the point
        failed, worked = shape, worked and shape
    return Facts(
        fault=failure.fault,
        name=failure.name,
        error=failure.line,
        failed=failed,
        shape=shape,
        worked=worked,
        first=tuple(_call(timeline, j) for j in recovery.first) if recovery else (),
        swap=recovery.swap if recovery else None,
        shell=bool(words),
        idle=_idle_line(timeline, recovery.step, shape.partition(" ")[0]) if recovery and words else "",
    )


def _idle_line(timeline: Timeline, i: int, program: str) -> str:
    """Find where a command says that it did nothing. Among several commands, the line must name it."""
    alone = len(timeline.acts[i].parts) <= 1
    lines = (timeline.steps[i].result or "")[:IDLE_OUTPUT_LENGTH].splitlines()
    own = (line for line in lines if alone or line.lstrip().startswith((f"{program} ", f"{program}:")))
    return clip(next(filter(_NOTHING_DONE.search, own), ""), CALL_LENGTH)
