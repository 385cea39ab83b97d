"""Text that stands for something which the trace does not hold.

Whoever publishes a trace may put `REDACTED` in place of anything, and a source may leave an image out. Two
such marks can hide different things, so text that holds one equals nothing and names nothing. Wheelspin's
own `[redacted-HASH]` differs by secret, and is known text.
"""

import re

PUBLISHERS_MARK = "REDACTED"
GAP = "…"  # shown in place of unknown text, as it is for text that was cut

# In capitals it is a mark wherever it stands: `[REDACTED_EMAIL]`, `__REDACTED__`, `REDACTED.go`. In small
# letters it is an ordinary word, unless brackets hold it alone.
_REDACTED = re.compile(
    r"\[(?:REDACTED[\w :-]{0,40}|[Rr]edacted)\]|<(?:REDACTED[\w :-]{0,40}|[Rr]edacted)>"
    r"|__REDACTED__|REDACTED(?:_[A-Z]{1,20}){0,4}"
)
# The marks of `ingest.trace.images`, but not code's `rows[image]` or Markdown's `[image](a.png)`.
_UNKNOWN_IMAGE = r"\[image\](?<![\w\])(!=]\[image\])(?<!= \[image\])(?![(\[])"
_IMAGE = rf"{_UNKNOWN_IMAGE}|\[image [a-p]{{12}}, (?:\d{{1,10}}x\d{{1,10}}, )?\d{{1,12}} bytes\]"


def is_redacted(text: str) -> bool:
    """Whether a publisher took anything out of a text."""
    # A search for text is far faster than one for a pattern.
    return PUBLISHERS_MARK in text or ("edacted" in text and bool(_REDACTED.search(text)))


def holds_unknown(text: str) -> bool:
    """Whether a text holds a publisher's mark, or an image whose content was not recorded."""
    return is_redacted(text) or ("[image]" in text and bool(re.search(_UNKNOWN_IMAGE, text)))


def with_redacted_as(stand_in: str, text: str) -> str:
    """Replace each of a publisher's marks, with its brackets."""
    return _REDACTED.sub(stand_in, text) if is_redacted(text) else text


def with_images_as(stand_in: str, text: str) -> str:
    """Replace the mark of each image, known or not."""
    return re.sub(_IMAGE, stand_in, text) if "[image" in text else text
