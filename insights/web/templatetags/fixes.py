"""The fix and the proof, as panels of an insight's page."""

from django import template

from insights.accounts.access import viewer_of
from insights.accounts.examples import server_option
from insights.fixes import exports, fix_for
from insights.fixes.proof import proof_of
from insights.models import Insight

register = template.Library()


@register.inclusion_tag("fixes/_fix.html", takes_context=True)
def fix_panel(context: template.Context, insight: Insight) -> dict[str, object]:
    fix = fix_for(insight)
    address = context["request"].build_absolute_uri(insight.get_absolute_url())
    return {
        "insight": insight,
        "fix": fix,
        "server_option": server_option(context["request"]),
        "rule_files": exports.rule_files(insight, fix),
        "snippets": [(exports.placing(each), each) for each in exports.snippets(fix)],
        "prompt": exports.as_prompt(insight, fix),
        "ticket": exports.as_ticket(insight, fix, address, viewer_of(context["request"])),
    }


@register.inclusion_tag("fixes/_proof.html")
def proof_panel(insight: Insight) -> dict[str, object]:
    return {"insight": insight, "proof": proof_of(insight)}


@register.filter
def share_to(low: float, high: float) -> str:
    """Write a range of shares, or one if they read the same. A loss has a minus sign."""
    return " to ".join(dict.fromkeys(f"{end:z.0%}".replace("-", "−") for end in (low, high)))
