"""The index's entries for a run: one for its heading, and one for each block of its steps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ingest.search.folding import BETWEEN_TEXTS, fold
from ingest.search.texts import Heading, caption_of, text_of
from ingest.trace import Author, Kind, Step

HEADING = -1  # in place of the number of a block of steps
# What a person asked says most about a run, so its start counts this many more times.
_PROMPT_REPEATS = 3
_PROMPT_CHARACTERS = 1000


class Entry(NamedTuple):
    block: int
    terms: str
    long_words: str
    pairs: bytes
    grams: bytes


def entry_of_steps(block: int, steps: Sequence[Step], targets: Iterable[str]) -> Entry:
    """Make the entry of a block's steps, given the `target` that is stored for each."""
    kept = [(step, target) for step, target in zip(steps, targets, strict=True) if not step.is_blank]
    captions = BETWEEN_TEXTS.join(caption_of(step.tool, target) for step, target in kept)
    asked = [
        _start(step.text) for step in steps if step.kind is Kind.PROMPT and step.author is not Author.HARNESS
    ]
    return _entry(block, [*(text_of(step) for step, _ in kept), captions, *asked * _PROMPT_REPEATS])


def entry_of_heading(heading: Heading) -> Entry:
    return _entry(HEADING, (text for _, text in heading))


def _start(prompt: str) -> str:
    """Cut a prompt at a space, so that no half of a word is indexed."""
    return prompt if len(prompt) <= _PROMPT_CHARACTERS else prompt[:_PROMPT_CHARACTERS].rpartition(" ")[0]


def _entry(block: int, texts: Iterable[str]) -> Entry:
    # NumPy is slow to load, and most commands index nothing.
    from ingest.search.filters import summary_of

    return Entry(block, *summary_of(b" ".join(map(fold, texts))))
