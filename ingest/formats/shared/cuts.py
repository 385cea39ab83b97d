"""Hide the start of a secret in text that was cut inside it, where the rules no longer know it."""

import re

from ingest.redact import redact_text
from ingest.redact.marks import mark_of

# A shorter piece of a secret could be anything, and gives little away.
SHORTEST_PIECE = 6
_WORD = rf"(?<![A-Za-z0-9])[A-Za-z0-9]{{{SHORTEST_PIECE},}}+"
_BEFORE_ELLIPSIS = re.compile(rf"{_WORD}(?=…)")
_LAST = re.compile(rf"{_WORD}(?=(?:…|\.\.\.)?\Z)")
_MIXED = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z].*[a-z][A-Z]")
_HASH = re.compile(r"[0-9a-f]+")
_KEY_HEADER = re.compile(r"private key(?: block)?-----", re.IGNORECASE)
_KEY_LINE = re.compile(rf"(?<![\w+/])(?:[A-Za-z0-9+/]{{24,}}+=*|[A-Za-z0-9+/]{{{SHORTEST_PIECE},}}+(?=…))")
_CONTEXT = 200  # characters before a cut that can tell what was cut
# How a value could have gone on: at random, for as long as a key, and then to what closes it.
_REST = "q7Zk2Xw9Lm4Tb8Rv3Nc6Hy5Jd1Fg0Ps7Ue2"
_CLOSINGS = ("", '"', "'", "`", '")', "');", '\\"', "@host")
_TO_A_DATABASE = "@tcp(host:1)/"  # it makes a password of anything after a colon, also of `sha256:`'s hash


def is_random(word: str) -> bool:
    return word.isalnum() and bool(_MIXED.search(word[:_CONTEXT]))


def safe_excerpt(text: str) -> str:
    """Mend redacted text that was put on one line, perhaps in lower case, with `…` wherever it was cut."""
    if "-----" in text and (header := _KEY_HEADER.search(text)):
        text = text[: header.end()] + _KEY_LINE.sub(_unless_random, text[header.end() :])
    return _BEFORE_ELLIPSIS.sub(_unless_secret, text) if "…" in text else text


def safe_title(title: str) -> str:
    """Redact a title, which an agent may have cut from the first prompt."""
    return _LAST.sub(_unless_secret, redact_text(title))


def _unless_random(line: re.Match[str]) -> str:
    return _mark(line[0]) if _MIXED.search(line[0][:_CONTEXT]) else line[0]


def _unless_secret(word: re.Match[str]) -> str:
    """Keep a word unless the rules would hide it, had the text gone on."""
    if not is_random(word[0]):
        return word[0]
    head = word.string[max(word.start() - _CONTEXT, 0) : word.end()]
    closings = _CLOSINGS if _HASH.fullmatch(word[0]) else (*_CLOSINGS, _TO_A_DATABASE)
    return (
        word[0] if all(_REST in redact_text(f"{head}{_REST}{each}") for each in closings) else _mark(word[0])
    )


def _mark(secret: str) -> str:
    """Give a mark, so that excerpts which differ only in their secrets still differ."""
    return mark_of(secret.encode()).decode()
