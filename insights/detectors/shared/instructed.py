"""Tell whether a project's instructions already give a rule, in its words or in their own."""

import re
from functools import lru_cache

from ingest.lazy import lazy

_SPAN = lazy(r"`([^`\n]+)`")
_WORD = lazy(r"\w[\w./-]*\w|\w")
_NEGATION = lazy(r"\b(?:never|don['’]t|avoid|instead of|rather than)\b")
_ENDING = lazy(r"(?:(?<=t)ting|(?<=t)ted|ing|s)$")  # "before committing" is before `git commit`
_PLAIN = frozenset({"a", "an", "and", "the", "it", "to", "of", "or", "do", "is", "you", "that", "git", "in"})
# A rule that gives a way out: what to type, and then what to avoid or when to do it.
_WAY_OUT = lazy(
    r"(?:Use|Run|Call|In a new environment, run) (?:`[^`]+` as in )?`(?:Read )?(?P<wanted>[^`]+)`"
    r"(?:, not `(?:Read )?(?P<avoided>[^`]+)`|(?P<terms> (?:before|with|without|from the folder) `[^`]+`)"
    r"| first:|:)"
)
_CHAIN = lazy(r"[^`]*in one call: `([^`]+)`")  # a rule that gives several commands as one
_ORDERING = frozenset({"use", "always", "must", "prefer"})
# Up to the end of the first sentence that names something. What follows is the reason, or more advice.
_OPENING = lazy(r"[^`]*(?:`[^`]*`[^`.:]*)*")
_MOST_OF_A_RULE = 0.8  # of its words, where it names nothing
_MOST_OF_AN_OPENING = 0.6  # of the words beside what it names: "do not read" for "do not read whole"


def is_given(rule: str, instructions: str) -> bool:
    """Whether one line of the instructions tells agents what the rule does."""
    lines = _lines(instructions)
    if chain := _CHAIN.match(rule):
        return any(_recommends(line, _words(chain[1])) for line in lines)
    if way := _WAY_OUT.match(rule):
        wanted, avoided = _words(way["wanted"]), _words(way["avoided"] or "")
        terms = set(_words(way["terms"] or "")) - {"with", "from", "folder"}
        holding = (line for line in lines if terms <= set(line) and _recommends(line, wanted))
        if terms or len(wanted) != 1 or not wanted[0].isalnum():
            return any(holding)
        # A bare program may be named in passing.
        return any(
            _ORDERING.intersection(line) or (avoided and set(avoided) <= set(line)) for line in holding
        )
    opening = found[0] if (found := _OPENING.match(rule)) else rule
    named = set(_words(" ".join(_SPAN.findall(opening))))
    others = {word for word in _words(_SPAN.sub(" ", opening)) if not word[0].isdigit()}
    enough = len(others) * (_MOST_OF_AN_OPENING if named else _MOST_OF_A_RULE)
    needed = named | (others & {"not"})
    return any(needed <= set(line) and len(others.intersection(line)) >= max(enough, 1) for line in lines)


def misleading_in(rule: str, instructions: str) -> str:
    """Give the command or path that a rule warns against, if the instructions give it as one to use."""
    if not (way := _WAY_OUT.match(rule)) or not (avoided := way["avoided"]):
        return ""
    name = re.escape(avoided)
    if avoided.replace("-", "").isalnum():  # a bare program may be named as a language, a scope or a key
        used = rf"`{name} (?![\d=<>])|^(?:\$ )?{name} (?![\d=<>])[^`]*$|\b(?i:run|call) `{name}`"
    else:
        used = rf"(?:^(?:\$ )?|`){name}(?![^\s`])"
    lines = (line for line in instructions.splitlines() if re.search(used, line))
    return avoided if any(_recommends(_words(line), _words(avoided)) for line in lines) else ""


def _recommends(line: list[str], wanted: list[str]) -> bool:
    """Whether a line holds a command, and not as one to avoid."""
    starts = (at for at in range(len(line)) if line[at : at + len(wanted)] == wanted)
    return bool(wanted) and any("not" not in line[max(at - 2, 0) : at] for at in starts)


@lru_cache(maxsize=16)  # every rule of a project is held against the same few files
def _lines(instructions: str) -> tuple[list[str], ...]:
    return tuple(map(_words, instructions.splitlines()))


def _words(text: str) -> list[str]:
    words = _WORD.findall(_NEGATION.sub("not", text.casefold()))
    return [_ENDING.sub("", word) or word for word in words if word not in _PLAIN]
