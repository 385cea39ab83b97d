"""The stage that folds the findings of a run, and has the ledger charge them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from ingest.models import Run
from ingest.store import day_of, key_of, load_prices, stale_days, time_of, writing
from ingest.store.database import execute, select, update_objects
from insights.detectors import base
from insights.detectors.folding import fold
from insights.detectors.registry import DETECTORS
from insights.ledger.amounts import Amount, total
from insights.ledger.claim import Claim
from insights.ledger.ledger import BilledStep, Ledger, Receipt, usd
from insights.ledger.profile import Profile
from insights.ledger.work import Work
from insights.models import Finding, Insight, Status, Tuning
from insights.models.inbox import AS_FOUND
from insights.pipeline.findings import mark_stale
from insights.pipeline.layouts import (
    as_profiled,
    billed_steps,
    extent_of,
    laid_out,
    packed_layout,
    profile_of,
)
from insights.pipeline.stage import Attempt, Id, Stage
from insights.pipeline.work import branch_at, branch_handed_to

VERSION = 3  # raise it when folding or the ledger charges the same findings otherwise
CHARGE_FIELDS = (
    "at",
    "day",
    "branch",
    "folded",
    "ignored",
    "cost_usd",
    "cost_tokens",
    "waste_usd",
    "waste_tokens",
    "estimated",
    "receipt",
)
_FINDINGS = """
    SELECT finding.id, charged, waste_usd, insight_id, status FROM insights_finding finding
    JOIN insights_insight insight ON insight.id = insight_id WHERE run_id = %s ORDER BY finding.id
"""
_INSIGHTS = """
    SELECT id, kind, status, extra FROM insights_insight
    WHERE id IN (SELECT insight_id FROM insights_finding WHERE run_id = %s)
"""
_BRANCHES = "SELECT branch FROM insights_callspend WHERE run_id = %s ORDER BY id"
_RULES = 'SELECT "ignore" FROM insights_tuning JOIN ingest_run run USING (project_id) WHERE run.id = %s'
_decode = msgspec.json.Decoder(base.Finding[Any]).decode


class Basis(NamedTuple):
    """What findings are charged by."""

    profile: Profile
    steps: Sequence[BilledStep]
    work: Sequence[Work]  # of each model call


def _version() -> str:
    kinds = [(kind, each.rank, each.overlap.name, each.experimental) for kind, each in DETECTORS.items()]
    return key_of(VERSION, kinds)


def _uncharged(_: Stage) -> set[Id]:
    return {run for (run,) in execute("SELECT run_id FROM insights_finding WHERE NOT charged")}


def _charge_run(attempt: Attempt) -> None:
    inputs = _inputs(attempt.id)
    changed, insights = _charge(attempt.id)
    with writing():
        if _inputs(attempt.id) != inputs:  # another writer came between
            changed, insights = _charge(attempt.id)
        with stale_days.changing([attempt.id] if changed else []):
            update_objects(changed, CHARGE_FIELDS)
        mark_stale(insights)
        execute("UPDATE insights_finding SET charged = TRUE WHERE run_id = %s AND NOT charged", attempt.id)
        attempt.finish()


def _inputs(run_id: int) -> tuple[object, ...]:
    """Read all that a charge depends on, or that shows a change to it.

    A change to the run itself does not count: its findings are charged again once it has been profiled.
    """
    return *(execute(sql, run_id) for sql in (_FINDINGS, _BRANCHES, _RULES)), extent_of(run_id), load_prices()


def _charge(run_id: int) -> tuple[list[Finding], set[str]]:
    """Fold and price a run's findings. Gives those that must be saved, and the insights to publish again."""
    rows = _findings(run_id)
    if not rows:
        return [], set()
    before = {row.id: _charge_of(row) for row in rows}
    run = rows[0].run
    if earlier := _earlier_basis(run, rows):
        charge(rows, earlier)
        rows = [row for row in rows if max(row.steps) < len(earlier.steps)]
    else:
        laid = laid_out(run)
        charge(rows, Basis(profile_of(run, laid.layout), billed_steps(run_id), laid.work))
    changed = [row for row in rows if _charge_of(row) != before[row.id]]
    return changed, {row.insight_id for row in (*changed, *(row for row in rows if not row.charged))}


def _charge_of(row: Finding) -> list[object]:
    return [getattr(row, name) for name in CHARGE_FIELDS]


def _earlier_basis(run: Run, rows: Sequence[Finding]) -> Basis | None:
    """Load a run that has grown as it was last profiled, which spares laying it out again.

    The findings in its later steps then keep the charges that `stretches` gave them. None if one cannot.
    """
    extent = extent_of(run.id)
    if extent is None or extent.steps >= run.step_count:
        return None
    later = (row for row in rows if max(row.steps) >= extent.steps and not row.folded)
    if any(bool(row.waste_tokens) != _counts(row.insight) for row in later):
        return None
    if (earlier := as_profiled(run, packed_layout(run.id))) is None:
        return None
    calls, steps = len(earlier.laid.work), billed_steps(run.id)[: earlier.steps]
    known = [each if (each.call or 0) < calls else BilledStep(each.kind, None, each.at) for each in steps]
    return Basis(earlier.profile, known, earlier.laid.work)


def _counts(insight: Insight) -> bool:
    """Tell whether an insight's findings are charged their waste."""
    return not insight.experimental and insight.status != Status.FALSE_ALARM


def charge(findings: Sequence[Finding], basis: Basis, taken: Sequence[Claim] = ()) -> None:
    """Fold and price findings of one run, and set their `CHARGE_FIELDS`. Others have what is `taken`."""
    rows = sorted(
        findings, key=lambda row: (row.insight.experimental, row.insight.detector.rank, row.step, row.data)
    )
    found = [_decode(row.data) for row in rows]
    covered_by = fold([(row.insight.detector, row.steps) for row in rows])

    # A covering finding is also charged for those folded under it that name the same waste.
    members: dict[int, list[int]] = {}
    for number, row in enumerate(rows):
        same_waste = row.insight.detector.overlap is base.Overlap.SAME_WASTE
        if number not in covered_by or (same_waste and not row.insight.experimental):
            members.setdefault(covered_by.get(number, number), []).append(number)
    claims = [
        _joined([found[member].claim for member in members.get(number, ())]) for number in range(len(rows))
    ]
    sure = [
        Claim() if row.insight.experimental or number in covered_by else claims[number]
        for number, row in enumerate(rows)
    ]
    charged = [claim if _counts(row.insight) else Claim() for claim, row in zip(sure, rows, strict=True)]
    # What a finding cost does not depend on whether it is charged, nor its severity on any status.
    costs = Ledger(basis.profile, basis.steps, [*taken, *claims])
    as_found = costs if sure == claims else Ledger(basis.profile, basis.steps, [*taken, *sure])
    ledger = as_found if charged == sure else Ledger(basis.profile, basis.steps, [*taken, *charged])
    handed, tuning = branch_handed_to(rows[0].run), Tuning.of(rows[0].run.project_id)
    for number, row in enumerate(rows):
        row.ignored = number not in covered_by and tuning.ignores_row(row)
        row.folded = number in covered_by or row.ignored
        row.branch = branch_at(row.step, basis.steps, basis.work) or handed
        receipt, found_receipt = (each.receipts[len(taken) + number] for each in (ledger, as_found))
        _fill(row, found[number], claims[number], receipt, total(found_receipt.values()), costs)


def _findings(run_id: int) -> list[Finding]:
    """Load a run's findings, each with the run and with what a charge reads of its insight."""
    rows, runs = select(Finding, "run_id = %s", run_id), select(Run, "id = %s", run_id)
    insights = {each.id: each for each in Insight.objects.raw(_INSIGHTS, [run_id])}
    rows = [row for row in rows if runs and row.insight_id in insights]  # else it has just been deleted
    for row in rows:
        row.run, row.insight = runs[0], insights[row.insight_id]
    return rows


def _joined(claims: list[Claim]) -> Claim:
    return Claim(*(sum((getattr(claim, name) for claim in claims), ()) for name in Claim.__struct_fields__))


def _fill(
    row: Finding, found: base.Finding[Any], claim: Claim, receipt: Receipt, as_found: Amount, ledger: Ledger
) -> None:
    waste = total(receipt.values())
    if found.span:
        cost = ledger.cost_of_span(*found.span)
    elif claim.rebuilt:
        cost = total(ledger.calls[call].amount for call, _ in claim.rebuilt if call < len(ledger.calls))
    else:
        cost = ledger.cost_of_steps([*found.steps, *claim.steps, *claim.shares])
    cost = Amount(*map(max, cost, waste, as_found))
    priced = cost.usd > 0 or ledger.profile.is_priced

    def dollars(amount: Amount) -> float | None:
        return usd(max(amount.usd, 0)) if priced else None

    row.cost_usd, row.cost_tokens = dollars(cost), round(cost.tokens)
    row.waste_usd, row.waste_tokens = dollars(waste), round(waste.tokens)
    row.receipt = {item.value: [round(amount.tokens), dollars(amount)] for item, amount in receipt.items()}
    if as_found != waste:
        row.receipt[AS_FOUND] = [round(as_found.tokens), dollars(as_found)]
    row.estimated = ledger.profile.has_estimates
    at = ledger.steps[row.step].at if row.step < len(ledger.steps) else None
    at = at or (row.run.started_at.timestamp() if row.run.started_at else None)
    row.at, row.day = time_of(at), day_of(at)


CHARGE = Stage("charge", Run, _version, _charge_run, _uncharged)
