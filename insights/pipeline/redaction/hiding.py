"""Hide secrets in text that was made from a run: an excerpt, a name, a key.

The rules know a secret by what stands around it, which such text may have lost. So it is also searched for
the secrets that the rules found elsewhere, and an excerpt is judged by how it could have gone on.
"""

import re
from typing import Any

from ingest.redact import redact_text
from insights.text.quoting import REDACTED

# A shorter piece of a secret could be anything, and gives little away.
_SHORTEST = 6
_WORD = re.compile(rf"\[redacted-[0-9a-f]+\]|[A-Za-z0-9]{{{_SHORTEST},}}")
_NO_WORD = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z].*[a-z][A-Z]")
_CUT = "…"
_CUT_WORD = re.compile(rf"(?<![A-Za-z0-9])[A-Za-z0-9]{{{_SHORTEST},}}+(?={_CUT})")
_REST = "q7Zk2Xw9Lm4Tb8Rv3Nc6Hy5Jd1Fg0Ps7Ue2"  # of a value that was cut: random, and as long as a key
_ENDINGS = ("", '"', "'", "`", '")', "');", '\\"', "@host", "@tcp(host:1)/")
_CONTEXT = 200  # characters before a cut that can tell what was cut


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
                pieces = [each.lower() for each in _WORD.findall(secret) if _is_random(each)]
                self._known.update({piece[:_SHORTEST]: (piece, mark) for piece in pieces})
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
        return _CUT_WORD.sub(_if_cut_secret, text) if _CUT in text else text

    def _if_known(self, word: re.Match[str]) -> str:
        piece, mark = self._known.get(word[0][:_SHORTEST].lower(), ("", ""))
        is_part = piece.startswith(word[0].lower())
        is_cut = word.string.startswith(_CUT, word.end())
        return mark if is_part and (is_cut or _is_random(word[0]) or len(word[0]) == len(piece)) else word[0]


def _is_random(word: str) -> bool:
    return word.isalnum() and bool(_NO_WORD.search(word[:_CONTEXT]))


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


def _if_cut_secret(word: re.Match[str]) -> str:
    """Drop a random word before a cut if the rules would hide it, had the text gone on."""
    if not _is_random(word[0]):
        return word[0]
    head = word.string[max(word.start() - _CONTEXT, 0) : word.end()]
    wholes = (redact_text(f"{head}{_REST}{ending}") for ending in _ENDINGS)
    return "" if any(_REST not in whole for whole in wholes) else word[0]
