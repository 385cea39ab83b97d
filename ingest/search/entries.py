"""The index's entries for a run: one for its heading, and one for each block of its steps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ingest.search.folding import fold
from ingest.search.texts import Heading, text_of
from ingest.trace import Author, Kind, Step

HEADING = -1  # in place of the number of a block of steps
# What a person asked says most about a run, so its start counts this many more times.
_PROMPT_REPEATS = 3
_PROMPT_CHARACTERS = 1000


class Entry(NamedTuple):
    block: int
    terms: str
    pairs: bytes


def entry_of_steps(block: int, steps: Sequence[Step]) -> Entry:
    asked = [
        _start(step.text) for step in steps if step.kind is Kind.PROMPT and step.author is not Author.HARNESS
    ]
    return _entry(block, [*(text_of(step) for step in steps if not step.is_blank), *asked * _PROMPT_REPEATS])


def entry_of_heading(heading: Heading) -> Entry:
    return _entry(HEADING, (text for _, text in heading))


def _start(prompt: str) -> str:
    """Cut a prompt at a space, so that no half of a word is indexed."""
    return prompt if len(prompt) <= _PROMPT_CHARACTERS else prompt[:_PROMPT_CHARACTERS].rpartition(" ")[0]


def _entry(block: int, texts: Iterable[str]) -> Entry:
    from ingest.search.words import terms_and_pairs  # NumPy is slow to load, and most commands index nothing

    return Entry(block, *terms_and_pairs(b" ".join(map(fold, texts))))
