"""Find the stretches of a text's prose that repeat earlier ones word for word."""

from typing import NamedTuple

from insights.detectors.shared import prose
from insights.timeline import repetition

# A sentence with a new name or number in it each time breaks off sooner than this many words.
SHORTEST_STRETCH = 40
# With at most so many characters for each space, splitting at spaces is enough for a first look.
_SPACED = 12
# Enough of the repeated words to recognise them by.
_EXCERPT_WORDS = 30


class Repeats(NamedTuple):
    phrase: str  # what is repeated
    words: list[str]  # all that the repeats cover
    times: float  # that the typical phrase comes again


def rough_words(text: str) -> list[str]:
    """Split a text into words by the quickest way that suits its script."""
    words = text.split()
    # Scripts with no spaces take several bytes a character.
    wide = len(text.encode(errors="replace")) - len(text) >= SHORTEST_STRETCH
    return repetition.words(text) if wide or len(text) > _SPACED * len(words) else words


def may_repeat(words: list[str]) -> bool:
    """Whether enough words recur for a stretch. This is quick, and clears most sound text."""
    return all(
        len(words) - len(set(phrases)) >= SHORTEST_STRETCH - 1
        for phrases in (words, repetition.ngrams(words, repetition.PHRASE))
    )


def repeats_in(text: str) -> Repeats | None:
    # What is left out stays as an empty word of its own, so that like captions of unlike code do not join up.
    words: list[str] = []
    keys: list[str] = []
    for is_prose, block in prose.blocks(text):
        found = repetition.words(block) if is_prose else [""]
        words += found
        keys += found if is_prose else [block]

    stretches = [each for each in repetition.repeats(keys) if len(each) >= SHORTEST_STRETCH]
    if not stretches:
        return None
    phrases = {
        phrase
        for each in stretches
        for phrase in repetition.ngrams(keys[each.start : each.stop], repetition.PHRASE)
    }
    repeated = [words[at] for each in stretches for at in each if words[at]]
    longest = max(stretches, key=len)
    phrase = repetition.join(_one_round(words[longest.start : longest.stop]))
    return Repeats(phrase, repeated, len(repeated) / len(phrases))


def _one_round(words: list[str]) -> list[str]:
    """Cut the words off where they begin again."""
    start = words[: repetition.PHRASE]
    ends = (at for at in range(1, _EXCERPT_WORDS) if words[at : at + len(start)] == start)
    return words[: next(ends, _EXCERPT_WORDS)]
