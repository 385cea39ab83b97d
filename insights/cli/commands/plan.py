"""`wheelspin plan`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from insights.cli.group import Failure
from insights.cli.options import FOLDER, FORCE, JSON, MARK_FIXED, SERVER, read_filter, repository_at
from insights.cli.output import say_json
from insights.cli.stores import store_at


@click.command("plan")
@JSON
@FOLDER
@click.option("--write", is_flag=True, help="Install one project's changes. `fix --undo` takes them back.")
@MARK_FIXED
@FORCE
@click.option("--project", help="Cover only this project.")
@SERVER
def command(
    as_json: bool,
    folder: Path | None,
    write: bool,
    mark_fixed: bool,
    force: bool,
    project: str | None,
    address: str | None,
) -> None:
    """Show the few changes that would have saved most in each project's latest 30 days.

    With --dir or --write, it is that repository's plan, with the diff.
    """
    if mark_fixed and not write:
        raise Failure("--mark-fixed goes with --write")
    with store_at(address) as store:
        from insights.cli import fixing, terminal
        from insights.cli.savings import show_plan
        from insights.fixes.repository.draft import Draft, Refused

        if address is None:
            project = read_filter({"project": project}).project
            terminal.settle()
        draft = Draft(repository_at(folder)) if folder or write else None
        aside = redirect_stdout(sys.stderr if as_json else sys.stdout)
        with aside:
            project = store.project_at(draft.root, project) if draft else project
        plan = store.plan(project)
        say_json(plan) if as_json else show_plan(plan, in_repository=draft is not None)
        if draft and (ids := [change["insight"] for change in plan["changes"]]):
            try:
                with aside:
                    fixing.install(draft, ids, write=write, mark_fixed=mark_fixed, force=force, store=store)
            except Refused as refusal:
                raise Failure(str(refusal)) from None
