"""Catch the completions that a trainer hands to its reward functions."""

import inspect
import operator
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from threading import Lock
from typing import Any

from insights.live import checks
from insights.live.echo import MAX_LISTS, MAX_TOKENS

# Far more than one training step generates. Beyond it, the oldest are dropped.
KEPT_COMPLETIONS = 4_096


class Buffer:
    """The completions since it was last drained. Each batch counts once, however many functions score it."""

    def __init__(self) -> None:
        self._completions: deque[object] = deque(maxlen=KEPT_COMPLETIONS)
        self._batch: list[object] = []
        self._scored_by: set[int] = set()
        self._dropped = 0
        self._lock = Lock()

    def add(self, completions: object, scorer: object) -> None:
        batch = list(checks.sequence("completions", completions, MAX_LISTS))
        with self._lock:
            if id(scorer) in self._scored_by or not self._is_latest(batch):
                self._dropped += max(0, len(self._completions) + len(batch) - KEPT_COMPLETIONS)
                self._completions.extend(batch)
                self._batch = batch
                self._scored_by.clear()
            self._scored_by.add(id(scorer))

    def _is_latest(self, batch: list[object]) -> bool:
        return len(batch) == len(self._batch) and all(map(operator.is_, batch, self._batch))

    def drain(self) -> tuple[list[object], int]:
        """The completions, and how many more there were."""
        with self._lock:
            drained = list(self._completions), self._dropped
            self._completions.clear()
            self._batch, self._dropped = [], 0
            return drained


def said(completion: Any) -> str | Sequence[int]:
    """Give a completion's text or ids or, of a conversation, what the assistant said."""
    if isinstance(completion, str):
        return completion
    items: Sequence[Any] = (
        [completion]
        if isinstance(completion, Mapping)
        else checks.sequence("completion", completion, MAX_TOKENS)
    )
    if not items or not isinstance(items[0], Mapping):
        return items
    own = (message for message in items if message.get("role", "assistant") == "assistant")
    fields = (message.get(name) for message in own for name in ("reasoning_content", "content"))
    return "\n".join(_text(field) for field in fields if field)


def _text(content: str | Sequence[Mapping[str, str]]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def tap(function: Callable[..., Any], listen: Callable[[Callable[[], object]], None]) -> Callable[..., Any]:
    """The same function to a trainer, by name and by whether it is awaited. `listen` hears of each call."""
    inner = function
    while isinstance(inner, partial):
        inner = inner.func

    def call(*args: Any, **kwargs: Any) -> Any:
        listen(lambda: _completions_among(function, args, kwargs))
        return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    is_async = inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(type(inner).__call__)
    wrapper = wraps(function, updated=())(call_async if is_async else call)
    wrapper.__name__ = getattr(inner, "__name__", type(inner).__name__)
    return wrapper


def _completions_among(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> object:
    if "completions" in kwargs:
        return kwargs["completions"]
    named = dict(zip(inspect.signature(function).parameters, args, strict=False))
    # Under other names they come alone, or after the prompts.
    return named["completions"] if "completions" in named else args[:2][-1]
