"""Put users' text and counts into a sentence."""

from collections.abc import Sequence

from ingest.trace.unknown import GAP, with_images_as, with_redacted_as


def clip(text: str, width: int = 80) -> str:
    """Put a text on one line, no longer than `width`, with no mark of an image or of unknown text."""
    shown = with_images_as("(image)", with_redacted_as(GAP, text[: width * 8]))
    line = " ".join(shown.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def code(text: str, width: int = 80) -> str:
    """Put a text in backticks, which it cannot close."""
    return "`" + clip(text, width).replace("`", "'") + "`"


def plural(number: int, noun: str, nouns: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def listed(names: Sequence[str], last: str = "and") -> str:
    """List one or more names as code, with this word before the last."""
    *others, final = map(code, names)
    return f"{', '.join(others)} {last} {final}" if others else final
