"""What each call of a run asked and was told, less what differs between two that say the same thing."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

from ingest.actions import Act, Action
from ingest.trace import Kind, Step
from ingest.trace.unknown import holds_unknown
from insights.timeline import counters
from insights.timeline.masking import MASK, item_ids, masked
from insights.timeline.own_numbers import self_numbered
from insights.timeline.process_numbers import Named, Renumbered, is_about_a_process, renumbered, text_of_call
from insights.timeline.progress import failed
from insights.timeline.roles import Role, asks, role_of, takes_one
from insights.timeline.words import LONGEST, cut, layout


class Answers:
    """Masks results when first asked for, first each by itself and then beside the others of its call."""

    def __init__(self, steps: Sequence[Step], acts: Sequence[Act]) -> None:
        self._steps, self._acts = steps, acts
        self._masked: dict[str, str | None] = {}
        self._without_counters: dict[str, dict[int, str]] = {}  # by what was asked, and then by step

    def asked(self, index: int) -> str | None:
        """Give a call's signature, or one that it shares with the same call under another number."""
        return found.asked if (found := self._renumbered.get(index)) else self._acts[index].signature

    def number_in(self, index: int) -> str:
        """Give the process number or counter in a call, if it makes no difference."""
        return found.number if (found := self._renumbered.get(index)) else ""

    def told(self, index: int) -> str | None:
        if not (found := self._renumbered.get(index)):
            return self._told_by_signature(index)
        if found.asked not in self._without_counters:
            texts = self._without_numbers(self._by_number[found.asked])
            self._without_counters[found.asked] = texts | self._blanked(texts)
        return self._without_counters[found.asked].get(index, self._alone(index))

    def has_counters(self, index: int) -> bool:
        """Whether a result holds an id or a counter that only the other results of its call give away."""
        return self.told(index) != self._alone(index)

    def _alone(self, index: int) -> str | None:
        result = self._steps[index].result
        if result is None:
            return None
        if result not in self._masked:
            self._masked[result] = None if holds_unknown(result) else masked(result)
        text = self._masked[result]
        if text and MASK in text and len(text) <= LONGEST and self._took_one(index):
            return " ".join([text, *item_ids(result)])  # another id is another item
        return text

    def _took_one(self, index: int) -> bool:
        step, act = self._steps[index], self._acts[index]
        return act.action in (Action.RUN, Action.CALL) and takes_one(step, act) and not failed(step, act)

    def _without_numbers(self, steps: list[int]) -> dict[int, str]:
        """Mask each call's number in its result, but not where the other results have that word too."""
        results = {i: cut(text) for i in steps if (text := self._alone(i))}
        numbers = {i: self._renumbered[i].number for i in results}
        own = set(numbers.values())
        fixed = {
            (len(parts), place, part)
            for i, parts in results.items()
            for place, part in enumerate(parts)
            if part in own and part != numbers[i]
        }
        return {
            i: "".join(
                MASK if part == numbers[i] and (len(parts), place, part) not in fixed else part
                for place, part in enumerate(parts)
            )
            for i, parts in results.items()
        }

    def _told_by_signature(self, index: int) -> str | None:
        signature = self._acts[index].signature
        if signature is None or len(same := self._by_signature.get(signature, ())) < counters.FEWEST:
            return self._alone(index)
        if signature not in self._without_counters:
            self._without_counters[signature] = self._blanked({i: self._alone(i) for i in same})
        return self._without_counters[signature].get(index) or self._alone(index)

    @cached_property
    def _renumbered(self) -> dict[int, Renumbered]:
        named = Named(self._steps)
        by_process = renumbered(self._steps, self._acts, named, self._told_by_signature)
        return self_numbered(self._steps, self._acts, named) | by_process

    @cached_property
    def _by_number(self) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for i, found in self._renumbered.items():
            groups[found.asked].append(i)
        return groups

    @cached_property
    def _by_signature(self) -> dict[str | None, list[int]]:
        groups = defaultdict(list)
        for i, step in enumerate(self._steps):
            if step.result and len(step.result) <= LONGEST:
                groups[self._acts[i].signature].append(i)
        return groups

    def _blanked(self, texts: Mapping[int, str | None]) -> dict[int, str]:
        """Mask the ids and counters in the results of one call. Those that have none are left out."""
        if len(set(texts.values())) < counters.FEWEST:
            return {}
        layouts: dict[Hashable, dict[int, list[str]]] = defaultdict(dict)
        for i, text in texts.items():
            if text and len(text) <= LONGEST:
                parts = cut(text)
                layouts[tuple(layout(parts))][i] = parts
        blanked = {}
        for results in layouts.values():
            if places := self._noise(results):
                for i, parts in results.items():
                    blanked[i] = "".join(MASK if n in places else part for n, part in enumerate(parts))
        return blanked

    def _noise(self, results: dict[int, list[str]]) -> set[int]:
        """Find the places of the ids and counters. An id may be repeated with no name, as in a link."""
        if not (columns := counters.changing(list(results.values()))):
            return set()
        steps = list(results)
        asking, result = self._asking(steps), "".join(results[steps[0]])
        noise = {
            place
            for place, column in columns.items()
            if counters.is_noise(column, asking, result)
            and (counters.is_meter(column) or not self._is_put_to_use(steps, column.bare, asking.role))
        }
        ids = {columns[place].bare for place in noise if not counters.is_meter(columns[place])}
        if ids and asking.role is Role.ACTS:
            noise |= {place for place, column in columns.items() if counters.piles_up(column)}
        return noise | {place for place, column in columns.items() if column.bare in ids and not column.name}

    def _asking(self, steps: list[int]) -> counters.Asking:
        first, last = steps[0], steps[-1]

        def lie_between(others: list[int]) -> bool:
            return bisect_left(others, last) - bisect_right(others, first) >= len(steps) - 1

        role = self._roles[first]
        # After a click on "Next", a look shows the next thing.
        if role is Role.LOOKS and lie_between(self._by_role[Role.MOVES_ON]):
            role = Role.FOLLOWS
        words = asks(self._steps[first], self._acts[first])
        return counters.Asking(role, words, is_alone=not lie_between(self._by_role[Role.ACTS]))

    def _is_put_to_use(self, steps: list[int], ids: Sequence[str], role: Role) -> bool:
        """Whether later calls work on what the ids name: on items found, or on each in its own way."""
        uses: set[tuple[str, ...]] = set()
        for i, word in zip(steps, ids, strict=True):
            users = self._users.get(word, [])
            later = users[bisect_right(users, i) :][: counters.FEWEST]
            texts = {j: text_of_call(self._steps[j], self._acts[j]) for j in later}
            if role is Role.LOOKS:
                uses |= {(text,) for j, text in texts.items() if not is_about_a_process(text, self._acts[j])}
            if texts:
                uses.add(tuple(text.replace(word, "") for text in texts.values()))
        return len(uses) >= min(counters.FEWEST, len(ids) - 1)  # the latest may not have been used yet

    @cached_property
    def _roles(self) -> dict[int, Role]:
        return {
            i: role_of(step, self._acts[i]) for i, step in enumerate(self._steps) if step.kind is Kind.TOOL
        }

    @cached_property
    def _by_role(self) -> dict[Role, list[int]]:
        return {role: [i for i, its in self._roles.items() if its is role] for role in Role}

    @cached_property
    def _users(self) -> dict[str, list[int]]:
        """For each word, the calls that hold it."""
        users = defaultdict(list)
        for i, step in enumerate(self._steps):
            for word in set(cut(text_of_call(step, self._acts[i]))[1::2]):
                users[word].append(i)
        return users
