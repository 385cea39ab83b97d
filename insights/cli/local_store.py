"""The insights, fixes and plan in this machine's store."""

from functools import partial
from pathlib import Path

from ingest.store.projects import choices, exact_name
from ingest.trace.projects import FOLDER_MARK, clue_in
from insights.accounts.access import LOCAL
from insights.cli.group import Failure
from insights.cli.output import say
from insights.cli.stores import Fixable
from insights.fixes import fix_for
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.evidence import agents_of
from insights.queries.filters import Filter
from insights.queries.inbox import sort_into_tabs
from insights.queries.plans import WholePlan, whole_plan
from insights.queries.projects import projects_with_runs
from insights.text.escaping import printable

_PROJECTS_NAMED = 12


class LocalStore:
    def project_at(self, root: Path, asked: str | None) -> str:
        """Among namesakes, the checkout's remote decides."""
        clue = clue_in(str(root))
        name = asked or clue.address or root.name
        with_runs = partial(projects_with_runs, LOCAL)
        own = with_runs(clue.address) or with_runs(FOLDER_MARK + clue.name)
        if asked:
            found = with_runs(asked)
        else:  # a folder with its repository's name must not lead to another owner's
            found = own or (with_runs(root.name) if root.name.lower() != clue.name else [])
        if len(found) > 1:
            found = [each for each in found if each in own] or found
        if len(found) > 1:
            raise Failure(
                printable(f"{name!r} fits several projects; give --project with one of: {choices(found)}")
            )
        if found:
            return exact_name(found[0])
        known = [project.name for project in with_runs()]
        if not known:
            raise Failure("there are no runs yet; add some with `wheelspin import PATH`, or give --server")
        if len(known) == 1 and not asked:
            say(f"No project is named {name}, so this is for the only one.", fg="yellow")
            return known[0]
        listed = ", ".join(known[:_PROJECTS_NAMED]) + (", …" if len(known) > _PROJECTS_NAMED else "")
        raise Failure(printable(f"no project is named {name!r}; give --project with one of: {listed}"))

    def plan(self, project: str | None) -> WholePlan:
        return whole_plan(project, LOCAL)

    def open_ids(self, project: str) -> list[str]:
        return [each.id for each in sort_into_tabs(Filter(project=project), LOCAL).get("open", [])]

    def find(self, insight_id: str) -> Fixable | None:
        if (found := Insight.find(insight_id)) is None:
            return None
        return Fixable(
            found.id, found.title, found.status, fix_for(found), agents_of(found), found.former_ids()
        )

    def set_status(self, insight_id: str, status: Status) -> None:
        if insight := Insight.find(insight_id):
            lifecycle.set_status(insight, status)
