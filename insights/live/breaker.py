"""A circuit breaker for any agent loop: it trips when step after step reads like an earlier one."""

import math
import re
import struct
import zlib
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from msgspec import DecodeError, Struct, msgpack
from xxhash import xxh3_64_intdigest

from insights.live import checks
from insights.text.phrases import code
from insights.timeline import similarity
from insights.timeline.counters import Asking, without_named
from insights.timeline.masking import masked
from insights.timeline.roles import parts_of, role_by_name
from insights.timeline.similarity import Vector, Verdict
from insights.timeline.words import LONGEST, unquoted

MAX_TEXT = 1_000_000  # characters: more than a model writes or is shown in one step
MAX_DIMENSIONS = 16_384  # above the largest embedding models
MAX_COUNT = 10**12  # far above any real count, and far below the 64 bits in which their sum is stored
# Lines of results that are remembered. A forgotten one counts as new, which can only delay a trip.
MAX_LINES = 10_000

_WORD = re.compile(r"[\w./\\-]+")
_PATH = re.compile(r"/|\\\w\w|\w\.[a-z]{1,4}$")


class Action(StrEnum):
    REJECT = "reject"
    ABORT = "abort"
    INJECT = "inject"


class Observation(NamedTuple):
    verdict: Verdict
    delta: float
    streak: int
    tokens: int  # used since the last reset
    action: Action | None = None  # on a trip
    message: str | None = None  # on a trip with `inject`: what to tell the agent


_START = Observation(Verdict.PROGRESSING, 1.0, 0, 0)


class _Saved(Struct, array_like=True):
    last: Observation
    is_open: bool
    vectors: list[bytes]
    lines: list[int]


class Breaker:
    """Watches one run. It reports a trip and its action; carrying that out is up to the caller."""

    def __init__(
        self,
        epsilon: float = similarity.EPSILON,
        window: int = similarity.WINDOW,
        min_tokens: int = similarity.MIN_TOKENS,
        action: str = Action.REJECT,
        history: int = similarity.HISTORY,
        embedder: Any = None,
    ) -> None:
        """Check and keep the settings.

        `embedder` turns a text into a vector: a function, or a sentence-transformers model.
        """
        self._epsilon = checks.number("epsilon", epsilon, 0, 2)
        self._window = checks.whole("window", window, 1, MAX_COUNT)
        self._min_tokens = checks.whole("min_tokens", min_tokens, 0, MAX_COUNT)
        self._action = checks.choice("action", action, Action)
        self._embed = _embedding_function(embedder)
        self._vectors: deque[Vector] = deque(
            maxlen=checks.whole("history", history, 1, similarity.MAX_HISTORY)
        )
        self._lines: OrderedDict[int, None] = OrderedDict()  # hashes, the latest seen last
        self._last = _START
        self._is_open = False
        self._lock = Lock()

    @property
    def is_open(self) -> bool:
        """Whether it has tripped since the last reset."""
        return self._is_open

    def observe(
        self, text: str, tokens: int, result: str | None = None, *, changed: bool = False
    ) -> Observation:
        """Judge a reply, thought or call. It is progress if it `changed` something or its `result` is new."""
        checks.flag("changed", changed)
        checks.string("text", text, MAX_TEXT)
        tokens = checks.whole("tokens", tokens, 0, MAX_COUNT)
        lines = [] if result is None else _hash_lines(text, checks.string("result", result, MAX_TEXT))
        gist = _hash_gist(text, result) if result else None
        if not text.strip():
            with self._lock:
                self._last = self._last._replace(tokens=self._last.tokens + tokens)
                return self._last
        return self._step(
            _checked(self._embed(text)), tokens, lines=lines, gist=gist, text=text, changed=changed
        )

    def observe_vector(
        self, vector: Sequence[float], tokens: int, nearest: float | None = None
    ) -> Observation:
        """Judge a step that you embedded. `nearest` is its best cosine similarity in your own store."""
        tokens = checks.whole("tokens", tokens, 0, MAX_COUNT)
        cosine = math.nan if nearest is None else checks.real("nearest", nearest)
        ceiling = 1 - max(-1.0, min(cosine, 1.0)) if math.isfinite(cosine) else math.inf
        return self._step(_checked(vector), tokens, ceiling=round(ceiling, 12))

    def reset(self) -> None:
        """Close the breaker, and forget its streak, vectors, results and tokens."""
        with self._lock:
            self._clear()

    def _clear(self) -> None:
        self._last = _START
        self._is_open = False
        self._vectors.clear()
        self._lines.clear()

    def _step(
        self,
        values: Sequence[float],
        tokens: int,
        ceiling: float = math.inf,
        lines: Sequence[int] = (),
        gist: int | None = None,
        text: str = "",
        changed: bool = False,
    ) -> Observation:
        vector = similarity.unit(values)
        with self._lock:
            if vector and self._vectors and len(vector) != (size := len(self._vectors[0])):
                raise ValueError(f"vector must have {size} numbers like those before it, not {len(vector)}")
            if changed:
                self._vectors.clear()
                self._lines.clear()
            delta = min(similarity.delta(vector, self._vectors), ceiling)
            is_renumbered = gist is not None and not self._remember([gist])
            progress = (self._remember(lines) and not is_renumbered) or changed or delta >= self._epsilon
            streak = 0 if progress else self._last.streak + 1
            tokens += self._last.tokens
            if vector:
                self._vectors.append(vector)
            verdict = similarity.verdict(streak, tokens, self._window, self._min_tokens)
            self._last = Observation(verdict, delta, streak, tokens)
            return self._trip(text) if verdict is Verdict.TRIPPED else self._last

    def _remember(self, lines: Sequence[int]) -> bool:
        """Whether any line is new."""
        is_new = any(line not in self._lines for line in lines)
        for line in lines:
            self._lines[line] = None
            self._lines.move_to_end(line)
        while len(self._lines) > MAX_LINES:
            self._lines.popitem(last=False)
        return is_new

    def _trip(self, text: str) -> Observation:
        trip = self._last = self._last._replace(action=self._action)
        if self._action is not Action.INJECT:
            self._is_open = True
            return trip
        self._clear()
        message = (
            f"You keep repeating {code(text, 200) if text else 'the same step'} and getting nothing new. "
            "Do not try it again. Say what you have learned, then take another approach or ask for help."
        )
        return trip._replace(message=message)


def dump_state(breaker: Breaker) -> bytes:
    """What a breaker has seen, for a server that keeps it between requests. No text is in it."""
    with breaker._lock:
        vectors = [struct.pack(f"<{len(vector)}f", *vector) for vector in breaker._vectors]
        saved = _Saved(breaker._last, breaker._is_open, vectors, list(breaker._lines))
    return zlib.compress(msgpack.encode(saved), 1)


def load_state(breaker: Breaker, state: bytes) -> None:
    """Carry on from `dump_state`, with this breaker's own settings."""
    try:
        saved = msgpack.decode(zlib.decompress(state), type=_Saved)
        vectors = [struct.unpack(f"<{len(packed) // 4}f", packed) for packed in saved.vectors]
    except (zlib.error, DecodeError, struct.error) as error:
        raise ValueError("not the state of a breaker") from error
    with breaker._lock:
        breaker._last, breaker._is_open = saved.last, saved.is_open
        breaker._vectors = deque(vectors, breaker._vectors.maxlen)
        breaker._lines = OrderedDict.fromkeys(saved.lines)


def _embedding_function(embedder: Any) -> Callable[[str], Any]:
    if embedder is None:
        return similarity.embed
    function: Callable[..., Any] = getattr(embedder, "encode", embedder)
    if isinstance(embedder, str) or not callable(function):
        raise checks.wrong_type("embedder", "a function or a model with `encode`", embedder)
    # Such a model would draw a bar for each step, in a program that logs at the level INFO.
    if any(each.__module__.startswith("sentence_transformers.") for each in type(embedder).__mro__):
        return partial(function, show_progress_bar=False)
    return function


def _checked(vector: object) -> list[float]:
    values = checks.sequence("vector", vector, MAX_DIMENSIONS)
    if not values:
        raise ValueError("vector must not be empty")
    return [each if type(each) is float else checks.real("each item of vector", each) for each in values]


def _hash_lines(text: str, result: str) -> list[int]:
    """The result's lines, and the paths that the text names: a first look elsewhere is new even if empty."""
    lines = dict.fromkeys(filter(None, map(str.strip, masked(result).splitlines())))
    places = (f"\n{word}" for word in _WORD.findall(masked(text)) if _PATH.search(word))
    keys = [*places, *lines]
    # What would not fit is known by one hash of it all.
    keys[MAX_LINES - 1 :] = filter(None, ["\n".join(keys[MAX_LINES - 1 :])])
    return [xxh3_64_intdigest(key.encode(errors="replace")) for key in keys]


def _hash_gist(text: str, result: str) -> int | None:
    """Hash a call with its result, less what that names as ids and counters. None if it names none."""
    if len(result) > LONGEST:
        return None
    words, told = set(parts_of(unquoted(text[:LONGEST]))), masked(result)
    gist = without_named(told, Asking(role_by_name(words), words, is_alone=False))
    return None if gist == told else xxh3_64_intdigest(f"{text}\n\n{gist}".encode(errors="replace"))
