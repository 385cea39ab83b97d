"""The marks that take the place of secrets."""

import hashlib
import re

from ingest.redact.lines import last_word
from ingest.redact.patterns import Span
from ingest.redact.wrapping import Unwrapped

# Enough that two secrets seldom look alike, and far too few to check a guess at one.
_DIGITS = 4
_HIDDEN = re.compile(rf"\[?redacted-[0-9a-f]{{{_DIGITS}}}\]?".encode())
_SHOWN = re.compile(rb"[A-Za-z0-9]")


def with_marks(data: bytes, spans: list[Span]) -> bytes:
    """Put a mark in place of each span, or of each stretch of spans that overlap."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    kept, position = [], 0
    for start, end in joined:
        secret = data[start:end]
        # Beside an earlier mark there may be a part that older rules left.
        if b"redacted-" not in secret or _SHOWN.search(_HIDDEN.sub(b"", secret)):
            kept += [data[position:start], mark_of(secret)]
            position = end
    return b"".join([*kept, data[position:]])


def mark_of(secret: bytes) -> bytes:
    """Make the mark of a secret, which is the same however the secret was escaped, coloured or numbered."""
    first, *rest = Unwrapped(secret).data.replace(b"\\", b"").decode("latin-1").split("\n")
    bare = "".join(last_word(0, line)[1] for line in [first, *rest]) if rest else first
    return b"[redacted-%s]" % hashlib.sha256(bare.encode("latin-1")).hexdigest()[:_DIGITS].encode()
