"""What agents did after a result was really cut or refused for its size, beside what they do anyway."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from statistics import fmean, median
from typing import NamedTuple

from ingest.actions import Action
from ingest.actions.vocabulary import WAITS_FOR
from ingest.trace import Kind
from insights.replay.assumptions import REFETCHING

_CUT = re.compile(
    r"\A(?:<persisted-output>|Warning: truncated output|Output too large|.{0,60}exceeds maximum allowed)"
    r"|\d+ (?:tokens|characters|lines) truncated(?:…|\])|KB limit\)"
)
_SAVED = re.compile(r"(?:[Ss]aved to|Full output): (\S+)")
_WORD = re.compile(r"\w{3,}")
_LOOKS = (Action.READ, Action.SEARCH, Action.RUN, Action.CALL, Action.FETCH)
_LARGE = 2500  # tokens. Whole results above it show what follows a large result that was not cut
_PREVIEW = 1500  # tokens. A cut result below it showed next to nothing
_CALLS = {True: 20, False: 5}  # that are searched for more of a file, and of other output
_SAME_WORDS = 0.4  # of two commands, for the second to be a narrower try at the first


class Sequel(NamedTuple):
    shown: int
    tokens: int
    calls: int


def report(samples):
    sequels = defaultdict(list)
    for sample in samples:
        timeline, sizes = sample.timeline, sample.layout.result_tokens()
        for index in timeline.tool_steps:
            act, is_cut = timeline.acts[index], bool(_CUT.search(timeline.steps[index].result or ""))
            if act.action in (*_LOOKS, Action.POLL) and sizes[index] and (is_cut or sizes[index] > _LARGE):
                how = "whole" if not is_cut else "cut" if sizes[index] > _PREVIEW else "withheld"
                sequels[act.action is Action.READ, how].append(_sequel(timeline, sizes, index))
    print("\nOutput limits: what followed a large result")
    for (is_file, how), found in sorted(sequels.items()):
        again = [each for each in found if each.calls]
        shown = median(each.shown for each in found)
        most, chance = (
            _most_due_to_the_cut(found, sequels[is_file, "whole"]),
            REFETCHING[is_file].chance_after(shown),
        )
        assumed = "" if how == "whole" else f" (at most {most:.0%} due to the cut; assumed {chance:.0%})"
        print(
            f"  {'file' if is_file else 'other':<6}{how:<9}{len(found):>5} results of {shown:>6,.0f} tokens: "
            f"{len(again) / len(found):.0%} fetched more{assumed}, "
            f"{fmean(each.tokens for each in again):,.0f} tokens "
            f"in {fmean(each.calls for each in again):.1f} calls"
        )


def _most_due_to_the_cut(cut, whole):
    """Of the results that would not have been followed up whole, the most that a cut has followed up."""
    rates = [(fmean(bool(each.calls) for each in found), len(found)) for found in (cut, whole)]
    margin = 2 * sum(rate * (1 - rate) / count for rate, count in rates) ** 0.5
    (after_cut, _), (anyway, _) = rates
    return min((after_cut - anyway + margin) / (1 - anyway), 1)


def _sequel(timeline, sizes, index):
    """Sum what the next calls fetched of the same file, of the saved output, or by a like command."""
    act, issued = timeline.acts[index], timeline.call_of[index] or 0
    is_file = act.action is Action.READ
    paths = [*(act.paths if is_file else ()), *_SAVED.findall(timeline.steps[index].result or "")]
    names, words = [PurePosixPath(path).name for path in paths], _words(timeline, index)
    tokens, calls = 0, set()
    for later in range(index + 1, len(timeline.steps)):
        call, other = timeline.call_of[later] or 0, timeline.acts[later]
        if call > issued + _CALLS[is_file] or timeline.steps[later].kind is Kind.COMPACTION:
            break
        if call > issued and other.action in _LOOKS:
            its = _words(timeline, later)
            is_alike = not is_file and len(words & its) > _SAME_WORDS * len(words | its)
            if is_alike or any(
                name in " ".join((other.command, other.target, *other.paths)) for name in names
            ):
                tokens += sizes[later]
                calls.add(call)
    return Sequel(sizes[index], tokens, len(calls))


def _words(timeline, index):
    act, arguments = timeline.acts[index], timeline.steps[index].arguments
    awaited = arguments.get(WAITS_FOR) if isinstance(arguments, dict) else None
    return set(_WORD.findall(str(awaited or act.command or act.target)))
