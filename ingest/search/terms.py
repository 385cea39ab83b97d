"""The form of a term in the index, which its writer and its reader share.

A term is the start of a folded word in lower case, and a mark of how often its block has it: `config_2`.
Whoever changes that, `folding` or `filters` must add a migration that lists every run as an `UnindexedRun`.
"""

TERM_BYTES = 16  # of a word. What follows them is checked in the stored text
LEVELS = (1, 2, 4, 16)  # the fewest times that a block has a word, for each level
SHORTEST_START = 3  # bytes. The index is asked for a shorter word only whole, since it begins too many others


def level_mark(level: int) -> str:
    return f"_{level}"


def stem_of(word: bytes) -> str:
    """Give what a word's terms begin with. Each byte is a character, since the cut may split a letter."""
    return word[:TERM_BYTES].decode("latin-1")
