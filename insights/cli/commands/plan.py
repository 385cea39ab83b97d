"""`wheelspin plan`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import FOLDER, FORCE, JSON, MARK_FIXED, filter_options, repository_at
from insights.cli.output import say_json

if TYPE_CHECKING:
    from insights.queries.filters import Filter


@click.command("plan")
@JSON
@FOLDER
@click.option("--write", is_flag=True, help="Install one project's changes. `fix --undo` takes them back.")
@MARK_FIXED
@FORCE
@filter_options("project")
def command(
    chosen: "Filter", as_json: bool, folder: Path | None, write: bool, mark_fixed: bool, force: bool
) -> None:
    """Show the few changes that would have saved most in each project's latest 30 days.

    With --dir or --write, it is that repository's plan, with the diff.
    """
    if mark_fixed and not write:
        raise Failure("--mark-fixed goes with --write")
    from insights.accounts.access import LOCAL
    from insights.cli import fixing, terminal
    from insights.cli.savings import show_plan
    from insights.fixes.repository.draft import Draft, Refused
    from insights.queries.plans import whole_plan

    terminal.settle()
    draft = Draft(repository_at(folder)) if folder or write else None
    aside = redirect_stdout(sys.stderr if as_json else sys.stdout)
    with aside:
        project = fixing.project_at(draft.root, chosen.project) if draft else chosen.project
    plan = whole_plan(project, LOCAL)
    say_json(plan) if as_json else show_plan(plan, in_repository=draft is not None)
    if draft and (ids := [change["insight"] for change in plan["changes"]]):
        try:
            with aside:
                fixing.install(draft, ids, write=write, mark_fixed=mark_fixed, force=force)
        except Refused as refusal:
            raise Failure(str(refusal)) from None
