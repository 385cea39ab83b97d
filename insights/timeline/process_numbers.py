"""Find calls that are the same but for the number of a process or a session.

Such a number names a target of its own, unless one call hands out a new one each time, or the agent counts
upwards through numbers that nothing gave it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Kind, Step
from insights.timeline.counters import FEWEST, FEWEST_UNNAMED
from insights.timeline.cues import mentions
from insights.timeline.progress import failed
from insights.timeline.roles import Role, role_of
from insights.timeline.under_way import is_under_way
from insights.timeline.words import LONGEST, cut

# Characters. A call about a process is short.
_LONGEST_CALL = 400
# Steps before a call in which its number may have been handed out: a round of the longest cycle, with talk.
_REACH = 18
_ABOUT_A_PROCESS = lazy(r"(?<!s)kill|\bps |\bwait |(?<![a-o])pid|proc|session|shell_?id|bash_?id", re.I)
_PROCESS_CUES = ("kill", "ps ", "wait ", "pid", "proc", "session", "shell", "bash")
_WITHOUT_IDS = (Action.EDIT, Action.PLAN, Action.DELEGATE)
_WORD = lazy(r"\w+")
_HAS_DIGIT = lazy(r"\d")


class Renumbered(NamedTuple):
    number: str
    asked: str  # equal for calls that ask the same but for their number


class Named:
    """The words that a run's prompts and results gave the agent, read when first asked for."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps

    def holds_last(self, numbers: dict[int, str]) -> bool:
        """Whether the number in the last of these calls had been given before it."""
        last = max(numbers)
        return all(self._first_at.get(word, last) < last for word in _WORD.findall(numbers[last]))

    @cached_property
    def _first_at(self) -> dict[str, int]:
        first: dict[str, int] = {}
        for i, step in reversed(list(enumerate(self._steps))):
            told = step.text if step.kind is Kind.PROMPT else step.result or ""
            first |= dict.fromkeys(_WORD.findall(told), i)
        return first


def text_of_call(step: Step, act: Act) -> str:
    """Write a short call that could hold an id. Empty for any other step."""
    if act.signature is None or act.action in _WITHOUT_IDS:
        return ""
    text = act.command or (act.target if act.action is Action.READ else f"{step.tool} {step.arguments}")
    return text if len(text) <= _LONGEST_CALL else ""


def is_about_a_process(text: str, act: Act) -> bool:
    if act.action is Action.READ:  # a file may be named for anything
        return ".output" in text or "/proc/" in text
    return act.action is Action.POLL or (
        mentions(text, _PROCESS_CUES) and bool(_ABOUT_A_PROCESS.search(text))
    )


def renumbered(
    steps: Sequence[Step], acts: Sequence[Act], named: Named, answer: Callable[[int], str | None]
) -> dict[int, Renumbered]:
    """Find the calls whose number makes no difference. `answer` masks a result, counters included."""
    calls = list(map(text_of_call, steps, acts))
    cut_once = cache(cut)  # a poll is asked in the same words many times

    def source(index: int, number: str) -> Hashable:
        """Say which call handed out a number, in what answer, and where in it. None if no call just did."""
        for i in range(index - 1, max(index - _REACH, 0) - 1, -1):
            result = steps[i].result or ""
            if len(result) > LONGEST or number not in result or number in cut_once(calls[i]):
                continue
            if number in (parts := cut(result)):
                if answer(i) is None or role_of(steps[i], acts[i]) is Role.MOVES_ON:
                    return None
                return acts[i].signature, answer(i), parts.index(number)
        return None

    numbered = {
        i: text
        for i, text in enumerate(calls)
        if text and is_about_a_process(text, acts[i]) and _HAS_DIGIT.search(text)
    }
    found: dict[int, Renumbered] = {}
    for form, numbers in _alike_but_for_a_number(numbered):
        sources = {i: source(i, number) for i, number in numbers.items()}
        if not any(sources.values()) and _counts_upwards(steps, acts, named, numbers):
            sources = dict.fromkeys(numbers, "counted")
        found |= {i: Renumbered(numbers[i], repr((form, each))) for i, each in sources.items() if each}
    return found


def _alike_but_for_a_number(texts: dict[int, str]) -> Iterator[tuple[Hashable, dict[int, str]]]:
    """Give what the calls of each group share, and the number in each."""
    if len(distinct := set(texts.values())) < FEWEST:
        return
    parts = {text: cut(text) for text in distinct}
    forms = {
        text: tuple("" if _HAS_DIGIT.search(part) else part for part in parts[text]) for text in distinct
    }
    groups: dict[Hashable, dict[int, list[str]]] = defaultdict(dict)
    for i, text in texts.items():
        groups[forms[text]][i] = parts[text]
    for calls in groups.values():
        differing = {each for each in zip(*calls.values(), strict=True) if len(set(each)) > 1}
        if len(differing) == 1 and len(set(numbers := differing.pop())) >= FEWEST:
            form = tuple(part for part in next(iter(calls.values())) if part != numbers[0])
            yield form, dict(zip(calls, numbers, strict=True))


def _counts_upwards(
    steps: Sequence[Step], acts: Sequence[Act], named: Named, numbers: dict[int, str]
) -> bool:
    """Whether the calls try one number after another, which nobody named, and get nowhere."""
    values = list(numbers.values())
    if len(values) < FEWEST_UNNAMED or not all(value.isdecimal() for value in values):
        return False
    if not all(int(before) < int(after) for before, after in pairwise(values)):
        return False
    if not all(failed(steps[i], acts[i]) or is_under_way(steps[i].result or "") for i in numbers):
        return False
    return not named.holds_last(numbers)
