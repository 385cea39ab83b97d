"""The quick ways to read prose give what the plain ones do."""

import random
import re

from insights.detectors.shared import passages, prose

BITS = [*"  \t.,;:!?(_`'-/<|。！ก", "The", "cache", "I", "v1.2", "don't", "`a b`", "設定", "の", "Checks"]


def texts():
    rng = random.Random(0)
    return ("".join(rng.choices(BITS, k=rng.randint(0, 14))) for _ in range(2_000))


def test_reading_a_text_piece_by_piece_is_reading_it_whole():
    for text in texts():
        words, telling, particulars, _ = passages._read_piece(text, opens_sentence=True)
        assert passages.read(text) == (text, words, {*telling, *particulars}, set(particulars))


def test_sentences_are_counted_where_they_are_cut():
    for text in texts():
        assert passages.count_sentences(text) == len(passages._SENTENCE_END.split(text)), text


def test_each_mark_of_syntax_counts_once():
    plain = re.compile(r"[|\t{}\[\]<>=_\\]|;(?! \w)|\w\(|,\S")
    for text in texts():
        assert len(prose._SYNTAX.findall(text)) == len(plain.findall(text)), text
