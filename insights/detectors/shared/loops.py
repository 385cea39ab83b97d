"""The wording that the kinds of loop share."""

from collections.abc import Sequence

from ingest.lazy import lazy
from insights.detectors.base import Facts, Finding
from insights.text.phrases import plural

GARBLED_ADVICE = (
    "These commands start with stray punctuation, so the shell does not run what was meant. Check how this "
    "model's tool calls are parsed (the chat template, or the gateway's parser), or use another model."
)
# A commit, or the number of a CI run or a process: it will not come again.
_ID = lazy(r"(?<![\w./-])(?:\d{5,}|(?=[a-f]*\d)[0-9a-f]{7,40})(?![\w./-])")


def recurrence(runs: Sequence[Sequence[Finding[Facts]]]) -> str:
    """Write the sentence that follows the account of the longest loop, if there were others."""
    loops = sum(map(len, runs))
    return f" That is the longest of {loops:,} such loops in {plural(len(runs), 'run')}." if loops > 1 else ""


def without_ids(text: str) -> str:
    return _ID.sub("<id>", text)
