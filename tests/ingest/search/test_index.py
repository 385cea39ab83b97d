import random
import re
from collections import Counter

import pytest

from ingest.search import filters
from ingest.search.folding import WORD, fold
from ingest.search.needles import Needle
from ingest.search.passages import Passage
from ingest.search.query import MOST_NEEDLES, parse
from ingest.search.terms import LEVELS, stem_of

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


def passes(made, probes):
    """Tell whether the filters that were made of a text have these bits."""
    return all(
        bits[probe // 8 % len(bits)] >> probe % 8 & 1
        for bits, each in zip((made.pairs, made.grams), probes, strict=True)
        for probe in each
    )


@pytest.mark.parametrize("length", [0, 1, 2, 30, 3000])
def test_the_terms_are_the_distinct_words_with_their_levels(length):
    for seed in range(5):
        folded = fold(any_text(random.Random(seed), length))
        counts = Counter(map(stem_of, re.findall(rb"[%b]+" % WORD, folded.lower())))
        expected = [f"{stem}_{sum(count >= each for each in LEVELS) - 1}" for stem, count in counts.items()]
        assert sorted(filters.summary_of(folded).terms.split(" ")[:-1]) == sorted(expected)


@pytest.mark.parametrize("at_once", [7, 1 << 20])
def test_the_filters_let_through_any_piece_of_their_text(monkeypatch, at_once):
    monkeypatch.setattr(filters, "_BYTES_AT_ONCE", at_once)
    chance = random.Random(2)
    for _ in range(12):
        text = f"{any_text(chance, 20)} " * chance.choice([1, 3])
        made = filters.summary_of(fold(text))
        for start in chance.sample(range(len(text)), 20):
            piece = Needle(text[start : start + chance.randrange(1, 12)], quoted=True)
            assert passes(made, filters.probes_anywhere(piece.folded)), (text, piece.typed)


def test_the_filters_let_through_little_else():
    said = [b"%04d" % number for number in random.Random(1).sample(range(10_000), 600)]
    made = filters.summary_of(b" ".join(said[:300]))
    apart = [b"%b %b" % each for each in zip(said[:298], said[2:300], strict=True)]
    assert sum(passes(made, filters.probes_anywhere(each)) for each in [*apart, *said[300:]]) < 15


def pieces(text, typed):
    return Passage(0, "", text).hit(parse(typed).needles).pieces


@pytest.mark.parametrize(
    ("text", "typed", "marked"),
    [
        ("Die Straße → Cafe\u0301 Zürich", "strasse cafe", ["Die ", "Straße", " → ", "Café", " Zürich"]),
        ("\x1b[31merror\x1b[0m: no", "error", ["", "error", ": no"]),
        ("設定ファイルを読む", "ファイル", ["設定", "ファイル", "を読む"]),
        ("reconfigure the config", "config", ["reconfigure the ", "config", ""]),
        ("parseConfig", "config", ["parse", "Config", ""]),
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
