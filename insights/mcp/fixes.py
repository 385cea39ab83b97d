"""The tools `list_insights`, `get_fix` and `known_fix`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from ingest.redact import redact_text
from insights.mcp.api import Api, Missing, Unanswered
from insights.mcp.arguments import Arguments
from insights.mcp.paging import document, listing
from insights.mcp.projects import UnknownProject, filters, project_in, project_named, require_runs, scope_of
from insights.mcp.quoting import block, quote
from insights.mcp.spend import in_dollars
from insights.text.amounts import amount, assumed
from insights.text.phrases import plural
from insights.text.quoting import impersonal, with_folders_as
from insights.timeline.failures import EDGE_LENGTH, lacks_path

if TYPE_CHECKING:
    from insights.api.fixes import FixRecord
    from insights.api.shapes import InsightRecord
    from insights.queries.known_fixes import WayOut
    from insights.queries.plans import SavingRange

_INSIGHTS = 15  # more would seldom fit in an answer
_CITED = 3  # runs, which show the problem well enough
_SENTENCE = 150  # tokens, which hold a title
_CALLS = 360  # tokens, which hold the longest call of a way out in any script
_LONGEST_QUERY = 7000  # bytes. nginx refuses an address of over 8 kB


def list_insights(api: Api, given: Arguments) -> str:
    status = "" if given.status == "all" else given.status
    chosen = filters(api, given) | {"q": given.query, "kind": given.kind, "status": status}
    found = api.get("insights/", **chosen, **given.rows(_INSIGHTS))
    if not found["results"]:
        require_runs(api)
        hint = " query looks in their words, and not at their kind." if given.query else ""
        return f"No {'further ' if given.offset else ''}insight matches.{hint}"
    return listing([], list(map(_summary, found["results"])), given.offset, bool(found["next"]))


def get_fix(api: Api, given: Arguments) -> str:
    if not re.fullmatch("[0-9a-f]+", given.id):
        raise Unanswered("That is not an insight's id. list_insights gives them.")
    try:
        insight: InsightRecord = api.get(f"insights/{given.id}/")
    except Missing:
        require_runs(api)
        raise Unanswered("There is no insight with this id. list_insights gives them.") from None
    fix: FixRecord = api.get(f"insights/{given.id}/fix/")
    return document([*_problem(insight), *_fix(fix, insight["id"])], given.page)


def known_fix(api: Api, given: Arguments) -> str:
    """Look in the named project, else in that of the working folder, else in all."""
    folder = Path.cwd()
    try:
        project = project_named(api, given.project) or project_in(api, folder)
    except UnknownProject as unknown:
        return f"There is no known fix for this error. {unknown}"
    # A missing file is known by its path within the project.
    error = with_folders_as(".", given.error, [str(folder)] if folder.name else [])
    fix: WayOut | None = api.get("known-fix/", error=_ends_of(error), project=project)["fix"]
    if fix:
        return "\n".join(_way_out(fix))
    require_runs(api)
    hint = "If it does not name the missing file, add the path and ask again. " if lacks_path(error) else ""
    place = scope_of(project) if project else "any project"
    return f"There is no known fix for this error in {place}. {hint}search_runs may find a run that met it."


def _summary(insight: "InsightRecord") -> str:
    saving, is_assumed = insight.get("saving"), insight.get("assumed_price", False)  # 0.1.0 has neither
    waste = f"{amount(insight['waste_usd'], insight['waste_tokens'])}{assumed(is_assumed)} wasted"
    facts = [
        f"Insight {insight['id']}",
        insight["kind"] + (" (experimental)" if insight["experimental"] else ""),
        insight["severity"],
        insight["status"],
        f"project {quote(insight['project'])}",
        f"{waste if insight['waste_tokens'] else 'seen'} in {plural(insight['runs'], 'run')}",
        _worth(saving) if saving else "",
    ]
    return f"{', '.join(filter(None, facts))}: {quote(impersonal(insight['title']), _SENTENCE)}"


def _worth(saving: "SavingRange") -> str:
    if saving["high_usd"] <= 0:
        return "its fix would have saved nothing in 30 days"
    return f"acting would save {in_dollars(saving)} in 30 days"


def _problem(insight: "InsightRecord") -> Iterator[str]:
    yield _summary(insight)
    yield from block(impersonal(insight["body"]))
    # Only a run that the asker may open has a file.
    latest = {each["run"]: each["steps"] for each in insight["evidence"] if each["file"] and each["steps"]}
    if places := [f"run {run} at step {steps[0]}" for run, steps in latest.items()][-_CITED:]:
        yield f"Seen last in {', '.join(reversed(places))}."


def _fix(fix: "FixRecord", insight: str) -> Iterator[str]:
    yield "The fix:"
    yield from block("\n".join(filter(None, [fix["summary"], fix["saving"], *fix["cautions"]])))
    if fix["rule"] or fix["files"] or fix.get("settings"):
        yield f"`wheelspin fix {insight} --write`, with `--server` for a team's, would install:"
    if fix["rule"]:
        yield f"A line in {' and '.join(map(quote, fix['rule_files']))}:"
        yield from block(fix["rule"])
    for setting in fix.get("settings", []):
        yield f"A setting in {quote(setting['file'])}:"
        yield from block(f"{'.'.join(setting['key'])} = {json.dumps(setting['value'])}")
    for file in fix["files"]:
        yield f"The {'executable ' if file['executable'] else ''}file {quote(file['path'], _SENTENCE)}:"
        yield from block(file["text"])


def _ends_of(error: str) -> str:
    """Shorten an error to fit in an address. It is redacted first, as a cut could disguise a secret."""
    error, kept = redact_text(error.replace("\0", "")), EDGE_LENGTH
    while True:
        ends = error if len(error) <= 2 * kept else f"{error[:kept]}\n{error[-kept:]}"
        if len(quote_plus(ends)) <= _LONGEST_QUERY:
            return ends
        kept = kept * 3 // 4


def _way_out(fix: "WayOut") -> Iterator[str]:
    met = f"{plural(fix['runs'], 'run')} of project {quote(fix['project'])}"
    yield f"{met} met {quote(fix['error'], _SENTENCE)}"
    yield f"Failed: {quote(fix['failed'], _SENTENCE)}"
    if fix["first"]:
        yield f"Needed first: {quote('; '.join(fix['first']), _CALLS)}"
    yield f"Worked: {quote(fix['worked'], _CALLS)}"
    if fix["advice"]:
        yield f"As a rule: {quote(fix['advice'], _SENTENCE)}"
    if fix["risks"]:
        yield f"Ask the user first, as it adds a risk: {quote(', '.join(fix['risks']))}"
    if fix["run"] is not None:
        yield f"See it work: get_run id={fix['run']} step={fix['step']}"
    if fix["insight"]:
        yield f"To keep it from coming back: get_fix id={fix['insight']}"
