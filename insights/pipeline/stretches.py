"""Analyse only the latest stretch of a large run that keeps growing, at a cost that does not grow with it.

The stretch is the steps since the last look, with some before them as context. It is taken as a run of its
own, numbered from 0. Its new model calls are added to the run's sums, and the loops in its new steps to
the run's findings. Both are provisional: the stages replace them when they next read the whole run.

Until then the sums lack the last model call, and count what came before the stretch as unlogged history. The
waste of a loop that is longer than the stretch lags behind, and comparisons see the run as it was.
"""

import logging
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from django.db import InterfaceError, OperationalError
from msgspec.structs import replace

from ingest.models import Run
from ingest.store import load_calls, load_prices, load_steps, stale_days, writing
from ingest.store.database import execute, slots
from ingest.store.load import run_of
from ingest.trace import Addition, Sort
from ingest.trace.pricing import rates_for
from insights.detectors import base
from insights.detectors.registry import DETECTORS
from insights.ledger.claim import Claim
from insights.ledger.ledger import BilledStep
from insights.ledger.profile import Profile
from insights.ledger.segments import HISTORY
from insights.ledger.sizing import layout_of
from insights.ledger.work import work_of
from insights.models import Finding, Insight, Tuning
from insights.pipeline import findings
from insights.pipeline.charge import CHARGE_FIELDS, Basis, charge
from insights.pipeline.detect import DETECT
from insights.pipeline.layouts import Extent, extent_of
from insights.pipeline.profiles import PROFILE, add_sums
from insights.pipeline.spend_rows import SpendRows
from insights.timeline.timeline import Timeline

log = logging.getLogger(__name__)

# The most steps before the new ones, and the most tokens of their text. They take a tenth of a second.
CONTEXT_STEPS, CONTEXT_TEXT = 300, 500_000
_LEAST_CONTEXT = 20  # steps, however long: enough to see most loops
_SIZES = """
    SELECT text_tokens + COALESCE(result_tokens, 0) FROM ingest_step
    WHERE run_id = %s AND number < %s ORDER BY number DESC LIMIT %s
"""
_FIRST_CALL = "SELECT MIN(call) FROM ingest_step WHERE run_id = %s AND number >= %s"
_COPIED = "SELECT number FROM ingest_{} WHERE run_id = %s AND number >= %s AND inherited"
_decode = msgspec.json.Decoder(base.Finding[Any]).decode


class _Stretch(NamedTuple):
    timeline: Timeline
    # The run's own numbers for its first step and model call.
    step: int
    call: int


def analyse_stretch(run_id: int) -> None:
    """Add to a run's sums and findings what its new steps tell. A fault is left for the stages to report."""
    row, extent = Run.objects.select_related("project").filter(id=run_id).first(), extent_of(run_id)
    if not (row and extent and row.step_count > extent.summed_steps and _awaits_both_stages(row)):
        return
    try:
        _analyse(row, extent)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        log.debug("Could not analyse the latest steps of run %s", run_id, exc_info=True)


def _awaits_both_stages(row: Run) -> bool:
    """Tell whether the stages are still to read this revision, and so to replace what is provisional."""
    read = "SELECT 1 FROM insights_stagerecord WHERE run_id = %s AND stage IN (%s, %s) AND revision >= %s"
    return not row.expired and not execute(read, row.id, PROFILE.name, DETECT.name, row.revision)


def _analyse(row: Run, extent: Extent) -> None:
    stretch = _load(row, extent)
    timeline, prices = stretch.timeline, load_prices()
    layout, calls, work = layout_of(timeline), timeline.run.calls, work_of(timeline)
    timeline.rates = [rates_for(call, prices) for call in calls]

    # The last call waits for the next look, since a log may tell its output in several lines.
    to_sum = range(extent.summed_calls - stretch.call, len(calls) - 1)
    left_out = {*timeline.inherited_calls, *(call for call in range(len(calls)) if call not in to_sum)}
    sums = SpendRows(row, Profile(layout, row.agent, calls, prices, left_out), work)

    steps = [
        BilledStep(step.kind, call, step.at)
        for step, call in zip(timeline.steps, timeline.call_of, strict=True)
    ]
    basis = Basis(Profile(layout, row.agent, calls, prices, timeline.inherited_calls), steps, work)
    found = _find(row, timeline)
    with writing():
        is_as_it_was = Run.objects.filter(id=row.id, project=row.project_id, expired=False).exists()
        if is_as_it_was and extent_of(row.id) == extent and _awaits_both_stages(row):
            add_sums(sums)
            _add_findings(row, stretch, found, basis, extent.summed_steps)
            execute(
                "UPDATE insights_storedlayout SET summed_steps = %s, summed_calls = %s WHERE run_id = %s",
                *(row.step_count, extent.summed_calls + len(to_sum), row.id),
            )


def _load(row: Run, extent: Extent) -> _Stretch:
    sizes = [tokens for (tokens,) in execute(_SIZES, row.id, extent.summed_steps, CONTEXT_STEPS)]
    context = max(bisect_right(list(accumulate(sizes)), CONTEXT_TEXT), len(sizes[:_LEAST_CONTEXT]))
    first = max(extent.summed_steps - context, row.expired_steps)
    [(issuer,)] = execute(_FIRST_CALL, row.id, first)
    first_call = extent.summed_calls if issuer is None else min(issuer, extent.summed_calls)
    steps = list(load_steps(row.id, range(first, row.step_count)).values())
    calls = load_calls(row.id, first_call)
    if calls and first_call:  # or all that the earlier steps left in the context would count as the prefix
        calls[0] = replace(calls[0], added=(Addition(Sort.HISTORY, HISTORY),))
    copied_steps, copied_calls = (
        {number - start for (number,) in execute(_COPIED.format(table), row.id, start)}
        for table, start in (("step", first), ("modelcall", first_call))
    )
    return _Stretch(Timeline(run_of(row, steps, calls), None, copied_steps, copied_calls), first, first_call)


def _find(row: Run, timeline: Timeline) -> list[Finding]:
    """Run the detectors of loops. Others, such as that of cache rebuilds, would misjudge a part of a run.

    Each finding has the run, and its insight as it now is.
    """
    tuning = Tuning.of(row.project_id)
    found = [
        findings.as_row(row.id, row.project, kind, each)
        for kind, detector in DETECTORS.items()
        if detector.looped or detector.theme is base.Theme.STUCK
        for each in (detector.find(timeline, tuning.thresholds_for(detector)) if detector.find else ())
    ]
    known = Insight.objects.in_bulk({each.insight_id for each in found}) if found else {}
    for each in found:
        each.run, each.insight = row, known.get(each.insight_id, each.insight)
    return found


def _add_findings(
    row: Run, stretch: _Stretch, found: Sequence[Finding], basis: Basis, first_new: int
) -> None:
    """Store the findings that cite a new step, each in place of those of its kind that it continues.

    One that continues a finding from before the stretch is left out, since it would be only a part of that.
    """
    recent = [each for each in found if max(each.steps) + stretch.step >= first_new]
    if not recent:
        return
    stored = [each for each in findings.stored_in([row.id], DETECTORS) if max(each.steps) >= stretch.step]
    added, outdated = [], set[int]()
    for new in recent:
        cited = {step + stretch.step for step in new.steps}
        continued = [
            each for each in stored if each.kind == new.insight.kind and cited.intersection(each.steps)
        ]
        if all(min(each.steps) >= stretch.step for each in continued):
            added.append(new)
            outdated.update(each.id for each in continued)
    staying = [_decode(each.data).claim for each in stored if each.id not in outdated]
    charge(found, basis, [_shifted(claim, -stretch.step, -stretch.call) for claim in staying])
    stale_days.mark([row.id] if outdated else [])
    execute(f"DELETE FROM insights_finding WHERE id IN {slots(outdated)}", *outdated)
    findings.add([_renumbered(each, stretch) for each in added])
    findings.mark_stale(
        {each.insight_id for each in added} | {each.insight for each in stored if each.id in outdated}
    )


def _renumbered(charged: Finding, stretch: _Stretch) -> Finding:
    """Copy a charged finding of the stretch, with the run's own numbers."""
    found, by = _decode(charged.data), stretch.step
    found = replace(
        found,
        steps=tuple(step + by for step in found.steps),
        span=found.span and (found.span[0] + by, found.span[1] + by),
        claim=_shifted(found.claim, by, stretch.call),
    )
    copy = findings.as_row(charged.run_id, charged.run.project, charged.insight.kind, found)
    for name in CHARGE_FIELDS:
        setattr(copy, name, getattr(charged, name))
    copy.charged = True
    return copy


def _shifted(claim: Claim, steps: int, calls: int) -> Claim:
    """Add to the numbers of a claim's steps and model calls, and leave out those that fall below 0."""

    def numbers(old: Sequence[int], by: int) -> tuple[int, ...]:
        return tuple(number + by for number in old if number + by >= 0)

    def pairs(old: Sequence[tuple[int, int]], by: int) -> tuple[tuple[int, int], ...]:
        return tuple((number + by, tokens) for number, tokens in old if number + by >= 0)

    return Claim(
        steps=numbers(claim.steps, steps),
        shares=numbers(claim.shares, steps),
        carry=pairs(claim.carry, steps),
        output=pairs(claim.output, steps),
        rebuilt=pairs(claim.rebuilt, calls),
        calls=numbers(claim.calls, calls),
    )
