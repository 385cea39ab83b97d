"""Ids for conversations that have none, or none that can be trusted to be unique."""

from collections import Counter
from itertools import chain
from typing import Any

from ingest.formats.chat.request_log import gist
from ingest.formats.shared.benchmarks import is_random
from ingest.formats.shared.messages import identifier, role_of, time_of
from ingest.formats.shared.values import dig, hash_of, mappings


def opening_of(messages: list[Any]) -> list[dict[str, Any]]:
    """Give the messages up to and including the first reply."""
    opening = []
    for message in mappings(messages):
        opening.append(message)
        if role_of(message) == "assistant":
            break
    return opening


def own_id(record: dict[str, Any]) -> str | None:
    return identifier(record.get("id", dig(record, "response", "id")))


def _is_unique(opening: list[dict[str, Any]]) -> bool:
    """Whether no other attempt at the same task can begin in the same way."""
    parts = chain.from_iterable(
        [message, *mappings(message.get("tool_calls")), *mappings(message.get("content"))]
        for message in opening
    )
    return any(time_of(part) or is_random(part.get("id")) for part in parts)


class Names:
    """Source ids for one file's conversations. Rollouts of one prompt can be alike to the letter."""

    def __init__(self) -> None:
        self._attempts: Counter[str] = Counter()
        self._latest: dict[str, tuple[int, str]] = {}

    def of(self, record: dict[str, Any], messages: list[Any], batch: int | None) -> str:
        own, opening = own_id(record), opening_of(messages)
        if is_random(own):
            basis: Any = own
        elif own:
            # Ids such as 1, 2, 3 or a task's name recur from file to file.
            basis = own, [(gist([message]), time_of(message)) for message in opening]
        else:
            basis = opening if _is_unique(opening) else messages
        name = hash_of(basis, record.get("project"), batch)
        length, mark = self._latest.get(name, (0, ""))
        is_later_copy = basis is not messages and hash_of(messages[:length]) == mark
        self._attempts[name] += not is_later_copy
        self._latest[name] = (len(messages), hash_of(messages))
        suffix = hash_of(name, self._attempts[name])
        return f"{own}-{suffix[:8]}" if own else suffix
