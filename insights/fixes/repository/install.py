"""One insight's fix, in or out. A refusal leaves the draft as it was."""

from collections.abc import Set

from insights.detectors.fix import Fix
from insights.fixes.repository import files, rules
from insights.fixes.repository.draft import Draft
from insights.fixes.repository.settings import merging as settings


def installed_ids(draft: Draft) -> set[str]:
    return rules.installed_ids(draft) | files.installed_ids(draft) | settings.installed_ids(draft)


def with_fix(
    draft: Draft, insight_id: str, former_ids: Set[str], fix: Fix, agents: Set[str], force: bool
) -> Draft:
    """Add a fix to a copy of the draft, in place of any under this id or the insight's former ones."""
    draft, ids = draft.copy(), {insight_id, *former_ids}
    into = rules.files_for(draft, agents) if fix.rule else set()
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
