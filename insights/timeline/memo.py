"""Remember what a function makes of short texts, such as words and lines, which come again and again."""

from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")


class Memo(dict[str, Answer]):
    """`memo[text]` is `work(text)`. Unlike `lru_cache` it is bounded in bytes, and a hit is a plain lookup.

    It keeps no text of more than `longest` characters, and starts again when it holds `most`.
    """

    def __init__(self, work: Callable[[str], Answer], *, longest: int, most: int) -> None:
        self._work, self._longest, self._most = work, longest, most

    def __missing__(self, text: str) -> Answer:
        answer = self._work(text)
        if len(text) <= self._longest:
            if len(self) >= self._most:
                self.clear()
            self[text] = answer
        return answer
