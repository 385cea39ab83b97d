"""Make an insight's fix."""

from msgspec.structs import replace

from insights.detectors.fix import Fix, Form
from insights.detectors.registry import fix_maker
from insights.fixes.evidence import evidence_of
from insights.models import Insight
from insights.text.quoting import impersonal


def fix_for(insight: Insight) -> Fix:
    """Have the insight's kind make its fix. With no maker or no evidence, the fix is the suggestion."""
    make = fix_maker(insight.kind)
    if make is None or (evidence := evidence_of(insight)) is None:
        return Fix(Form.HABIT, impersonal(insight.suggestion))
    fix = make(evidence)
    return replace(fix, summary=impersonal(fix.summary, evidence.folders))
