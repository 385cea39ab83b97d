"""Parse JavaScript in time that grows no faster than the text."""

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Point

_LANGUAGE = Language(tree_sitter_javascript.language())
MOST_BYTES = 200_000  # more than a model writes in one response
# On nonsense such as `/[/[/[`, the parser reads to the end from every place. Up to here that is still quick.
_SHORT_BYTES = 2_000
_CHUNK_BYTES = 256
_MOST_READINGS = 10  # of the whole text. Real scripts take about one
# Much shell text is also an expression, such as `ls -la`, but holds none of these.
_SCRIPT_ONLY = ("call_expression", "lexical_declaration", "for_in_statement", "await_expression")


def parse(text: str) -> tuple[Node, bool]:
    """Give a script's tree, and whether it holds the whole text without an error."""
    source = text.encode(errors="replace")
    taken = source[:MOST_BYTES]
    if len(taken) > _SHORT_BYTES and not _is_quick(taken):
        taken = taken[:_SHORT_BYTES]
    root = Parser(_LANGUAGE).parse(taken).root_node
    return root, len(taken) == len(source) and not root.has_error


def _is_quick(source: bytes) -> bool:
    """Try the parser on a text, and stop it if it goes back over that too often."""
    chunks = _MOST_READINGS * len(source) // _CHUNK_BYTES

    def read(start: int, _: Point) -> bytes:
        nonlocal chunks
        chunks -= 1
        return source[start : start + _CHUNK_BYTES] if chunks >= 0 else b""

    Parser(_LANGUAGE).parse(read)
    return chunks >= 0


def is_javascript(text: str) -> bool:
    """Tell whether a text parses, and holds something that a command would not."""
    root, is_whole = parse(text)
    pending = [root] if is_whole else []
    while pending and pending[-1].type not in _SCRIPT_ONLY:
        pending += pending.pop().named_children
    return bool(pending)
