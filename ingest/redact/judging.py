"""Whether a value is a secret, by its name and by how it looks."""

from ingest.redact.looks import has_random_piece, is_literal, is_random, is_words, starts_redacted
from ingest.redact.names import Holds, holds, names_a_secret
from ingest.redact.patterns import lazy

# Shorter values are words, numbers and switches.
_SHORTEST = {Holds.PASSWORD: 4, Holds.KEY: 6, Holds.MAYBE: 10}
# With less than an assignment to go by, a value must be random and this long.
SHORTEST_GUESS = 8
# No machine makes a key of fewer letters.
_SHORTEST_KEY = 10
# A token of fewer digits is a count, unless it is a setting in capitals.
_SHORTEST_NUMBER = 16

_COUNT = lazy(r"(?<![A-Z])(?:MAX|MIN|NUM|TOTAL)_")
_CONSTANT = lazy(r"[A-Z]+(?:_[A-Z\d]+)+")
_NO_PHRASE = lazy(r"[ ,)+;]|[A-Z][a-z]+(?: (?:[a-z]+|\d+)[,.]?){2,}$")
_MADE_UP = lazy(r"(?i)test|example|dummy|fake|mock|sample|placeholder|develop")


def is_secret(name: str, value: str) -> bool:
    """Judge a value that is known to be text, and not code, by the name that it has."""
    kind = holds(name)
    if not kind or len(value) < _SHORTEST[kind] or not is_literal(value):
        return False
    if value.lower() == name.lower().lstrip("-") or (name in ("PWD", "OLDPWD") and value.startswith("/")):
        return False
    if " " in value:  # a passphrase, but not a message, nor code between two strings
        return kind is Holds.PASSWORD and not _NO_PHRASE.match(value) and not names_a_secret(value)
    if starts_redacted(value):
        return True
    if value.replace("_", "").isdigit():
        shortest = SHORTEST_GUESS if name.isupper() and not _COUNT.search(name) else _SHORTEST_NUMBER
        return kind is not Holds.MAYBE and ("token" not in name.lower() or len(value) >= shortest)
    if kind is Holds.MAYBE:
        return is_random(value) and has_random_piece(value, SHORTEST_GUESS)
    if not is_words(value):
        return True
    if _CONSTANT.fullmatch(value):
        return False
    if kind is Holds.PASSWORD or (name == "pass" and len(value) >= SHORTEST_GUESS):
        return True
    # People choose the tokens in their own settings, and chance can spell a word. Other words are a test's.
    # To a parser, a bare `token` is a word.
    by_chance = (
        value.isalpha() and len(value) >= _SHORTEST_KEY and not name.lower().startswith(("token", "-token"))
    )
    return (name.isupper() or by_chance) and not names_a_secret(value) and not _MADE_UP.search(value)


def is_likely(name: str, value: str) -> bool:
    """Judge a value that only stands near a name."""
    long_enough = len(value) >= SHORTEST_GUESS and " " not in value
    return long_enough and is_random(value) and has_random_piece(value, 6) and is_secret(name, value)
