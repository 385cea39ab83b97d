"""`wheelspin prices`"""

import click

from insights.cli.group import Failure
from insights.text.amounts import money
from insights.text.phrases import plural
from insights.upkeep.startup import open_store


@click.group("prices")
def command() -> None:
    """Refresh the price list. Nothing is downloaded until you ask."""


@command.command()
@click.option(
    "--from",
    "source",
    metavar="URL|FILE",
    help="Take the list from here, and not from the address at which genai-prices publishes it.",
)
def update(source: str | None) -> None:
    """Fetch the newest price list, and price stored runs again."""
    from ingest.sources.price_list import fetch, published_address
    from ingest.trace.pricing.published import NoPriceList, parse

    try:
        data = fetch(published_address() if source is None else source)
        models = sum(len(provider.models) for provider in parse(data))
    except NoPriceList as error:
        raise Failure(f"the price list was not updated: {error}") from None
    _price_by(data, f"Took the prices of {plural(models, 'model')}.", "The price list is up to date.")


@command.command()
def reset() -> None:
    """Go back to the installed price list, and price stored runs again. Your own prices stay."""
    _price_by(None, "Dropped the downloaded price list.", "No price list had been downloaded.")


def _price_by(data: bytes | None, if_changed: str, if_not: str) -> None:
    open_store()
    from insights import pipeline
    from insights.accounts.access import LOCAL
    from insights.queries.figures import totals
    from insights.queries.filters import Filter
    from insights.reports.outline import caveats
    from insights.upkeep import price_copy

    before = totals(Filter(), LOCAL)
    click.echo(if_changed if pipeline.set_price_list(data) else if_not)
    price_copy.save()
    pipeline.settle()
    after = totals(Filter(), LOCAL)
    if after["cost_usd"] != before["cost_usd"]:
        was = "" if before["cost_usd"] is None else f" (was {money(before['cost_usd'])})"
        click.echo(f"Stored runs now cost {money(after['cost_usd'] or 0)}{was}.")
    for note in caveats(after):
        click.echo(note)
