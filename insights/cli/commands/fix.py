"""`wheelspin fix`"""

from pathlib import Path

import click

from insights.cli.group import Failure
from insights.cli.options import FOLDER, FORCE, MARK_FIXED, SERVER, repository_at
from insights.cli.stores import store_at


@click.command("fix")
@click.argument("insight_id", metavar="[ID]", required=False)
@FOLDER
@click.option("--project", help="Without an ID: the project, if the repository's name does not tell.")
@click.option("--write", is_flag=True, help="Apply the diff.")
@click.option("--undo", is_flag=True, help="Take the fix out again. Without an ID, take all out.")
@MARK_FIXED
@FORCE
@SERVER
def command(
    insight_id: str | None,
    folder: Path | None,
    project: str | None,
    write: bool,
    undo: bool,
    mark_fixed: bool,
    force: bool,
    address: str | None,
) -> None:
    """Show an insight's fix as a diff. Without an ID, those of the project's open insights."""
    if write and undo:
        raise Failure("give --write or --undo, not both")
    if mark_fixed and not write:
        raise Failure("--mark-fixed goes with --write")
    wanted = insight_id.strip().lower() if insight_id else None
    with store_at(address) as store:
        from insights.cli import fixing, terminal
        from insights.fixes.repository.draft import Draft, Refused

        draft = Draft(repository_at(folder))
        try:
            if undo:
                fixing.undo(draft, wanted, force, store)
                return
            if address is None:
                terminal.settle()
            fixing.offer(draft, wanted, project, write=write, mark_fixed=mark_fixed, force=force, store=store)
        except Refused as refusal:
            raise Failure(str(refusal)) from None
