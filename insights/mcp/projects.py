"""Find the project that an agent means, and tell an empty store from an empty answer."""

from pathlib import Path
from typing import TYPE_CHECKING

from ingest.trace.projects import FOLDER_MARK, clue_in
from insights.mcp.api import Api, Unanswered
from insights.mcp.arguments import Arguments
from insights.mcp.quoting import quote

if TYPE_CHECKING:
    from insights.queries.spend import Spend

NO_RUNS = "There are no runs yet. Add some with `wheelspin import PATH`, or `wheelspin push` for a team."
_NAMED, _NAME_TOKENS = 25, 50  # which together fit in an answer


class UnknownProject(Unanswered):
    """The store has runs, but none of this project."""


def filters(api: Api, given: Arguments) -> dict[str, str]:
    return {"project": project_named(api, given.project), "since": given.since, "until": given.until}


def project_named(api: Api, typed: str) -> str:
    """Give the name to filter by, or refuse it. `.` or a full path means that folder's project."""
    if not typed:
        return ""
    is_folder = typed == "." or Path(typed).is_absolute()
    if found := project_in(api, Path(typed)) if is_folder else _first_known(api, typed):
        return found
    require_runs(api)
    names = _names(api)
    listed = ", ".join(quote(name, _NAME_TOKENS) for name in names[:_NAMED])
    others = ', and more: see spend(by="project")' if names[_NAMED:] else ""
    unknown = "No runs are known of this folder" if is_folder else f"There is no project {quote(typed)}"
    raise UnknownProject(f"{unknown}. The projects are {listed}{others}.")


def project_in(api: Api, folder: Path) -> str:
    """Name a folder's project as `wheelspin fix` does: by its remote, else among those with no remote."""
    clue = clue_in(str(folder.absolute()))
    return _first_known(api, clue.address, FOLDER_MARK + clue.name) if clue.address else ""


def scope_of(project: str) -> str:
    return f"project {quote(project.removeprefix(FOLDER_MARK))}" if project else "all projects"


def require_runs(api: Api) -> None:
    if not _has_runs(api, ""):
        raise Unanswered(NO_RUNS)


def _first_known(api: Api, *names: str) -> str:
    return next((name for name in names if _has_runs(api, name)), "")


def _has_runs(api: Api, project: str) -> bool:
    """Look for the asker's own runs, and then for signs of others', which only show in the team's figures."""
    return bool(
        api.get("runs/", project=project, limit=1)["results"]
        or api.get("insights/", project=project, limit=1)["results"]
        or api.get("spend/", project=project, by="project")["rows"]
    )


def _names(api: Api) -> list[str]:
    """List the projects, the dearest first. Where logs count no tokens, only the latest runs name them."""
    spend: Spend = api.get("spend/", by="project")
    names = [row["key"] for row in spend["rows"]] + [run["project"] for run in api.get("runs/")["results"]]
    return list(dict.fromkeys(filter(None, names)))
