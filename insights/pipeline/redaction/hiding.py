"""Hide secrets in text that was made from a run: an excerpt, a name, a key.

The rules know a secret by what stands around it, which such text may have lost. So it is also searched for
the secrets that the rules found elsewhere, and an excerpt is judged by how it could have gone on.
"""

import re
from typing import Any

from ingest.formats.shared.cuts import SHORTEST_PIECE, is_random, safe_excerpt
from ingest.redact import redact_text
from insights.text.quoting import REDACTED

_WORD = re.compile(rf"\[redacted-[0-9a-f]+\]|[A-Za-z0-9]{{{SHORTEST_PIECE},}}")


class Hider:
    """Redacts text, and remembers the secrets. It is for one run at a time."""

    def __init__(self) -> None:
        # By its first letters: each random piece of a secret in lower case, and the secret's mark.
        self._known: dict[str, tuple[str, str]] = {}
        self._ruled: dict[str, str] = {}

    def learn(self, old: Any, new: Any) -> None:
        """Remember what redaction took out of a text, or out of a JSON value."""
        if old == new:
            return
        if isinstance(old, str) and isinstance(new, str):
            for secret, mark in taken_out(old, new):
                pieces = [each.lower() for each in _WORD.findall(secret) if is_random(each)]
                self._known.update({piece[:SHORTEST_PIECE]: (piece, mark) for piece in pieces})
        elif isinstance(old, dict) and isinstance(new, dict):
            self.learn([*old.values()], [*new.values()])
        elif isinstance(old, list) and isinstance(new, list):
            for pair in zip(old, new, strict=False):
                self.learn(*pair)

    def name(self, text: str) -> str:
        """Redact by the rules alone, as an import would. That is for what a later import must match."""
        if text not in self._ruled:
            self._ruled[text] = redact_text(text)
            self.learn(text, self._ruled[text])
        return self._ruled[text]

    def text(self, text: str) -> str:
        text = self.name(text)
        if self._known:
            text = _WORD.sub(self._if_known, text)
        return safe_excerpt(text)

    def _if_known(self, word: re.Match[str]) -> str:
        piece, mark = self._known.get(word[0][:SHORTEST_PIECE].lower(), ("", ""))
        is_part = piece.startswith(word[0].lower())
        is_cut = word.string.startswith("…", word.end())
        return mark if is_part and (is_cut or is_random(word[0]) or len(word[0]) == len(piece)) else word[0]


def taken_out(old: str, new: str) -> list[tuple[str, str]]:
    """Pair each mark in `new` with the text that `old` has in its place."""
    marks = list(REDACTED.finditer(new))
    taken, start = [], marks[0].start() if marks else 0
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        kept = new[mark.end() : following.start() if following else None]
        end = old.find(kept, start + 1) if following else len(old) - len(kept)
        if end < 0:
            break
        taken.append((old[start:end], mark[0]))
        start = end + len(kept)
    return taken
