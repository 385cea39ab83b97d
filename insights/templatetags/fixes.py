"""The fix and the proof, as panels of an insight's page."""

from django import template

from insights.fixes import fix_for
from insights.fixes.proof import proof_of
from insights.models import Insight

register = template.Library()


@register.inclusion_tag("fixes/_fix.html")
def fix_panel(insight: Insight) -> dict[str, object]:
    return {"insight": insight, "fix": fix_for(insight)}


@register.inclusion_tag("fixes/_proof.html")
def proof_panel(insight: Insight) -> dict[str, object]:
    return {"insight": insight, "proof": proof_of(insight)}
