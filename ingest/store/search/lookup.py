"""Ask the search index which blocks have a word, and which pass their filters.

Blocks are given as a sorted array of the ids of their entries.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from django.db import connection, transaction

from ingest.search.filters import Probes
from ingest.search.terms import LEVELS, level_mark, stem_of
from ingest.search.words import Numbers, among, distinct
from ingest.store.database import execute
from ingest.store.search.ids import BLOCK_BITS, ROW_BITS, run_of

_BYTES_WITH_BIT = [bytes(byte for byte in range(256) if byte >> bit & 1) for bit in range(8)]


class _Dialect(NamedTuple):
    """One database's SQL. A query gives its ids as one text, which is much faster than a row for each."""

    every: str  # the rows of a `table` of filters
    of_blocks: str  # those for a JSON array of ids
    of_runs: str
    # A `byte` of the filter in a `column` has the bit of a `mask`, or is among those `having` it.
    has_bit: str
    with_part: str  # takes a JSON array of ids, and twice a part of a word
    with_term: str
    with_start: str  # takes the start of a term


_TABLES = {"pairs": "ingest_pairfilter", "grams": "ingest_gramfilter"}  # by their filter's column
_MANY_RUNS = 8000  # for more, it is quicker to go through all filters than to look theirs up
_RUN_SHIFT = BLOCK_BITS + ROW_BITS
_JOINED = "SELECT group_concat(entry.id) FROM json_each(%s) wanted CROSS JOIN {table} entry WHERE "
# A large filter lies outside its row, and would be fetched again for each bit.
_LISTED = (
    "SELECT string_agg(id::text, ',') "
    "FROM {table} CROSS JOIN LATERAL (SELECT {column} || '' AS bits OFFSET 0) fetched WHERE "
)
_IN_LIST = " = ANY(translate(%s, '[]', '{{}}')::bigint[])"
_WITH_PART = (
    "SELECT {join} FROM {ids} CROSS JOIN ingest_searchentry entry "
    f"WHERE entry.id >= value AND entry.id < value + {1 << ROW_BITS} "
    "AND (long_words IS NULL OR {find}(terms, %s) > 0 OR {find}(long_words, %s) > 0)"
)
_MATCHING = (
    "SELECT string_agg(id::text, ',') FROM ingest_searchentry WHERE NOT waiting "
    "AND array_to_tsvector(string_to_array(rtrim(terms), ' ')) @@ (quote_literal(%s::text) || '{}')::tsquery"
)
_DIALECTS = {
    "sqlite": _Dialect(
        every="SELECT group_concat(id) FROM {table} WHERE TRUE",
        of_blocks=f"{_JOINED}entry.id = value",
        of_runs=f"{_JOINED}entry.id >= value << {_RUN_SHIFT} AND entry.id < (value + 1) << {_RUN_SHIFT}",
        has_bit=" AND instr(x'{having}', substr({column}, {byte} %% length({column}) + 1, 1))",
        with_part=_WITH_PART.format(join="group_concat(entry.id)", ids="json_each(%s)", find="instr"),
        with_term="SELECT group_concat(rowid) FROM ingest_searchindex(json_quote(%s))",
        # A prefix query would sort its rows, and take twice as long. No character of a term is above 255.
        with_start="SELECT group_concat(doc) FROM (SELECT %s AS stem) "
        "CROSS JOIN ingest_searchterm WHERE term BETWEEN stem AND stem || char(256)",
    ),
    "postgresql": _Dialect(
        every=f"{_LISTED}TRUE",
        of_blocks=f"{_LISTED}id{_IN_LIST}",
        of_runs=f"{_LISTED}run_id{_IN_LIST}",
        has_bit=" AND get_byte(bits, {byte} %% length(bits)) & {mask} > 0",
        with_part=_WITH_PART.format(
            join="string_agg(id::text, ',')",
            ids="unnest(translate(%s, '[]', '{}')::bigint[]) value",
            find="strpos",
        ),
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


def terms_of(runs: Sequence[int]) -> list[str]:
    """Give the terms of each run's heading and first block, with a space before each."""
    sql = "SELECT terms FROM ingest_searchentry WHERE run_id = %s ORDER BY id LIMIT 2"
    return [" " + "".join(terms for (terms,) in execute(sql, run)) for run in runs]


def with_part(blocks: Numbers, part: bytes) -> Numbers:
    """Keep the blocks that may have a word with these bytes in it."""
    if not len(blocks):
        return blocks
    text = part.decode("latin-1")
    return _blocks(_ids(_dialect().with_part, json.dumps(blocks.tolist()), text, text))


def blocks_passing(probes: Probes, blocks: Numbers) -> Numbers:
    """Keep the blocks whose filters have these bits."""
    for column, bits in probes._asdict().items():
        if bits and len(blocks):
            blocks = _passing(column, bits, _dialect().of_blocks, json.dumps(blocks.tolist()))
    return blocks


def passing_in_runs(probes: Probes, runs: Numbers) -> Numbers:
    """Find the blocks of these runs, which are sorted, whose filters have these bits."""
    if not len(runs):
        return runs
    column = "pairs" if probes.pairs else "grams"
    bits = getattr(probes, column)
    if len(runs) > _MANY_RUNS:
        blocks = _passing(column, bits, _dialect().every)
        blocks = blocks[among(run_of(blocks), runs)]
    else:
        blocks = _passing(column, bits, _dialect().of_runs, json.dumps(runs.tolist()))
    return blocks_passing(probes._replace(**{column: []}), blocks)


def _passing(column: str, bits: Sequence[int], sql: str, *parameters: str) -> Numbers:
    has_bits = (
        _dialect().has_bit.format(column=column, byte=byte, mask=1 << bit, having=_BYTES_WITH_BIT[bit].hex())
        for byte, bit in (divmod(each, 8) for each in bits)
    )
    return _blocks(_ids(sql.format(table=_TABLES[column], column=column) + "".join(has_bits), *parameters))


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
