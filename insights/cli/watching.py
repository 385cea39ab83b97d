"""Which folders `serve` watches, and saying so."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from ingest.sources.folders import Folder, usual_folders
from insights.accounts.people import accounts_exist
from insights.accounts.perimeter import is_loopback

ACCOUNT_CHECK_SECONDS = 1  # soon enough for whoever made the account to be still at the terminal
_READERS = (
    "Runs from there belong to nobody until they are handed to a person (`wheelspin user hand-over`).\n"
    "Until then every admin can open them. People who may read others' transcripts always can.\n"
    "Everyone with an account sees their insights, with excerpts. To watch nothing, start with --no-watch."
)


def choose(named: Sequence[Path], host: str, usual: bool) -> list[Folder]:
    """List the folders to watch. The usual ones are one person's, so a team's server leaves them alone."""
    if named or not usual or settings.SHARED or not is_loopback(host):
        return [Folder(path) for path in dict.fromkeys(path.expanduser().resolve() for path in named)]
    return usual_folders()


def describe(folders: Sequence[Folder], named: bool, accounts: bool) -> Iterator[str]:
    found = [folder.root for folder in folders if os.path.lexists(folder.root)]
    for root in dict.fromkeys([folder.root for folder in folders] if named else found):
        yield f"Following {root}{'' if root in found else ', once it exists'}"
    if not folders:
        yield "Following no folder on this machine. To watch one, start with --watch PATH."
    elif accounts:
        if not named:
            yield f"Following the agents' {'other ' if found else ''}usual folders, once they exist."
        yield _READERS
    elif not named and not found:
        yield "No agent has logs here yet. Upload some on the page, or try `wheelspin serve --demo`."


def announce(folders: Sequence[Folder], named: bool) -> None:
    """Say what is watched. If there is no account yet, wait for the first and say it again."""
    accounts = accounts_exist()
    click.echo("\n".join(describe(folders, named, accounts)))
    if folders and not accounts:
        while not accounts:
            time.sleep(ACCOUNT_CHECK_SECONDS)
            with suppress(DatabaseError):
                accounts = accounts_exist()
            connection.close()
        click.echo("\n".join(["There is now an account.", *describe(folders, named, accounts)]))
    connection.close()
