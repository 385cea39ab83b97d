"""The sentences that the loop kinds share."""

from collections.abc import Sequence

from insights.detectors.base import Facts, Finding
from insights.text.phrases import plural

GARBLED_ADVICE = (
    "These commands start with stray punctuation, so the shell does not run what was meant. Check how this "
    "model's tool calls are parsed (the chat template, or the gateway's parser), or use another model."
)


def longest(runs: Sequence[Sequence[Finding[Facts]]]) -> Finding[Facts]:
    return max((finding for run in runs for finding in run), key=lambda finding: len(finding.steps))


def recurrence(runs: Sequence[Sequence[Finding[Facts]]]) -> str:
    """A sentence to follow the account of the longest loop, if there were others."""
    loops = sum(map(len, runs))
    return f" That is the longest of {loops:,} such loops in {plural(len(runs), 'run')}." if loops > 1 else ""
