"""How an agent got past a failure: the call that then worked, and what it did differently."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ingest.actions import Act, Action
from ingest.actions.shapes import program, shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.trace import Outcome, Step
from insights.detectors.failures import Failure, Fault
from insights.detectors.timeline import Timeline

# They look around or arrange the shell, and are never what the agent set out to do.
_ASIDES = frozenset(
    ["cd", "pushd", "echo", "printf", "pwd", "which", "where", "whereis", "type", "command", "export", "source", ".", "set", "true", "test", "[", "sleep"]
)
# These get past a check by turning it off, which is nothing to teach an agent.
_BYPASS = re.compile(r"--no-verify|--force(?![\w-])|--insecure|\bHUSKY=0|\bSKIP=|\bcommit -n\b")
_SETTING = re.compile(r"(?<!\S)[A-Z][A-Z\d_]{1,40}=")
# What a command is, shows in its first words.
_WORDS = 30


class Recovery(NamedTuple):
    step: int  # the call that worked
    first: tuple[int, ...]  # what had to be done before it
    changes: frozenset[str]  # what was different, in a form that can be compared between runs
    swap: tuple[str, str] | None  # the word that failed and the words that took its place


def recover(timeline: Timeline, failed: int, failure: Failure, later: Sequence[int]) -> Recovery | None:
    """`later` holds the calls that followed and did not fail."""
    before = timeline.acts[failed]
    tried = _culprit(before, failure)
    for position, i in enumerate(later):
        after = timeline.acts[i]
        again = (
            next((words for words in _work(after) if _retries(tried, words, failure)), []) if tried else []
        )
        if again and not _same_purpose(before, after, failure):
            continue
        if not again and not _same_call(timeline, failed, i, failure):
            continue
        if set(_BYPASS.findall(after.command)) - set(_BYPASS.findall(before.command)):
            return None
        between = later[:position]
        changes = _changes(timeline, failed, i, failure, set(again) - set(tried))
        first = () if changes and failure.fault is Fault.COMMAND and again != tried else None
        if first is None:
            first = tuple(j for j in between if _prepares(timeline, j, before, failure))[-2:]
        edited = any(timeline.acts[j].action is Action.EDIT for j in between)
        if failure.fault is Fault.OTHER and edited:
            return None  # the code was at fault, and was mended
        changes |= {timeline.acts[j].shape for j in first}
        if changes or failure.fault is Fault.HOOK:
            return Recovery(i, first, frozenset(changes), _swap(tried, again, failure))
        return None  # it passed by itself, or after an edit
    return None


def _commands(act: Act) -> list[list[str]]:
    return [unwrapped(each.words)[:_WORDS] for each in parse(act.command) if each.words]


def _work(act: Act) -> list[list[str]]:
    """The simple commands of a call, less those that only look around."""
    asks = {"--version", "--help"}
    return [words for words in _commands(act) if words[0] not in _ASIDES and asks.isdisjoint(words)]


def _culprit(act: Act, failure: Failure) -> list[str]:
    """The simple command that failed: the one that names what was missing, else the call's last main one."""
    work = _work(act)
    if failure.fault is Fault.HOOK:
        return next((words for words in work if shape_of(words)[1] in ("git commit", "git push")), [])
    if failure.fault is Fault.COMMAND and (own := [words for words in work if words[0] == failure.name]):
        return own[0]
    naming = [words for words in work if failure.name in words]
    main = [words for words in work if shape_of(words)[0] in act.shape.split(" && ")]
    return (naming or main or work or [[]])[-1]


def _retries(tried: list[str], words: list[str], failure: Failure) -> bool:
    """Whether a command is another go at the one that failed."""
    if failure.fault is Fault.PATH and any(_leaf(failure.name) == _leaf(word) for word in tried[1:]):
        return _program(tried) == _program(words) and any(_alike(failure.name, word) for word in words[1:])
    if failure.fault is Fault.TASK:
        return _program(tried) == _program(words) and words != tried[: len(words) - 1] and len(words) > 1
    if shape_of(tried)[1] == shape_of(words)[1]:
        return True
    if failure.fault not in (Fault.COMMAND, Fault.MODULE):
        return False
    # Another program for the same job, or the same one started another way.
    operands = {word for word in tried[1:] if not word.startswith("-")}
    if operands:
        return operands <= set(words) and ("install" in tried or "install" not in words)
    return False


def _program(words: list[str]) -> str:
    return shape_of(words)[1].partition(" ")[0]


def _same_purpose(before: Act, after: Act, failure: Failure) -> bool:
    """Reading a script is not another way to run it."""
    return after.action is before.action or (failure.fault is not Fault.MODULE and after.action is Action.RUN)


def _same_call(timeline: Timeline, failed: int, i: int, failure: Failure) -> bool:
    """Whether a call is another go at one that was not a shell command."""
    before, after = timeline.acts[failed], timeline.acts[i]
    if before.command or before.action is not after.action:
        return False
    if failure.fault is Fault.PATH:
        return any(_alike(failure.name, path) for path in after.paths or after.target.split()[-1:])
    return before.shape == after.shape and before.paths == after.paths


def _leaf(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name.lower()


def _alike(wrong: str, right: str) -> bool:
    """The same name in another folder, with another ending, or spelt out."""
    one, other = (_leaf(path).lstrip(".").partition(".")[0] for path in (wrong, right))
    shorter, longer = sorted((one, other), key=len)
    return one == other != "" or (len(shorter) > 2 and longer.startswith(shorter))


def _prepares(timeline: Timeline, i: int, failed: Act, failure: Failure) -> bool:
    """Whether a call between the failure and the success may be what made the difference."""
    act = timeline.acts[i]
    if timeline.steps[i].outcome is Outcome.ERROR:
        return False
    if act.action is Action.READ:
        return failed.action is Action.EDIT and not failed.command and act.paths == failed.paths
    if act.action is Action.CALL:
        return not failed.command and act.changes
    if act.action is not Action.RUN or not failed.command:
        return False
    if failure.fault is Fault.HOOK:
        return not any(part.startswith("git") for part in act.parts) and bool(_work(act))
    return act.changes or (failure.fault is Fault.OTHER and bool(_work(act)))


def _changes(timeline: Timeline, failed: int, i: int, failure: Failure, added: set[str]) -> set[str]:
    before, after = timeline.acts[failed], timeline.acts[i]
    if failure.fault is Fault.HOOK:
        return set()
    if not before.command:
        if failure.fault is Fault.PATH:
            return {after.target} - {before.target}
        return _changed_fields(timeline.steps[failed], timeline.steps[i], failure)
    changes = _surroundings(timeline.steps[i], after) - _surroundings(timeline.steps[failed], before)
    if failure.fault is Fault.FLAG and before.signature != after.signature:
        changes.add(f"without {failure.name}")
    return changes | added


def _surroundings(step: Step, act: Act) -> set[str]:
    """The folder and variables that a command was run with, and the commands that prepared for it."""
    commands = _commands(act)
    found = {f"cd {_leaf(words[-1])}" for words in commands if words[0] == "cd"}
    found |= {"source" for words in commands if words[0] in ("source", ".")}
    if isinstance(step.arguments, dict) and (folder := step.arguments.get("workdir")):
        found.add(f"cd {_leaf(str(folder))}")
    return found | set(_SETTING.findall(act.command.partition("\n")[0])) | set(act.parts[:-1])


def _changed_fields(before: Step, after: Step, failure: Failure) -> set[str]:
    """Arguments that were added or dropped, and new values of those that the error names."""
    if not isinstance(before.arguments, dict) or not isinstance(after.arguments, dict):
        return set()
    named = set(re.findall(r"\w+", failure.line))
    return {str(key) for key in before.arguments.keys() ^ after.arguments.keys()} | {
        f"{key}={str(value)[:40]}"
        for key, value in after.arguments.items()
        if key in named and before.arguments.get(key) != value
    }


def _swap(tried: list[str], again: list[str], failure: Failure) -> tuple[str, str] | None:
    """How to start a program, where that is all that changed: `rspec` and `bundle exec rspec`."""
    if failure.fault not in (Fault.COMMAND, Fault.MODULE) or not again:
        return None
    ends = [i + 1 for i, word in enumerate(again) if program(word) == program(tried[0])]
    if not ends and tried[1:] and again[1 - len(tried) :] == tried[1:]:
        ends = [len(again) - len(tried) + 1]
    start = " ".join(again[: ends[0]]) if ends else ""
    return (tried[0], start) if start not in ("", tried[0]) else None
