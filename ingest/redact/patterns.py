"""What the rules are made of.

RE2 finds the places where a secret may be, in time linear in the text. Python's `re` then reads each place,
and looks no further than `REACH` unless it is reading a secret, which is then passed over.
"""

import re
from collections.abc import Callable, Iterable
from typing import AnyStr, NamedTuple, cast

from ingest.lazy import Lazy

Span = tuple[int, int]
Reader = Callable[[str, int, int], Iterable[Span]]

# More than a name with its line's prefix, or than enough of a value to judge it by.
REACH = 240
MARK = r"\[redacted-[0-9a-f]+\]"
QUOTE = r"""\\*["'`]"""  # also in JSON that was put in JSON
BLANK = r"(?:[ \t]|\\+t)"
LINE_END = r"(?:[\r\n]|\\+[rn])"


class Rule(NamedTuple):
    """One sort of secret. `read` is given the text and the span of a match of `place`, a pattern for RE2.

    If `place` has a group, the span is that group's. The search goes on after the span and what was found.
    The rule is tried only on a text that has its `cue`. All cues are sought in one pass over the text as it
    came, so a cue allows for escaped white space, and is short: long ones multiply each other's states.
    """

    place: str
    read: Reader
    cue: str = ""  # if not the place itself


def lazy(source: AnyStr) -> re.Pattern[AnyStr]:
    """Make a pattern whose classes hold only ASCII, and that is compiled at its first use."""
    return cast("re.Pattern[AnyStr]", Lazy(source, re.ASCII))


def line_before(text: str, position: int) -> str:
    return text[max(position - REACH, 0) : position].rpartition("\n")[2]
