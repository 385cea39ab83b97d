"""Ask the search index which blocks have a word, or may have some words in a row.

Blocks are given as a sorted array of the ids of their entries.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from django.db import connection, transaction

from ingest.search.terms import LEVELS, level_mark, stem_of
from ingest.search.words import Numbers, distinct, probes_of
from ingest.store.database import among, execute
from ingest.store.search.ids import ROW_BITS, block_of, run_of

_MOST_PROBES = 40  # ten pairs, which leave nothing to chance
_BYTES_WITH_BIT = [bytes(byte for byte in range(256) if byte >> bit & 1) for bit in range(8)]


class _Dialect(NamedTuple):
    """One database's SQL. A query gives its ids as one text, which is much faster than a row for each."""

    every: str
    among: str  # takes a JSON array of ids
    has_bit: str  # a `byte` of the filter has the bit of a `mask`, or is among those `having` it
    with_term: str
    with_start: str  # takes the start of a term


_MATCHING = (
    "SELECT string_agg(id::text, ',') FROM ingest_searchentry WHERE NOT waiting "
    "AND array_to_tsvector(string_to_array(rtrim(terms), ' ')) @@ (quote_literal(%s::text) || '{}')::tsquery"
)
_DIALECTS = {
    "sqlite": _Dialect(
        every="SELECT group_concat(id) FROM ingest_pairfilter",
        among="SELECT group_concat(entry.id) FROM json_each(%s) wanted "
        "CROSS JOIN ingest_pairfilter entry WHERE entry.id = wanted.value",
        has_bit=" AND instr(x'{having}', substr(pairs, {byte} %% length(pairs) + 1, 1))",
        with_term="SELECT group_concat(rowid) FROM ingest_searchindex(json_quote(%s))",
        # A prefix query would sort its rows, and take twice as long. No character of a term is above 255.
        with_start="SELECT group_concat(doc) FROM (SELECT %s AS stem) "
        "CROSS JOIN ingest_searchterm WHERE term BETWEEN stem AND stem || char(256)",
    ),
    "postgresql": _Dialect(
        every="SELECT string_agg(id::text, ',') FROM ingest_pairfilter",
        among="SELECT string_agg(id::text, ',') FROM ingest_pairfilter "
        "WHERE id = ANY(translate(%s, '[]', '{}')::bigint[])",
        has_bit=" AND get_byte(pairs, {byte} %% length(pairs)) & {mask} > 0",
        with_term=_MATCHING.format(""),
        with_start=_MATCHING.format(":*"),
    ),
}


class Index:
    """The words of the index, for one search."""

    def __init__(self) -> None:
        # They are read first, so that none is missed as it enters the full-text index.
        waiting = execute("SELECT id, terms FROM ingest_searchentry WHERE waiting")
        self._waiting = [(entry, f" {terms}") for entry, terms in waiting]
        self._waiting_with = cache(self._read_waiting)
        self.by_level = cache(self._by_level)
        self.every_block = cache(lambda: _blocks(_ids(_dialect().every)))

    def with_word(self, word: bytes, whole: bool) -> Numbers:
        """Find the blocks that have this word or, unless it must be `whole`, one that begins with it."""
        if whole:
            return distinct(np.concatenate(self.by_level(word)))
        return self._with_term(stem_of(word), "", _dialect().with_start)

    def _by_level(self, word: bytes) -> list[Numbers]:
        """Find the blocks that have this whole word, apart for each of `LEVELS`."""
        marks = map(level_mark, range(len(LEVELS)))
        return [self._with_term(stem_of(word), mark, _dialect().with_term) for mark in marks]

    def _with_term(self, stem: str, mark: str, sql: str) -> Numbers:
        waiting = [entry for entry, rest in self._waiting_with(stem) if rest.startswith(mark)]
        indexed = _ids(sql, stem + mark)
        return _blocks(np.concatenate((np.array(waiting, np.int64), indexed)))

    def _read_waiting(self, stem: str) -> list[tuple[int, str]]:
        """Give the entry, and the rest, of each waiting term that begins so."""
        pattern = re.compile(f" {re.escape(stem)}([^ ]+)")
        return [(entry, rest) for entry, terms in self._waiting for rest in pattern.findall(terms)]


def with_pairs(blocks: Numbers, words: Sequence[bytes]) -> Numbers:
    """Keep the blocks in which these words may follow each other."""
    if len(words) < 2 or not len(blocks):
        return blocks
    places = [divmod(probe, 8) for probe in probes_of(words)[:_MOST_PROBES]]
    has_bits = (
        _dialect().has_bit.format(byte=byte, mask=1 << bit, having=_BYTES_WITH_BIT[bit].hex())
        for byte, bit in places
    )
    return _blocks(_ids(_dialect().among + "".join(has_bits), json.dumps(blocks.tolist())))


def terms_of(runs: Sequence[int]) -> dict[int, dict[int, str]]:
    """Read the terms of each block of these runs."""
    terms: dict[int, dict[int, str]] = {run: {} for run in runs}
    for entry, row in execute(f"SELECT id, terms FROM ingest_searchentry WHERE {among('run_id', runs)}"):
        blocks = terms[run_of(entry)]
        blocks[block_of(entry)] = blocks.get(block_of(entry), "") + row
    return terms


def _dialect() -> _Dialect:
    return _DIALECTS[connection.vendor]


def _ids(sql: str, *parameters: object) -> Numbers:
    if connection.vendor == "sqlite":
        [(ids,)] = execute(sql, *parameters)
    else:
        # For a common word PostgreSQL would rather read the table, or keep whole pages in its bitmap. Either
        # way it would split each row's terms again, which takes seconds.
        with transaction.atomic():
            execute("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
            [(ids,)] = execute(sql, *parameters)
    return np.fromstring(ids or "", np.int64, sep=",")


def _blocks(ids: Numbers) -> Numbers:
    return distinct(ids >> ROW_BITS << ROW_BITS)
