"""Text from traces, made safe to show."""

import re

# Escapes that drive a terminal, and marks that turn the text around them backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)
