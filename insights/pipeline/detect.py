"""The stage that runs the detectors on one run, and stores its findings and signals.

Each detector's results are stored with a hash of all that it read. Only those whose hash differs run again.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from ingest import actions
from ingest.models import Run
from ingest.store import key_of, load, load_calls, load_prices, writing
from ingest.store.database import execute, insert, insert_objects, pack, select
from ingest.trace.pricing import rates_for
from ingest.trace.rates import Rates
from insights.detectors import echo
from insights.detectors.registry import DETECTORS
from insights.ledger import sizing
from insights.models import Analysis, Finding, Signal, Tuning
from insights.pipeline import findings
from insights.pipeline.compare import request_comparisons
from insights.pipeline.layouts import since_resumed, timeline_of
from insights.pipeline.signals import DETECT_STAGE, PATTERNS, decoded
from insights.pipeline.stage import Attempt, Stage, error_text, unread
from insights.timeline import patterns
from insights.timeline.timeline import Timeline

log = logging.getLogger(__name__)

VERSION = 3  # raise it when a change to `insights.timeline` changes what any detector sees
_HASH_DIGITS = 12
_SIGNALS = "SELECT kind, data FROM insights_signal WHERE run_id = %s"
_FILED = "SELECT project_id, filed_under FROM insights_analysis WHERE run_id = %s"


@dataclass
class _Results:
    findings: list[Finding] = field(default_factory=list)
    signals: dict[str, bytes] = field(default_factory=dict)


def _version() -> str:
    return key_of(_versions(), findings.FINGERPRINT_VERSION)


def _versions() -> dict[str, tuple[int, ...]]:
    """List the versions that each kind's results depend on. Patterns count as a kind."""
    own = {kind: detector.version for kind, detector in DETECTORS.items()} | {PATTERNS: patterns.VERSION}
    return {kind: (version, VERSION, actions.VERSION, sizing.VERSION) for kind, version in own.items()}


def detect(attempt: Attempt, row: Run | None = None, timeline: Timeline | None = None) -> None:
    """Run the detectors that are out of date on a run. `row` and `timeline` are it, if it is in memory."""
    if row is None or row.revision != attempt.revision:
        row, timeline = Run.objects.select_related("project").filter(id=attempt.id).first(), None
    if row is None:
        return
    before = next(iter(select(Analysis, "run_id = %s", row.id)), None)
    tuning, prices = Tuning.of(row.project_id), load_prices()
    rates = [rates_for(call, prices) for call in (timeline.run.calls if timeline else load_calls(row.id))]

    analysis = Analysis(run_id=row.id, project_id=row.project_id, filed_under=findings.filing(row.project))
    analysis.inputs = _inputs(row, tuning, rates)
    kinds = [] if row.expired else list(analysis.inputs)
    if before:
        analysis.features, analysis.echo_signal = before.features, before.echo_signal
        kinds = [
            kind
            for kind in kinds
            if analysis.inputs[kind] != before.inputs.get(kind) or kind in before.failures
        ]
    results = _Results()
    if kinds:
        timeline = since_resumed(row, timeline or timeline_of(load(row)))
        timeline.rates = rates
        results = _run_detectors(row, timeline, kinds, tuning, analysis)
    with writing():
        if attempt.may_write(row):
            _save(row, analysis, kinds, results)
            attempt.finish(analysis.failures_in_words())


def _inputs(row: Run, tuning: Tuning, rates: Sequence[Rates | None]) -> dict[str, str]:
    """Hash, for each kind, all that its results depend on."""
    prices = key_of(rates)
    return {
        kind: key_of(
            row.revision,
            versions,
            tuning.settings_for(kind),
            prices if kind in DETECTORS and DETECTORS[kind].uses_prices else None,
        )[:_HASH_DIGITS]
        for kind, versions in _versions().items()
    }


def _run_detectors(
    row: Run, timeline: Timeline, kinds: Collection[str], tuning: Tuning, analysis: Analysis
) -> _Results:
    """Run these kinds. One that fails is noted in `analysis`, and the others go on."""
    results = _Results()
    for kind in kinds:
        try:
            if kind == PATTERNS:
                signal: object = _measure(row, timeline, analysis)
            else:
                detector = DETECTORS[kind]
                thresholds = tuning.thresholds_for(detector)
                results.findings += [
                    findings.as_row(row.id, row.project, kind, each)
                    for each in (detector.find(timeline, thresholds) if detector.find else ())
                ]
                signal = detector.across and detector.across.extract(timeline, thresholds)
            if signal is not None:
                results.signals[kind] = pack(signal)
        except Exception as error:
            log.debug("%s failed on run %s", kind, row.id, exc_info=True)
            analysis.failures[kind] = error_text(error)
    return results


def _measure(row: Run, timeline: Timeline, analysis: Analysis) -> patterns.RunPatterns | None:
    """Note the run's features and echo signal in `analysis`, and give its patterns."""
    summary = patterns.summarise(timeline)
    if row.resumed_step:
        data = dict(execute(_SIGNALS, row.id)).get(PATTERNS)
        stored = decoded(data, patterns.RunPatterns) if data else None
        summary = patterns.resumed(stored, row.resumed_step, summary)
    analysis.features = msgspec.to_builtins(summary.features) if summary else None
    analysis.echo_signal = None if row.batch is None else echo.run_signal(timeline)
    return summary


def _save(row: Run, analysis: Analysis, kinds: Collection[str], results: _Results) -> None:
    if before := next(iter(execute(_FILED, row.id)), None):
        analysis.save()
    else:
        insert_objects([analysis])
    if before and before != (analysis.project_id, analysis.filed_under):
        row.findings.update(charged=False)  # other ignore rules may hold there
        findings.refile(row)
        for project in {before[0], row.project_id}:
            request_comparisons(project)
    if before and (row.expired or len(kinds) == len(analysis.inputs)):  # the run itself may have changed
        row.findings.update(charged=False)
    elif before:
        row.findings.filter(insight__kind__in=kinds).update(charged=False)
    if before or results.findings:
        per_run = [kind for kind in kinds if kind in DETECTORS and DETECTORS[kind].find]
        findings.replace([row.id], per_run, results.findings)
    request_comparisons(row.project_id, _replace_signals(row.id, kinds, results.signals))


def _replace_signals(run_id: int, kinds: Collection[str], signals: Mapping[str, bytes]) -> list[str]:
    """Store the signals of these kinds. Gives the kinds whose signal changed."""
    old = dict(execute(_SIGNALS, run_id))
    changed = [kind for kind in kinds if old.get(kind) != signals.get(kind)]
    if old and changed:
        Signal.objects.filter(run=run_id, kind__in=changed).delete()
    rows = [(run_id, kind, signals[kind]) for kind in changed if kind in signals]
    insert(Signal, ("run_id", "kind", "data"), rows)
    return changed


DETECT = Stage(DETECT_STAGE, Run, _version, detect, unread)
