"""The id of an entry, which tells its run and its block, so that a search need join no table.

From the top it holds the run's id, which has 40 bits, the block, and the number of the row: a block with
very many distinct words has several.
"""

from typing import Any

from ingest.search.entries import HEADING

ROW_BITS = 7
BLOCK_BITS = 16  # room for 6.5 million steps


def entry_id(run: int, block: int) -> int:
    """Give the id of a block's first row."""
    return ((run << BLOCK_BITS) + block - HEADING) << ROW_BITS


def run_of(entry: Any) -> Any:
    """Give the run of an id, or of each in an array."""
    return entry >> BLOCK_BITS + ROW_BITS


def block_of(entry: Any) -> Any:
    return (entry >> ROW_BITS) % (1 << BLOCK_BITS) + HEADING
