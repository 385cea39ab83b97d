"""Ask the search index which blocks have a word, or may have some words in a row."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from django.db import connection, transaction

from ingest.search.terms import LEVELS, MARK, level_mark, stem_of
from ingest.search.words import Numbers, distinct, probes_of
from ingest.store.database import execute
from ingest.store.search.ids import ROW_BITS

_MOST_PROBES = 30  # ten pairs, which leave nothing to chance
_WITH_BIT = [bytes(byte for byte in range(256) if byte >> bit & 1) for bit in range(8)]

# Each gives its ids as one text, which is several times as fast as a row for each.
_WITH_TERM = {
    "sqlite": "SELECT group_concat(rowid) FROM ingest_searchindex WHERE ingest_searchindex MATCH %s",
    "postgresql": "SELECT string_agg(id::text, ',') FROM ingest_searchentry WHERE NOT waiting "
    "AND array_to_tsvector(string_to_array(rtrim(terms), ' ')) @@ %s::tsquery",
}
_TERM = {"sqlite": '"{}"', "postgresql": "'{}'"}
_START = {"sqlite": '"{}"*', "postgresql": "'{}':*"}
_AMONG = {
    "sqlite": "SELECT group_concat(entry.id) FROM json_each(%s) wanted "
    "CROSS JOIN ingest_searchentry entry WHERE entry.id = wanted.value",
    "postgresql": "SELECT string_agg(id::text, ',') FROM ingest_searchentry "
    "WHERE id = ANY(translate(%s, '[]', '{}')::bigint[])",
}
_HAS_BIT = {
    "sqlite": " AND instr(%s, substr(pairs, %s %% length(pairs) + 1, 1))",
    "postgresql": " AND position(substr(pairs, %s %% length(pairs) + 1, 1) IN %s) > 0",
}


class Index:
    """The index, for one search. Blocks are given by the ids of their entries, in order."""

    def __init__(self) -> None:
        # They are read first, so that none is missed as it enters the full-text index.
        waiting = execute("SELECT id, terms FROM ingest_searchentry WHERE waiting")
        self._waiting = [(entry, f" {terms}") for entry, terms in waiting]
        self._waiting_with = cache(self._waiting_with_start)

    def with_word(self, word: bytes, whole: bool) -> Numbers:
        """Find the blocks that have this word or, unless it must be `whole`, one that begins with it."""
        return self._with_term(stem_of(word), MARK * whole, _START)

    def by_level(self, word: bytes) -> list[Numbers]:
        """Find the blocks that have this whole word, apart for each of `LEVELS`."""
        return [self._with_term(stem_of(word), level_mark(level), _TERM) for level in range(len(LEVELS))]

    def with_pairs(self, blocks: Numbers, words: Sequence[bytes]) -> Numbers:
        """Keep the blocks in which these words may follow each other."""
        probes = probes_of(words)[:_MOST_PROBES]
        if not (probes and len(blocks)):
            return blocks
        places = [(_WITH_BIT[probe % 8], probe // 8) for probe in probes]
        values = [
            value for place in places for value in (place if connection.vendor == "sqlite" else place[::-1])
        ]
        sql = _AMONG[connection.vendor] + _HAS_BIT[connection.vendor] * len(probes)
        return _blocks(_ids(sql, json.dumps(blocks.tolist()), *values))

    def every_block(self) -> Numbers:
        joined = "group_concat(id)" if connection.vendor == "sqlite" else "string_agg(id::text, ',')"
        return _blocks(_ids(f"SELECT {joined} FROM ingest_searchentry"))

    def _waiting_with_start(self, stem: str) -> list[tuple[int, str]]:
        """Give the waiting entries' terms that begin so, each with its entry."""
        pattern = re.compile(f" {re.escape(stem)}[^ ]*")
        return [(entry, term[1:]) for entry, terms in self._waiting for term in pattern.findall(terms)]

    def _with_term(self, stem: str, mark: str, forms: dict[str, str]) -> Numbers:
        start = stem + mark
        waiting = np.array(
            [entry for entry, term in self._waiting_with(stem) if term.startswith(start)], np.int64
        )
        indexed = _ids(_WITH_TERM[connection.vendor], forms[connection.vendor].format(start))
        return _blocks(np.concatenate((waiting, indexed)))


@contextmanager
def opened() -> Iterator[Index]:
    if connection.vendor == "sqlite":
        yield Index()
        return
    # For a common word PostgreSQL would rather read the table, or keep whole pages in its bitmap. Either
    # way it would split each row's terms again, which takes seconds.
    with transaction.atomic():
        execute("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
        yield Index()


def _ids(sql: str, *parameters: object) -> Numbers:
    return np.fromstring(execute(sql, *parameters)[0][0] or "", np.int64, sep=",")


def _blocks(ids: Numbers) -> Numbers:
    return distinct(ids >> ROW_BITS << ROW_BITS)
