"""What a page, a route or a command asks to see. `form` makes it from typed text."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, TypeVar

T = TypeVar("T")

NOBODY = "(nobody)"  # as the person of runs that have none. No account's name has brackets


@dataclass(frozen=True)
class Filter:
    """A period, a project, an agent and sorts of insight.

    Both days are included, and a period leaves out runs that have no times.
    """

    since: date | None = None
    until: date | None = None
    project: str | None = None
    agent: str | None = None
    person: str | None = None  # it narrows only the runs that are listed, and no sum

    # These narrow findings by their insight, and leave spend as it is.
    kinds: tuple[str, ...] = ()
    severities: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    owner: str | None = None
    text: str | None = None  # in the title, the body or the suggestion
    insights: tuple[str, ...] | None = None

    # What `once` has looked up, if this filter is `remembering`. Those that are made from it share this.
    answers: dict[Hashable, Any] | None = field(default=None, compare=False, repr=False)

    @property
    def dated(self) -> bool:
        return bool(self.since or self.until)

    def remembering(self) -> "Filter":
        """Give the same filter for one page, whose many queries need some of the same answers."""
        return replace(self, answers={}) if self.answers is None else self

    def once(self, question: Hashable, look_up: Callable[[], T]) -> T:
        """Look something up, unless this filter remembers the answer."""
        answers = {} if self.answers is None else self.answers
        if question not in answers:
            answers[question] = look_up()
        answer: T = answers[question]
        return answer

    def once_for_it(self, question: Hashable, look_up: Callable[[], T]) -> T:
        """Likewise look up something that depends on what this filter chooses."""
        # If the key held the answers, they would stay in memory until the next collection of cycles.
        return self.once((question, replace(self, answers=None)), look_up)

    def only(self, insight_ids: Iterable[str]) -> "Filter":
        """Narrow it to these insights."""
        return replace(self, insights=tuple(insight_ids))

    def all_time(self) -> "Filter":
        return replace(self, since=None, until=None)

    def before(self, today: date) -> "Filter | None":
        """Give the period that this one is compared with. One with no last day ends today."""
        return replace(self, until=self.until or max(self.since or date.min, today)).previous()

    def previous(self) -> "Filter | None":
        """Give the period of the same length just before, if this one has both ends."""
        if not (self.since and self.until) or self.since.toordinal() <= (self.until - self.since).days + 1:
            return None
        length = self.until - self.since + timedelta(days=1)
        return replace(self, since=self.since - length, until=self.until - length)
