"""Which fix goes with which kind of insight."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from insights.fixes import asks, errors, loops, overhead, routines
from insights.fixes.evidence import Evidence, evidence_of
from insights.fixes.fix import Fix, Form, no_fix
from insights.models import Insight
from insights.text.quoting import impersonal

# For any other kind, the fix is the detector's own suggestion.
_MAKERS: dict[str, Callable[[Evidence[Any]], Fix]] = {
    "recurring-error": errors.for_recurring_error,
    "error-loop": errors.for_error_loop,
    "failing-pattern": errors.for_failing_pattern,
    "call-loop": loops.for_call_loop,
    "refetch-loop": loops.for_refetch_loop,
    "busy-poll": loops.for_busy_poll,
    "stall": loops.for_stall,
    "routine": routines.for_routine,
    "repeated-ask": asks.for_repeated_ask,
    "cache-rebuild": overhead.for_cache_rebuild,
    "heavy-output": overhead.for_heavy_output,
    "outlier-run": lambda evidence: no_fix(evidence.insight.suggestion),
}


def fix_for(insight: Insight) -> Fix:
    make = _MAKERS.get(insight.kind)
    if make is None or not (evidence := evidence_of(insight)).runs:
        return Fix(Form.HABIT, impersonal(insight.suggestion))
    fix = make(evidence)
    return replace(fix, summary=impersonal(fix.summary, evidence.folders))
