"""Read what a project's instruction files said, as its logs show them."""

import re
from collections.abc import Iterator

import msgspec
from django.db.models import F, Max, Q

from ingest.actions import Action
from ingest.models import ModelCall, Run, Step
from ingest.store import load_steps
from ingest.trace import Addition, Outcome
from ingest.trace.instructions import PROJECT_FILES, orders_in
from insights.models import Insight

_RUNS = 20  # of the insight, and as many of its project. Older ones show files that have changed since
_RUNS_FOR_READS = 200  # few runs read such a file themselves
_PATHS = (*PROJECT_FILES, ".claude/CLAUDE.md")  # from the run's folder
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_decode = msgspec.json.Decoder(tuple[Addition, ...]).decode


def instructions_of(insight: Insight) -> dict[str, str]:
    """Give the orders in each file, by its name, as last seen up to the insight's latest run."""
    affected = Run.objects.filter(id__in=insight.findings.values("run"), expired=False)
    until = affected.aggregate(at=Max("started_at"))["at"]
    before = Run.objects.filter(Q(started_at__lte=until) if until else Q(), project=insight.project_id)
    own, all_runs = (
        list(among.order_by(F("started_at").desc(nulls_last=True)).values_list("id", flat=True)[:most])
        for among, most in ((affected, _RUNS), (before.filter(expired=False), _RUNS_FOR_READS))
    )
    return dict(_read(own + all_runs)) | dict(_loaded(own + all_runs[:_RUNS]))


def _loaded(runs: list[int]) -> Iterator[tuple[str, str]]:
    """Give what agents loaded by themselves, oldest first."""
    calls = ModelCall.objects.filter(run__in=runs, added__contains='"orders":')
    for added in calls.order_by("run__started_at", "run", "number").values_list("added", flat=True):
        yield from ((each.name, each.orders) for each in _decode(added) if each.orders)


def _read(runs: list[int]) -> Iterator[tuple[str, str]]:
    """Give the latest read of each file."""
    steps = Step.objects.filter(run__in=runs, action=Action.READ, target__in=_PATHS).exclude(
        outcome=Outcome.ERROR
    )
    reads = steps.order_by("run__started_at", "run", "number").values_list("target", "run", "number")
    for path, (run, number) in {path: (run, number) for path, run, number in reads}.items():
        for step in load_steps(run, [number]).values():
            yield path, orders_in(_LINE_NUMBER.sub("", step.result or ""))
