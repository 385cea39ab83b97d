"""How an agent got past a failure: the call that then worked, and what it did differently."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ingest.actions import Act, Action
from ingest.actions.shapes import names, program, shape_of, unwrapped
from ingest.actions.syntax import parse
from ingest.actions.vocabulary import FOLDER
from ingest.lazy import lazy
from ingest.trace import Step
from insights.timeline.failures import Failure, Fault
from insights.timeline.tasks import is_check, is_query, tasks
from insights.timeline.timeline import Timeline

Words = list[str]

# They look around or arrange the shell, and are never what the agent set out to do.
_ASIDES = names(
    "cd pushd echo printf pwd which where whereis type command export source . set true test sleep"
)
# These get past a check by turning it off, which is nothing to teach an agent.
_BYPASS = lazy(r"--no-verify|--force(?![\w-])|--insecure|\bHUSKY=0|\bSKIP=|\bcommit -n\b|\bpush -f\b")
# They often end a chain of commands, and seldom are what broke it.
_LOOKS = ("git status", "git log", "git diff", "git show", "git branch", "git rev-parse")
# With one of these, a program runs the rest of its line: `docker compose exec web rspec`.
_RUNS = names("run exec --")
_LISTS_TASKS = ("run", "help", "tasks", "--list", "-l", "-T")
_SETTING = lazy(r"(?<!\S)[A-Z][A-Z\d_]{1,40}=")
_MISSING = (Fault.COMMAND, Fault.MODULE)
# What a command is shows in its first words.
_WORDS = 30
# More calls than this before a retry are other work, and not all set-up.
_MOST_SET_UP = 2


class Recovery(NamedTuple):
    step: int  # the call that worked
    words: Words  # the simple command in it that had failed; empty for any other tool
    first: tuple[int, ...]  # what had to be done before it
    changes: set[str]  # what was different, in a form that can be compared between runs
    swap: tuple[str, str] | None  # the word that failed and the words that took its place


def culprit(act: Act, failure: Failure) -> Words:
    """Pick the simple command that failed: the one that names what was missing, else the last main one."""
    work = _work(act)
    if failure.fault is Fault.HOOK:
        return next((words for words in work if shape_of(words)[1] in ("git commit", "git push")), [])
    starting = [words for words in work if words[0] == failure.name]
    naming = [words for words in work if failure.name in words]
    main = [words for words in work if shape_of(words)[0] in act.shape.split(" && ")]
    doing = [words for words in main if shape_of(words)[0] not in _LOOKS]
    return (starting or naming or doing or main or work or [[]])[-1]


def recover(timeline: Timeline, failed: int, failure: Failure, later: Sequence[int]) -> Recovery | None:
    """Find the retry that got past a failure, and what it changed. None if no retry teaches anything.

    `later` holds the calls that followed and did not fail.
    """
    before = timeline.acts[failed]
    tried = culprit(before, failure)
    for position, i in enumerate(later):
        after = timeline.acts[i]
        again = _retry(tried, before, after, failure) if tried else []
        if again or (not (before.command and after.command) and _same_errand(timeline, failed, i, failure)):
            between = later[:position]
            break
    else:
        return None
    if set(_BYPASS.findall(after.command)) - set(_BYPASS.findall(before.command)):
        return None
    swap = _swap(tried, again) if failure.fault in (*_MISSING, Fault.OTHER) and again else None
    if failure.fault is Fault.HOOK:
        changes = set()
    elif again:
        changes = _new_words(tried, again, failure) | ({swap[1]} if swap else set())
        changes |= _setting(timeline.steps[i], after) - _setting(timeline.steps[failed], before)
        dropped = failure.name in before.command.split() and failure.name not in after.command
        if dropped and failure.fault is not Fault.MODULE:
            changes.add(f"without {failure.name}")
    elif failure.fault is Fault.PATH:
        changes = {after.target} - {before.target}
    else:
        changes = _new_fields(timeline.steps[failed], timeline.steps[i], failure)
    first = () if changes else _preparation(timeline, failed, failure, between)
    changes |= {timeline.acts[j].shape for j in first}
    if first and failure.fault is Fault.OTHER and _is_all_set_up(timeline, between, first[-1]):
        first = tuple(between)
    return Recovery(i, again, first, changes, swap) if changes or failure.fault is Fault.HOOK else None


def _commands(act: Act) -> list[Words]:
    return [unwrapped(each.words)[:_WORDS] for each in parse(act.command) if each.words]


def _work(act: Act) -> list[Words]:
    """List the simple commands of a call, less those that only look around."""
    asks = {"--version", "--help"}
    return [words for words in _commands(act) if words[0] not in _ASIDES and asks.isdisjoint(words)]


def _retry(tried: Words, before: Act, after: Act, failure: Failure) -> Words:
    """Find the command in a later call that is another go at the one that failed."""
    # Reading a script is not another way to run it.
    same_work = after.action is before.action and after.changes <= before.changes
    core = shape_of(tried)[1]
    operands = {word for word in tried[1:] if not word.startswith("-")}
    for words in _work(after):
        shape = shape_of(words)[1]
        same_program = shape.split()[:1] == core.split()[:1]
        if failure.fault is Fault.PATH and any(_leaf(word) == _leaf(failure.name) for word in tried):
            retries = _alike(failure.name, words) and (same_program or same_work)
        elif failure.fault is Fault.TASK:
            related = same_program or (same_work and any(failure.name in word for word in words))
            retries = related and len(words) > 1 and words[-1] not in _LISTS_TASKS
        elif shape == core:
            # `python -c` with other code is another program.
            retries = " -" not in core or words[-1] == tried[-1]
        elif not _RUNS.isdisjoint(words) or shape.startswith(("bash ", "sh ")):
            retries = same_work and (operands or {tried[0]}) <= set(words)
        else:  # another program for the same job
            replaceable = failure.fault is Fault.OTHER or tried[0] == failure.name
            # Each has its own verb for it: `pip install yaml` and `uv add yaml`.
            has_verbs = not same_program and " " in core and " " in shape and before.changes
            objects = operands - set(core.split()) if has_verbs else set()
            needed = objects or operands
            retries = replaceable and same_work and bool(needed) and needed <= set(words)
        if retries:
            return words
    return []


def _same_errand(timeline: Timeline, failed: int, i: int, failure: Failure) -> bool:
    """Whether a call is another go at a failed one, where they are not both shell commands."""
    before, after = timeline.acts[failed], timeline.acts[i]
    if failure.fault is Fault.PATH:
        return before.action is after.action and _alike(
            failure.name, after.paths or after.target.split()[-1:]
        )
    return timeline.steps[failed].tool == timeline.steps[i].tool and before.paths == after.paths


def _leaf(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _alike(wrong: str, paths: Sequence[str]) -> bool:
    """Whether one has the same name: in another folder, with another ending, spelt out, or as a folder."""
    stem = _leaf(wrong).lstrip(".").partition(".")[0].lower()
    parts = (part.lstrip(".").lower() for path in paths for part in path.split("/")[-2:])
    return bool(stem) and any(part.startswith(stem) for part in parts)


def _new_words(tried: Words, again: Words, failure: Failure) -> set[str]:
    """Pick the new words that can account for the success. Arguments do not install what is missing."""
    if failure.fault in _MISSING:
        return {again[0]} - {tried[0]}
    new = {word[:80] for word in again if word not in tried}
    return {word for word in new if _alike(failure.name, [word])} if failure.fault is Fault.PATH else new


def _setting(step: Step, act: Act) -> set[str]:
    """Collect the folder and variables that a command was run with, and the commands before it."""
    commands = _commands(act)
    fields = step.arguments if isinstance(step.arguments, dict) else {}
    folders = [words[-1] for words in commands if words[0] == "cd"]
    folders += [str(fields[key]) for key in FOLDER if fields.get(key)]
    found = {f"cd {_leaf(folder)}" for folder in folders}
    found |= {"source" for words in commands if words[0] in ("source", ".")}
    found |= set(act.parts[:-1]) if act.changes and not act.paths else set()
    return found | set(_SETTING.findall(act.command.partition("\n")[0]))


def _new_fields(before: Step, after: Step, failure: Failure) -> set[str]:
    """Collect the arguments that were added or dropped, and new values of those that the error names."""
    old, new = (step.arguments if isinstance(step.arguments, dict) else {} for step in (before, after))
    named = set(re.findall(r"\w+", failure.line))
    return {f"without {key}" for key in old if key not in new} | {
        f"{key}={str(value)[:40]}" if key in old else f"{key}="
        for key, value in new.items()
        if key not in old or (key in named and old[key] != value)
    }


def _preparation(
    timeline: Timeline, failed: int, failure: Failure, between: Sequence[int]
) -> tuple[int, ...]:
    """Pick the calls before an unchanged retry that most likely made the difference."""
    acts = timeline.acts
    if not acts[failed].command:
        same = acts[failed].action is Action.CALL and failure.fault is Fault.OTHER
        return tuple(i for i in between if same and acts[i].action is Action.CALL)[-1:]
    commands = [i for i in between if acts[i].action is Action.RUN and _work(acts[i])]
    mended = any(acts[i].action is Action.EDIT for i in between)  # then the code was at fault
    if failure.fault is Fault.HOOK:
        report = (timeline.steps[failed].result or "").lower()
        ran = {acts[i].shape: i for i in commands if not acts[i].shape.startswith("git")}
        named = [i for shape, i in ran.items() if shape.split()[-1] in report]
        checks = [i for shape, i in ran.items() if is_check(shape) and not mended]
        return tuple(named or checks)[:_MOST_SET_UP]
    changing = [i for i in commands if acts[i].changes]
    if naming := [i for i in changing if failure.name in acts[i].command]:
        return (naming[-1],)
    settings = [i for i in between if acts[i].command.startswith(("export ", "source ", ". "))]
    if failure.fault is not Fault.OTHER:
        return tuple([i for i in changing if not acts[i].paths] or settings)[-1:]
    return () if mended else tuple(changing or commands or settings)[-1:]


def _is_all_set_up(timeline: Timeline, between: Sequence[int], known: int) -> bool:
    """Whether the few calls before a retry all prepare for it, as `known` does: start a server, fill it."""
    acts = [timeline.acts[i] for i in between]
    return len(acts) <= _MOST_SET_UP and all(
        act.action is timeline.acts[known].action
        and (_work(act) and tasks(act.shape) if act.command else not is_query(act.shape))
        for act in acts
    )


def _swap(tried: Words, again: Words) -> tuple[str, str] | None:
    """Find how a program's start changed, if it did: `rspec` and `bundle exec rspec`."""
    ends = [i + 1 for i, word in enumerate(again) if program(word) == program(tried[0])]
    # In `mise x hk -- hk install`, the program is the one that its arguments follow.
    ends.sort(key=lambda end: again[end : end + 1] != tried[1:2])
    if not ends and tried[1:] and again[1 - len(tried) :] == tried[1:]:
        ends = [len(again) - len(tried) + 1]
    start = " ".join(again[: ends[0]]) if ends else ""
    return (tried[0], start) if start not in ("", tried[0]) else None
