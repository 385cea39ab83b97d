"""What a project's ignore rules hide, and what another one would. Figures are of all time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from django.db.models import Count, Q

from ingest.store.database import batches
from insights.accounts.access import Viewer
from insights.detectors import base
from insights.detectors.registry import DETECTORS
from insights.live.guard.copies import IgnoreRule
from insights.live.guard.tuning import hides
from insights.models import Insight, Tuning
from insights.models.inbox import decoded_finding
from insights.pipeline.publish import stands_alone
from insights.queries import visible

# Those that are shown, or would be without the rules.
_UNCOVERED = Q(findings__folded=False) | Q(findings__ignored=True)
_COLUMNS = ("id", "kind", "findings__run", "findings__data", "findings__waste_usd", "findings__waste_tokens")


class _Row(NamedTuple):
    insight: str
    kind: str
    run: int
    found: base.Finding[Any]
    mentions: tuple[str, ...]
    usd: float | None
    tokens: int


class Hidden:
    """The findings of one insight that a rule hides. The insight also has `finding_count`."""

    def __init__(self, insight: Insight, rule: IgnoreRule, rows: Sequence[_Row]) -> None:
        self.insight, self.rows = insight, rows
        self.usd, self.tokens = _waste(rows)
        self.example = next(text for text in rows[0].mentions if hides(rule, insight.kind, [text]))

    @property
    def title(self) -> str:
        """An insight with no findings left has no words, so its detector gives them again."""
        if self.insight.title:
            return self.insight.title
        by_run = defaultdict(list)
        for row in self.rows:
            by_run[row.run].append(row.found)
        return self.insight.detector.word(list(by_run.values())).title


class Effect(NamedTuple):
    rule: IgnoreRule
    insights: list[Hidden]  # the most waste first
    findings: int
    usd: float | None
    tokens: int
    already: int = 0  # further findings that it matches, and that a saved rule hides


def saved_effects(project_id: int, viewer: Viewer) -> list[Effect]:
    """Tell what each saved rule hides, or will once its findings have been charged again."""
    rules = Tuning.of(project_id).ignore
    marked = Q(findings__ignored=True) | Q(findings__charged=False)
    rows = list(_rows(project_id, marked, viewer)) if rules else []
    return [_effect(rule, _matching(rule, rows), viewer) for rule in rules]


def preview(rule: IgnoreRule, project_id: int, viewer: Viewer) -> Effect:
    """Tell what a rule would hide that the saved ones do not."""
    matching, tuning = _matching(rule, list(_rows(project_id, Q(), viewer))), Tuning.of(project_id)
    shown = [row for row in matching if not tuning.ignores(row.kind, row.found)]
    return _effect(rule, shown, viewer)._replace(already=len(matching) - len(shown))


def _rows(project_id: int, wanted: Q, viewer: Viewer) -> Iterator[_Row]:
    kinds = {kind: each.mentions for kind, each in DETECTORS.items() if each.mentions}
    joined = visible.shared(Insight, viewer).filter(_UNCOVERED, wanted, project=project_id, kind__in=kinds)
    for insight, kind, run, data, usd, tokens in joined.values_list(*_COLUMNS).order_by("findings__id"):
        if found := decoded_finding(kind, data):
            yield _Row(insight, kind, run, found, tuple(kinds[kind](found.facts)), usd, tokens)


def _matching(rule: IgnoreRule, rows: Sequence[_Row]) -> list[_Row]:
    is_hidden = cache(partial(hides, rule))  # many findings mention the same
    return [row for row in rows if is_hidden(row.kind, row.mentions)]


def _effect(rule: IgnoreRule, rows: Sequence[_Row], viewer: Viewer) -> Effect:
    by_insight = defaultdict(list)
    for row in rows:
        by_insight[row.insight].append(row)
    counted = visible.shared(Insight, viewer).annotate(
        finding_count=Count("findings", filter=_UNCOVERED),
        own_runs=Count("findings__run", filter=_UNCOVERED, distinct=True),
        all_runs=Count("findings__run", distinct=True),
    )
    hidden = [
        Hidden(each, rule, by_insight[each.id])
        for ids in batches(list(by_insight))
        for each in counted.filter(id__in=ids)
        if stands_alone(each, each.own_runs, each.all_runs)
    ]
    hidden.sort(key=lambda each: (-(each.usd or 0), -each.tokens, each.insight.id))
    rows = [row for each in hidden for row in each.rows]
    return Effect(rule, hidden, len(rows), *_waste(rows))


def _waste(rows: Sequence[_Row]) -> tuple[float | None, int]:
    priced = [row.usd for row in rows if row.usd is not None]
    return sum(priced) if priced else None, sum(row.tokens for row in rows)
