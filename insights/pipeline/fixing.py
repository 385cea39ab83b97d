"""Make an insight's fix."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ingest.models import Run
from insights.detectors.fix import Evidence, Fix, Form
from insights.detectors.levers import Lever, Setting, title_of
from insights.detectors.registry import fix_maker
from insights.detectors.shared.instructed import is_given, misleading_in
from insights.detectors.shared.needless_rules import why_needless, without_odd_example, without_rule
from insights.models import Insight
from insights.pipeline.evidence import evidence_of
from insights.pipeline.excerpts import without_secrets
from insights.pipeline.instructions import Instructions
from insights.text.amounts import money_range
from insights.text.phrases import code
from insights.text.quoting import impersonal

_REWORD = "Make that line plainer or move it up, enforce it with a hook, or remove the cause."


def fix_for(insight: Insight) -> Fix:
    """Give the settings that replay chose for an insight or, where none pays, its kind's own fix."""
    fix = fix_with(levers) if (levers := insight.chosen_levers()) else own_fix(insight)
    if insight.saving and (levers or fix.saving):
        return replace(
            fix, saving=f"In the latest 30 days it would have saved {money_range(*insight.saving)}."
        )
    return fix


def fix_with(levers: Sequence[Lever]) -> Fix:
    """Make the fix that pulls these levers. With no setting among them, it is advice."""
    title, settings = title_of(levers), tuple(setting for lever in levers for setting in lever.settings)
    return Fix(
        Form.SETTING if settings else Form.HABIT,
        f"{title}: set {settings_in_words(settings)}." if settings else f"{title}.",
        settings=settings,
        cautions=tuple(dict.fromkeys(caution for lever in levers for caution in lever.cautions)),
        title=title,
    )


def settings_in_words(settings: Sequence[Setting]) -> str:
    return ", ".join(f"`{each.name}` to `{each.value}` in `{each.file}`" for each in settings)


def own_fix(insight: Insight, instructions: Instructions | None = None) -> Fix:
    """Have the insight's kind make its fix. With no maker or no evidence, the fix is the suggestion."""
    make = fix_maker(insight.kind)
    if make is None or (evidence := evidence_of(insight)) is None:
        return Fix(Form.HABIT, impersonal(insight.suggestion))
    fix = make(evidence)
    if fix.rule:
        fix = replace(fix, rule=without_odd_example(fix.rule))
        fix = _if_needed(fix, insight, evidence, instructions or Instructions())
    return without_secrets(replace(fix, summary=impersonal(fix.summary, evidence.folders)), Fix)


def _if_needed(fix: Fix, insight: Insight, evidence: Evidence[Any], instructions: Instructions) -> Fix:
    """Keep a fix's rule only if it would tell later runs something that they need and are not told."""
    runs = Run.objects.filter(project=insight.project_id, parent_key="").count()
    if why := why_needless(fix.rule, evidence, runs):
        return without_rule(fix, why)
    for file, orders in instructions.of(insight).items():
        if is_given(fix.rule, orders):
            if not fix.files:
                return without_rule(
                    fix, f"{code(file)} already says this, and agents do not follow it", _REWORD
                )
            why = f"{code(file)} already gives these commands as one, and agents still run them apart"
            summary = f"{why}. {_REWORD} Or try the {fix.form} that `wheelspin fix` writes."
            return replace(fix, summary=summary, rule="", disregarded=True)
        if wrong := misleading_in(fix.rule, orders):
            caution = f"{code(file)} itself points agents to {code(wrong)}. Correct it there too."
            fix = replace(fix, cautions=(*fix.cautions, caution))
    return fix
