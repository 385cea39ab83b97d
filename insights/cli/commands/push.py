"""`wheelspin push`"""

import os
import signal
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from insights.cli.group import Failure
from insights.cli.options import PATHS
from insights.cli.output import say
from insights.disk.home import data_folder
from insights.text.escaping import printable
from insights.text.phrases import plural

if TYPE_CHECKING:
    from ingest.sources.push import Push
    from ingest.sources.push.outgoing import PushSummary
    from ingest.sources.push.server import Server


@click.command("push")
@PATHS
@click.option("--server", "address", required=True, metavar="URL", help="The team's Wheelspin.")
@click.option("--watch", is_flag=True, help="Keep following the paths, and wait out any outage.")
@click.option("--dry-run", is_flag=True, help="Send nothing, and print what would be sent.")
@click.option("--exclude", multiple=True, metavar="PROJECT", help="Keep this project's runs here.")
@click.option("--again", is_flag=True, help="Also send what the server has accepted before.")
def command(
    paths: Sequence[Path], address: str, watch: bool, dry_run: bool, exclude: Sequence[str], again: bool
) -> None:
    """Redact what is new, and send it to a team server. The token is read from WHEELSPIN_TOKEN.

    With one that may also read (scope send-read), the guard gets the team's known errors, thresholds and
    ignore rules.
    """
    from ingest.sources.push import Push
    from ingest.sources.push.receipts import Receipts
    from ingest.sources.push.server import PushFailed, Server, TokenRefused
    from ingest.sources.walk import walk
    from insights.cli.fetching import Fetcher

    if watch and dry_run:
        raise Failure("--dry-run shows one push, so it cannot go with --watch")
    token = os.environ.get("WHEELSPIN_TOKEN", "").strip()
    try:
        with (
            closing(Server(address, token, watch, lambda why: say(f"Waiting: {why}", err=True))) as server,
            closing(Receipts(data_folder() / "pushed", server.address, token)) as receipts,
        ):
            push, fetcher = Push(receipts, exclude, again, watch), Fetcher(server, data_folder() / "guard")
            try:
                if watch:
                    _follow(paths, push, server, fetcher.fetch_if_due)
                # In the order of an import, so that a run that is in two files is put down to the same one.
                files = sorted((file for path in paths for file in walk(path)), key=lambda file: -file.size)
                summary = push.rehearse(files, _show_lines) if dry_run else push.send(files, server)
            except TokenRefused:
                fetcher.fetch(quietly=True)  # the copy goes, unless the token may still read
                raise
            _show(summary, "Would send" if dry_run else "Sent", err=dry_run)
            if not dry_run:
                fetcher.fetch()
    except PushFailed as error:
        raise Failure(printable(str(error))) from None
    except sqlite3.Error as error:
        raise Failure(f"could not note what was sent, in {data_folder() / 'pushed'}: {error}") from None
    if dry_run and summary.sent and sys.stdout.isatty():
        say("To read exactly what would leave, redirect this command's output to a file.", err=True)
    if summary.refused:
        raise Failure(f"{plural(len(summary.refused), 'run')} did not arrive")
    if not summary.traces:
        raise Failure("nothing could be read")


def _follow(paths: Sequence[Path], push: "Push", server: "Server", meanwhile: Callable[[], None]) -> None:
    """Push whatever changes in these folders, until interrupted."""
    from ingest.jobs.collector import shrinking_after_large_work
    from ingest.sources.folders import Folder
    from ingest.sources.watch import follow

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    listed: set[tuple[str, str]] = set()
    refused: set[object] = set()
    for turn, changes in enumerate(
        follow([Folder(path) for path in paths], data_folder(), push.outgoing.logs, meanwhile=meanwhile)
    ):
        with shrinking_after_large_work():
            summary = push.send((file for files in changes.values() for file in files), server)
        summary.skipped = [each for each in summary.skipped if each not in listed]
        listed.update(summary.skipped)
        summary.refused = {mark: each for mark, each in summary.refused.items() if each not in refused}
        refused.update(summary.refused.values())
        summary.unconfirmed = 0 if turn else summary.unconfirmed  # it asks again at each change
        if turn == 0 or summary.sent or summary.skipped or summary.refused:
            _show(summary, "Sent", details=turn == 0 or bool(summary.skipped))
        if turn == 0:
            say("Following for changes (Ctrl-C stops it).")


def _show_lines(lines: bytes) -> None:
    if not sys.stdout.isatty():
        click.echo(lines, nl=False)


def _show(summary: "PushSummary", verb: str, err: bool = False, details: bool = True) -> None:
    from ingest.sources.unpack.streams import tells_of_damage

    runs = plural(sum(map(len, summary.sent.values())), "new or changed run")
    lines = [f"{verb} {runs} ({summary.packed_bytes / 1000:,.1f} kB)."] if summary.sent else []
    if not (summary.sent or summary.refused):
        lines.append("Nothing new to send.")
    if details:
        lines += [f"  {name}: {plural(count, 'run')}" for name, count in summary.counted(summary.sent)]
        lines += [
            f"Excluded {plural(count, 'run')} of {name}." for name, count in summary.counted(summary.excluded)
        ]
        lines += [f"{note[:1].upper()}{note[1:]}: {count:,}" for note, count in summary.notes.most_common()]
        broken = [each for each in summary.skipped if tells_of_damage(each[1])]
        others = [each for each in summary.skipped if not tells_of_damage(each[1])]
        for heading, files in (("Not whole:", broken), (f"Skipped {plural(len(others), 'file')}:", others)):
            if files:
                lines += [heading, *(f"  {name}: {reason}" for name, reason in sorted(files))]
        if deleted := summary.deleted_earlier:
            lines.append(f"Left out {plural(len(deleted), 'run')} that the server refused as deleted:")
            lines += sorted(f"  {run.source_id} in {run.file}" for run in deleted)
    if summary.refused:
        lines.append(f"Refused {plural(len(summary.refused), 'run')}:")
        lines += sorted(f"  {run.source_id} in {run.file}: {why}" for run, why in summary.refused.values())
    if summary.unconfirmed:
        waiting = plural(summary.unconfirmed, "run")
        lines.append(f"The server has yet to read {waiting}. The next push asks how that went.")
    say("\n".join(lines), err=err)
