"""Find passages that say one thing again and again in other words.

Parallel passages on different items share most of their words too. But they keep to a few patterns of
sentence, or each brings a name, a word or a pairing of words that the others lack.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

from insights.detectors.echo.verbatim import rough_words
from insights.detectors.shared import prose
from insights.detectors.shared.passages import FEWEST_TELLING, Passage, count_sentences, sentences
from insights.detectors.shared.vocabulary import GRAMMAR, MEANINGS, meaning
from insights.timeline.repetition import ngrams

# An introduction, a body and a summary may each make a point, and a careful writer makes it once more.
FEWEST_ROUNDS = 6
# One round may take so many passages.
_ROUND_PASSAGES = 12
# So many passages in a row that say something else end a series.
_BREAK = 3
# The share of a passage's telling words that those just before it must hold.
_ALIKE = 0.5
# The share of all telling words that must be in at least half of the rounds.
_CORE = 0.45
# A writer of parallel passages has fewer patterns of sentence than this.
_MANY_PATTERNS = 8
# Below this share of phrases that came earlier, passages are worded freely, and not put together from parts.
_FREELY_WORDED = 0.5
# The share of their telling words that free rewordings bring for the first time, as synonyms.
_SYNONYMS = 1 / 3
# Of rounds on different items, all bring something new. This allows for two items that share a name.
_NEARLY_ALL = 0.9
# A word in this share of the rounds is what they are all about.
_MOST = 2 / 3
# A word of the pattern comes once in a passage, at least this often. One that fills its blanks comes more.
_ONCE = 0.8
# With so many names or items, passages go through a list, even if each item comes up several times.
_MANY_NAMES = 10
# A longer passage is no rewording, and the pairs of its words would be too many to count.
_MOST_TELLING = 200
# Two forms of a word mostly share so many bytes: six Latin letters, three Cyrillic or two Korean syllables.
_ROOT_BYTES = 6
_PUNCTUATION = ".,:;!?"


def may_restate(text: str) -> bool:
    """Whether there are passages enough, and a few telling words come often. This clears most sound text."""
    if text.count("\n") < FEWEST_ROUNDS - 1 and count_sentences(text) < FEWEST_ROUNDS:
        return False
    if not _long_enough(list(filter(str.strip, text.splitlines()))):  # then nor are those that are prose
        return False
    lines = _long_enough([line for is_prose, line in prose.lines(text) if is_prose])
    plain = " ".join(lines).lower()
    for mark in _PUNCTUATION:  # `translate` is slow on all but ASCII
        plain = plain.replace(mark, "")
    counts = Counter(rough_words(plain))
    common = {word for word, count in counts.items() if count >= FEWEST_ROUNDS - 1}
    return sum(any(map(str.isalpha, word)) for word in common - GRAMMAR) >= FEWEST_TELLING - 1


def _long_enough(lines: list[str]) -> list[str]:
    """Keep the lines that could hold a series: all if they are many, and else those of many sentences."""
    if len(lines) >= FEWEST_ROUNDS:
        return lines
    return [line for line in lines if count_sentences(line) >= FEWEST_ROUNDS]


def restatements(paragraphs: Sequence[Passage]) -> Iterator[list[Passage]]:
    """Give, for each thing that is said over and over, the paragraphs or sentences that only say it again."""
    taken: set[int] = set()
    for again in restated(paragraphs):
        taken.update(again)
        yield [paragraphs[at] for at in again]
    for at, paragraph in enumerate(paragraphs):
        if at not in taken and count_sentences(paragraph.text) >= FEWEST_ROUNDS:
            own = sentences(paragraph)
            yield from ([own[each] for each in again] for again in restated(own))


def are_parallel(passages: Sequence[Passage]) -> bool:
    """Whether passages that share their phrases are each about something else."""
    if len({each.words for each in passages}) < len(passages):
        return False
    all_new = sum(_new_pairings(passages)) >= _NEARLY_ALL * len(passages)
    return all_new or not _are_reworded(passages)


def restated(passages: Sequence[Passage]) -> Iterator[list[int]]:
    """Give, for each thing that is said over and over, the positions of the passages that say it again."""
    if len(passages) < FEWEST_ROUNDS:
        return
    roots = [set(map(_root, each.telling)) for each in passages]
    series: list[list[int]] = []
    for at, own in enumerate(roots):
        before = roots[max(at - _ROUND_PASSAGES, 0) : at]
        shared = max(map(len, map(own.intersection, before)), default=0)
        if own and shared >= _ALIKE * len(own) and len(passages[at].telling) <= _MOST_TELLING:
            if not series or at - series[-1][-1] > _BREAK:
                series.append([])
            series[-1].append(at)
    for again in series:
        span = slice(again[0] - 1, again[-1] + 1)
        if len(again) >= FEWEST_ROUNDS - 1 and _say_one_thing(passages[span], roots[span]):
            yield again


def _say_one_thing(passages: Sequence[Passage], roots: Sequence[set[bytes]]) -> bool:
    holders = Counter(chain.from_iterable(roots))
    # For each use of a word, the passages that hold that word. The commoner words come once in each round.
    uses = sorted(holders[root] for own in roots for root in own)
    rounds = uses[len(uses) * 3 // 4]
    core = [count for count in holders.values() if 2 * count >= rounds]
    if rounds < FEWEST_ROUNDS or len(core) < FEWEST_TELLING or sum(core) < _CORE * len(uses):
        return False
    if _names(passages, rounds) >= min(rounds / 2, _MANY_NAMES) or _items(passages, rounds) >= rounds / 2:
        return False
    if not _are_reworded(passages):
        return False
    if _are_freely_worded(passages):
        return len(holders) - len(roots[0]) <= _SYNONYMS * len(uses)
    late = islice(_new_pairings(passages), len(passages) // 2, None)
    return sum(late) < _NEARLY_ALL * rounds / 2


def _root(word: str) -> bytes:
    return word.encode(errors="replace")[:_ROOT_BYTES]


def _are_reworded(passages: Sequence[Passage]) -> bool:
    """Whether they have many patterns of sentence: orders of their grammar and their common words."""
    # The same blanks, filled in another order, are another case. The first and last may be cut otherwise.
    if len({tuple(word if word in GRAMMAR else "" for word in each.words) for each in passages[1:-1]}) == 1:
        return False
    most = _MOST * len(passages)
    uses = Counter(_root(word) for each in passages for word in each.words)
    holders = Counter(root for each in passages for root in set(map(_root, each.telling - each.particulars)))
    frame = {root for root, held in holders.items() if held >= max(most, _ONCE * uses[root])}

    def in_pattern(word: str) -> str:
        return word if word in GRAMMAR or word in MEANINGS or _root(word) in frame else ""

    patterns = {tuple(word for word, _ in groupby(map(in_pattern, each.words))) for each in passages}
    return len(patterns) >= min(_MANY_PATTERNS, most)


def _names(passages: Sequence[Passage], rounds: int) -> int:
    """Count the different sets of names, numbers and code, leaving out those that most rounds have."""
    holders = Counter(word for each in passages for word in each.telling)
    names = {word for each in passages for word in each.particulars if holders[word] < _MOST * rounds}
    return len({each.telling & names for each in passages} - {frozenset()})


def _items(passages: Sequence[Passage], rounds: int) -> int:
    """Count the passages that have a rare word in one same place, as in "the … module"."""
    holders = Counter(word for each in passages for word in each.telling)
    rare = max(1, rounds // _MANY_NAMES)
    places: Counter[tuple[str, str]] = Counter()
    for each in passages:
        words = ["", *each.words, ""]
        own = [at for at, word in enumerate(words) if 0 < holders[meaning(word)] <= rare]
        places.update({(words[at - 1], "after") for at in own} | {(words[at + 1], "before") for at in own})
    return max(places.values(), default=0)


def _are_freely_worded(passages: Sequence[Passage]) -> bool:
    phrases = [phrase for each in passages for phrase in ngrams(each.words, 3)]
    return len(phrases) - len(set(phrases)) < _FREELY_WORDED * len(phrases)


def _new_pairings(passages: Sequence[Passage]) -> Iterator[bool]:
    """Tell for each passage whether it has two telling words that no earlier one had together."""
    met: dict[str, set[str]] = defaultdict(set)
    for passage in passages:
        words = passage.telling
        if len(words) > _MOST_TELLING:
            yield True
        else:
            lacking = [word for word in words if not words <= met[word]]
            for word in lacking:
                met[word] |= words
            yield bool(lacking)
