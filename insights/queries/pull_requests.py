"""What pull requests cost. One that the period cuts in two is given whole, beside its part in the period."""

from datetime import date
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

from django.db.models import Count, Max, Q, Sum

from insights.accounts.access import Viewer
from insights.ledger.ledger import usd
from insights.ledger.work import link_of
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.spend import total_usd

DEAREST = 8
_HALF_A_CENT = 0.005


class PullRequest(NamedTuple):
    """Dollars are None where no call has a price."""

    key: str
    link: str | None
    branch: str
    project: str  # where most of it was spent
    runs: int
    usd: float | None
    tokens: int
    period_usd: float | None
    period_tokens: int

    @property
    def host(self) -> str:
        return urlsplit(self.link or "").netloc

    @property
    def is_cut(self) -> bool:
        """Whether some of it was spent outside the period."""
        return self.period_tokens < self.tokens or (self.usd or 0) - (self.period_usd or 0) > _HALF_A_CENT


class PullRequests(NamedTuple):
    """The pull requests that were worked on in a period."""

    dearest: list[PullRequest]
    number: int
    median_usd: float | None  # of the whole cost of those that have a price
    without_usd: float | None  # the period's spend that is in none of them
    without_share: float

    @property
    def any_cut(self) -> bool:
        return any(each.is_cut for each in self.dearest)


def pull_requests(chosen: Filter, viewer: Viewer, most: int = DEAREST) -> PullRequests:
    rows = visible.call_spend(chosen.all_time(), viewer).filter(pull_request__gt="")
    period = Q(day__range=(chosen.since or date.min, chosen.until or date.max)) if chosen.dated else None
    sums = rows.values_list("pull_request").annotate(
        Sum("usd"), Sum("tokens"), part=Sum("usd", filter=period), part_tokens=Sum("tokens", filter=period)
    )
    worked_on = sorted(
        (each for each in sums if each[4] is not None), key=lambda each: (-(each[1] or 0), -each[2], each[0])
    )
    places: dict[str, list[tuple[float, str, int, str]]] = {each[0]: [] for each in worked_on[:most]}
    by_project = rows.filter(pull_request__in=places).values_list("pull_request", "run__project__name")
    for key, project, dollars, runs, branch in by_project.annotate(
        Sum("usd"), Count("run", distinct=True), Max("head")
    ):
        places[key].append((dollars or 0, project, runs, branch))
    dearest = [
        PullRequest(
            key=key,
            link=link_of(key),
            branch=max(branch for *_, branch in places[key]),
            project=max(places[key])[1],
            runs=sum(runs for _, _, runs, _ in places[key]),
            usd=usd(dollars),
            tokens=int(tokens),
            period_usd=usd(part),
            period_tokens=int(part_tokens),
        )
        for key, dollars, tokens, part, part_tokens in worked_on[:most]
        if places[key]  # its runs may have been deleted between the two queries
    ]
    costs = [dollars for _, dollars, *_ in worked_on if dollars is not None]
    total = total_usd(chosen, viewer)
    without = None if total is None else usd(max(total - sum(each[3] or 0 for each in worked_on), 0))
    share = (without or 0) / total if total else 0
    return PullRequests(dearest, len(worked_on), usd(median(costs)) if costs else None, without, share)
