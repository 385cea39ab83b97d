"""Where a value that starts at a known place ends."""

from typing import NamedTuple

from ingest.redact.looks import is_random
from ingest.redact.patterns import REACH, Span, lazy, line_before


class Value(NamedTuple):
    start: int
    end: int
    text: str
    quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.end


_OPENING = lazy(r"""(?:[bru@$]|br)?(\\{0,7})("{3}|'{3}|["'`])""")
# A string ends at its own quote, with no more backslashes than it began with.
_INSIDE = {
    (quote, depth): lazy(rf"(?>[^{quote}\\\r\n]++|\\{{{depth + 1},}}+{quote}|\\++(?!{quote}))*+")
    for quote in "\"'`"
    for depth in range(8)
}
# A quote within a word is part of it, unless what follows shows that it closes a string around the word.
_WORD = lazy(
    r"""(?>[^\s"'`\\<\]\x1b]|\](?!\]>)|<(?!/\w+>|br\b)|\\++(?![\s"'`]|$)|(?<![(\[{=,:])\\*+["'`](?=[\w#$%^@!~=(/+-]))*+"""
)
_NEXT_FIELD = lazy(r"[;&,]([A-Za-z_][\w.-]*)(?:[=:](?!=|$)|$)|&&[a-z]{2,8}$")
_SETTING = lazy(r"(?<![;&?,\w])[A-Z][A-Z_\d]*=\Z")
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}
# Code seldom closes more brackets at once.
_CLOSERS = 6


def value_at(text: str, start: int, *, whole: bool = False) -> Value:
    """Read a string or a bare word. It is cut at `REACH` characters, unless it is wanted `whole`."""
    limit = len(text) if whole else start + REACH
    if opening := _OPENING.match(text, start):
        inside = _INSIDE[opening[2][0], len(opening[1])].match(text, opening.end(), limit)
        assert inside
        return Value(*inside.span(), inside[0], quoted=True)
    word = _WORD.match(text, start, limit)
    assert word
    bare = _trimmed(word[0], text, start)
    return Value(start, start + len(bare), bare, quoted=False)


def span_at(text: str, start: int, value: Value) -> Span:
    """Give all of a value that was read from `start`, and found to be a secret."""
    return (value if value.end < start + REACH // 2 else value_at(text, start, whole=True)).span


def _trimmed(word: str, text: str, start: int) -> str:
    """Cut off the fields that follow in a query, a connection string or a call, and closing punctuation."""
    before = line_before(text, start)
    for field in _NEXT_FIELD.finditer(word, 1):
        if not field[1]:
            word = word[: field.start()]
            break
        # `;Server=db` is a field, and so is `;User` before ` Id=sa`. `;x9Qz` is more of the password.
        named = field[0][-1] in "=:" or text.startswith(
            (" Id=", " ID=", " Source=", " Catalog="), start + len(word)
        )
        # A setting such as Django's `SECRET_KEY=` holds any of these characters.
        alike = field[1].isupper() and len(field[1]) > 2 if _SETTING.search(before[-80:]) else True
        if named and alike and not is_random(field[1]):
            word = word[: field.start()]
            break
    for _ in range(_CLOSERS):
        last = word[-1:]
        opener = _OPENERS.get(last)
        if last not in (",", ";") and not (
            opener and opener in before and word.count(opener) < word.count(last)
        ):
            break
        word = word[:-1]
    return word
