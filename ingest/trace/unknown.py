"""Text that stands for something which the trace does not hold.

Whoever publishes a trace may put `REDACTED` in place of anything, and a source may leave an image out. Two
such marks can hide different things, so text that holds one equals nothing and names nothing. Wheelspin's
own `[redacted-HASH]` differs by secret, and is known text.

The live hook imports this, so it uses the standard library alone.
"""

import re

# In capitals it is a mark wherever it stands: `[REDACTED_EMAIL]`, `__REDACTED__`, `REDACTED.go`. In small
# letters it is an ordinary word, unless brackets hold it alone.
_REDACTED = r"REDACTED|[\[<][Rr]edacted[\]>]"
# `UNKNOWN_IMAGE`, but not code's `rows[image]` or Markdown's `[image](a.png)`.
_NO_IMAGE = r"(?<![\w\])!])\[image\](?![(\[])"
_UNKNOWN = re.compile(f"{_REDACTED}|{_NO_IMAGE}")
# A search for text is far faster than one for a pattern.
_CUES = ("REDACTED", "edacted", "[image]")


def holds_unknown(text: str) -> bool:
    """Whether any part of a text is unknown."""
    return any(cue in text for cue in _CUES) and bool(_UNKNOWN.search(text))
