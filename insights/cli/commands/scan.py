"""`wheelspin scan`"""

from collections.abc import Sequence
from pathlib import Path

import click

from insights.cli.commands.import_ import import_with_progress
from insights.cli.group import Failure
from insights.cli.options import JSON, PATHS
from insights.cli.output import say_json
from insights.upkeep.startup import throwaway_store

SEVERITIES = ("low", "medium", "high", "critical")


@click.command("scan")
@PATHS
@JSON
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Exit with 1 if an insight is this severe or worse.",
)
def command(paths: Sequence[Path], as_json: bool, fail_on: str | None) -> int:
    """Import and report in a throwaway store: a first look, or a gate in CI."""
    with throwaway_store():
        from insights.accounts.access import LOCAL
        from insights.cli.bars import show_places
        from insights.queries.filters import Filter
        from insights.queries.prices import prices_used
        from insights.queries.report import build
        from insights.queries.spend_places import largest_places

        arrival = import_with_progress(paths)
        report = build(Filter(), LOCAL)
        places = {} if as_json else largest_places(Filter(), LOCAL)
        prices = prices_used(Filter(), LOCAL)
    if as_json:
        say_json(report)
    elif not arrival.error:
        from insights.cli.terminal import show_report

        show_report(report, prices)
        show_places(places, prices)
    if arrival.error:
        raise Failure(arrival.error)
    failing = SEVERITIES[SEVERITIES.index(fail_on) :] if fail_on else ()
    return int(any(each["severity"] in failing and not each["experimental"] for each in report["insights"]))
