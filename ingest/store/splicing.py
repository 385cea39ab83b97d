"""Merge a few steps or model calls into a stored run's, loading only those that they touch."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, NamedTuple

from ingest.store.merge import Item, Join, union


class Spliced(NamedTuple, Generic[Item]):
    """What changes, by number and in order."""

    before: dict[int, Item]  # what was stored there, where anything was
    after: dict[int, Item]


def splice(
    news: list[Item],
    numbers: Mapping[str, int],
    load: Callable[[Iterable[int]], dict[int, Item]],
    join: Join[Item],
) -> Spliced[Item] | None:
    """Do as `union` does with all the stored items, whose `numbers` are given by key.

    Gives None if it takes them all to place the news: its first item is not stored, or its order differs.
    """
    known: list[int] = [numbers[item.key] for item in news if item.key in numbers]
    if known != sorted(known) or (news and news[0].key not in numbers):
        return None
    # Up to the neighbour of the first new item, each is joined in its place. From there on, they may move.
    staying: int = next((n - 1 for n, item in enumerate(news) if item.key not in numbers), len(news))
    moving: range = range(known[staying] if staying < len(news) else len(numbers), len(numbers))
    stored = load([*known[:staying], *moving])
    merged = {number: join(stored[number], item) for number, item in zip(known, news[:staying], strict=False)}
    merged |= enumerate(union([stored[number] for number in moving], news[staying:], join), moving.start)
    after = {number: item for number, item in merged.items() if item != stored.get(number)}
    return Spliced({number: stored[number] for number in after if number in stored}, after)


def put_at_end(
    news: list[Item],
    first: int,
    numbers: Mapping[str, int],
    load: Callable[[Iterable[int]], dict[int, Item]],
) -> Spliced[Item] | None:
    """Replace the stored items from the `first` on. Gives None if that leaves fewer, or a key twice."""
    if first + len(news) < len(numbers) or any(numbers.get(item.key, first) < first for item in news):
        return None
    replaced = range(first, len(numbers))
    stored = load(range(max(first - 1, 0), len(numbers)) if news else ())  # the one before may share a pack
    return Spliced({number: stored[number] for number in replaced}, dict(enumerate(news, first)))
