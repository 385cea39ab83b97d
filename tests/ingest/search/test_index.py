import random
import re
from collections import Counter

import pytest

from ingest.search import words
from ingest.search.folding import WORD, fold
from ingest.search.passages import Passage
from ingest.search.query import MOST_NEEDLES, parse
from ingest.search.terms import AFTER_LETTER, CAMEL_PART, LEVELS, as_flag, stem_of, symbols_in

BITS = [
    "a",
    "to",
    "parse",
    "Config",
    "URL",
    "x9",
    "\\n",
    "internationalised",
    "é",
    "Ж",
    "語",
    "→",
    "👌",
    "--",
    *"  \n._-/",
]


def any_text(chance, length):
    return "".join(chance.choices(BITS, k=length))


def plain_terms(folded):
    """What the arrays should come to."""
    whole = re.findall(rb"[%b]+" % WORD, folded)
    starts = re.finditer(rb"(?<=[%b])(?=(?:%b|%b)([%b]+))" % (WORD, CAMEL_PART, AFTER_LETTER, WORD), folded)
    parts = [each[1] for each in starts]
    flags = re.findall(rb"--([%b]+)" % WORD, folded.lower())
    return {
        f"{stem}_{sum(count >= each for each in LEVELS) - 1}"
        for found in (whole, parts)
        for stem, count in Counter(stem_of(word.lower()) for word in found).items()
    } | {f"{stem_of(word)}_0" for word in (*symbols_in(folded), *map(as_flag, flags))}


@pytest.mark.parametrize("length", [0, 1, 2, 30, 3000])
def test_the_terms_are_the_distinct_words_and_parts_with_their_levels(length):
    for seed in range(5):
        folded = fold(any_text(random.Random(seed), length))
        terms, _ = words.terms_and_pairs(folded)
        assert {*terms.split(" ")} - {""} == plain_terms(folded)


@pytest.mark.parametrize("at_once", [20, 1 << 20])
def test_the_filter_has_each_pair_and_few_others(monkeypatch, at_once):
    monkeypatch.setattr(words, "_BYTES_AT_ONCE", at_once)
    said = [b"%03d" % number for number in random.Random(1).sample(range(1000), 300)]
    _, pairs = words.terms_and_pairs(b" ".join(said))

    def passes(*row):
        return all(pairs[probe // 8 % len(pairs)] >> probe % 8 & 1 for probe in words.probes_of(row))

    assert passes(*said)
    assert sum(map(passes, said, said[2:])) < 15


def pieces(text, typed):
    return Passage(0, "", text).hit(parse(typed).needles).pieces


@pytest.mark.parametrize(
    ("text", "typed", "marked"),
    [
        ("Die Straße → Cafe\u0301 Zürich", "strasse cafe", ["Die ", "Straße", " → ", "Café", " Zürich"]),
        ("\x1b[31merror\x1b[0m: no", "error", ["", "error", ": no"]),
        ("設定ファイルを読む", "ファイル", ["設定", "ファイル", "を読む"]),
        ("reconfigure parseConfig", "config", ["reconfigure parse", "Config", ""]),
        ("command\0git push\0done", "push", ["git ", "push", ""]),
        ("é" * 500 + " it " + "é" * 500, "it", ["…" + "é" * 39 + " ", "it", " " + "é" * 79 + "…"]),
        ("make\0no rule", "rule make", ["", "make", " no ", "rule", ""]),
        (f"cat{'.' * 200}dog", "dog cat", ["", "cat", f"{'.' * 30}… {'.' * 40}", "dog", ""]),
    ],
)
def test_an_excerpt_marks_the_text_as_it_was_written(text, typed, marked):
    assert pieces(text, typed) == marked


def test_a_query_says_when_it_is_cut():
    query = parse(" ".join(f"w{number}" for number in range(MOST_NEEDLES + 1)))
    assert (len(query.needles), query.is_cut) == (MOST_NEEDLES, True)
    assert parse("a" * 5000).is_cut
    assert not parse("again " * 100).is_cut
