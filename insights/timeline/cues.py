"""A quick test before a slow pattern: a search for text is many times faster than one for a pattern."""

from collections.abc import Iterable


def mentions(text: str, cues: Iterable[str]) -> bool:
    """Whether a text holds any of these cues, in any case that `re.I` accepts. Their letters are a to z."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("ı", "i").replace("ſ", "s")  # which `lower` does not make ASCII
    return any(map(text.lower().__contains__, cues))
