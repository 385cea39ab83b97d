"""Make an insight's fix."""

from collections.abc import Sequence

from msgspec.structs import replace

from insights.detectors.fix import Fix, Form
from insights.detectors.levers import Lever, title_of
from insights.detectors.registry import fix_maker
from insights.models import Insight
from insights.pipeline.evidence import evidence_of
from insights.text.amounts import money_range
from insights.text.quoting import impersonal


def fix_for(insight: Insight) -> Fix:
    """Give the settings that replay chose for an insight or, where none pays, its kind's own fix."""
    if not (levers := insight.chosen_levers()):
        return own_fix(insight)
    settings = tuple(setting for lever in levers for setting in lever.settings)
    saving = insight.saving and f"In the latest 30 days it would have saved {money_range(*insight.saving)}."
    return Fix(
        Form.SETTING if settings else Form.HABIT,
        advice_on(levers),
        settings=settings,
        cautions=tuple(dict.fromkeys(caution for lever in levers for caution in lever.cautions)),
        saving=saving or "",
    )


def own_fix(insight: Insight) -> Fix:
    """Have the insight's kind make its fix. With no maker or no evidence, the fix is the suggestion."""
    make = fix_maker(insight.kind)
    if make is None or (evidence := evidence_of(insight)) is None:
        return Fix(Form.HABIT, impersonal(insight.suggestion))
    fix = make(evidence)
    return replace(fix, summary=impersonal(fix.summary, evidence.folders))


def advice_on(levers: Sequence[Lever]) -> str:
    """Say what to do, and with which settings."""
    settings = (setting for lever in levers for setting in lever.settings)
    keys = ", ".join(f"`{each.name}` to `{each.value}` in `{each.file}`" for each in settings)
    return f"{title_of(levers)}: set {keys}." if keys else f"{title_of(levers)}."
