"""One insight's fix, in or out. A refusal leaves the draft as it was."""

from collections.abc import Set
from contextlib import suppress

from insights.detectors.fix import Fix
from insights.detectors.shared.needless_rules import without_rule
from insights.fixes.repository import files, rules
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.settings import merging as settings
from insights.text.phrases import code


def installed_ids(draft: Draft) -> set[str]:
    return rules.installed_ids(draft) | files.installed_ids(draft) | settings.installed_ids(draft)


def fitted(draft: Draft, fix: Fix, agents: Set[str]) -> Fix:
    """Take the rule out of a fix if this repository's instructions give it to all these agents already."""
    with suppress(Refused):  # `with_fix` says why
        if fix.rule and agents and not rules.files_lacking(draft, agents, fix.rule):
            names = " and ".join(sorted(code(draft.name(path)) for path in rules.files_for(draft, agents)))
            return without_rule(fix, f"it is already in {names}", "If it was there then, agents ignored it.")
    return fix


def with_fix(
    draft: Draft, insight_id: str, former_ids: Set[str], fix: Fix, agents: Set[str], force: bool
) -> Draft:
    """Add a fix to a copy of the draft, in place of any under this id or the insight's former ones."""
    draft, ids = draft.copy(), {insight_id, *former_ids}
    into = rules.files_lacking(draft, agents, fix.rule) if fix.rule else set()
    rules.merge(draft, ids, (insight_id, fix.rule), into, force)
    ours = files.made_folders(draft) | settings.made_folders(draft)
    files.merge(draft, ids, insight_id, fix.files, ours, force)
    settings.write(draft, ids, insight_id, fix.settings, ours, force)
    return draft


def without_fix(draft: Draft, insight_id: str, force: bool) -> Draft:
    draft = draft.copy()
    rules.merge(draft, {insight_id}, None, set(), force)
    files.merge(draft, {insight_id}, insight_id, (), set(), force)
    settings.undo(draft, insight_id, force)
    return draft
