"""Put users' text and counts into a sentence."""


def clip(text: str, width: int = 80) -> str:
    """Put a text on one line, no longer than `width`."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def code(text: str, width: int = 80) -> str:
    """Put a text in backticks, which it cannot close."""
    return "`" + clip(text, width).replace("`", "'") + "`"


def plural(number: int, noun: str, nouns: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"
