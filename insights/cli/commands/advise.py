"""`wheelspin advise`"""

import os
import textwrap
from typing import TYPE_CHECKING

import click

from insights.cli.commands.digest import gather
from insights.cli.group import Failure
from insights.cli.options import JSON, filter_options
from insights.cli.output import say, say_json
from insights.text.escaping import printable
from insights.text.phrases import clip, code, plural

if TYPE_CHECKING:
    from insights.fixes.advice import Recommendation
    from insights.queries.filters import Filter

_SECONDS = 120  # a local model may have to load first


@click.command("advise")
@filter_options("since", "project")
@JSON
@click.option("--url", envvar="WHEELSPIN_ADVISE_URL", show_envvar=True, help="An OpenAI-compatible endpoint.")
@click.option("--model", envvar="WHEELSPIN_ADVISE_MODEL", show_envvar=True, help="The model to ask there.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=_SECONDS,
    envvar="WHEELSPIN_ADVISE_TIMEOUT",
    show_envvar=True,
    metavar="SECONDS",
    help="How long to wait for the whole reply.",
)
def command(chosen: "Filter", as_json: bool, url: str | None, model: str | None, timeout: float) -> None:
    """Send what `digest` prints to a model that you name, and list what it recommends.

    A key, if one is needed, goes in WHEELSPIN_ADVISE_KEY.
    """
    if not (url and model):
        raise Failure(
            "advise is off until WHEELSPIN_ADVISE_URL and WHEELSPIN_ADVISE_MODEL are set; "
            "`wheelspin digest` shows what it would send"
        )
    brief = gather(chosen)
    from insights.fixes.advice import ranked_advice
    from insights.fixes.adviser import AdviceFailed, Endpoint, ask
    from insights.fixes.brief import as_markdown

    endpoint = Endpoint(url.strip(), model, os.environ.get("WHEELSPIN_ADVISE_KEY", "").strip(), timeout)
    is_empty = not (brief.loops or brief.others)
    try:
        advice = [] if is_empty else ranked_advice(ask(endpoint, as_markdown(brief)), brief.loops)
    except AdviceFailed as failure:
        raise Failure(printable(str(failure))) from None
    if as_json:
        say_json({"model": model, "recommendations": advice})
    elif is_empty:
        click.echo("There are no open insights, so nothing was sent.")
    else:
        click.echo(f"{plural(len(advice), 'recommendation')} from the model {model}. Check each before use.")
        for number, each in enumerate(advice, 1):
            _show(number, each)


def _show(number: int, advice: "Recommendation") -> None:
    facts = f"Saves about {plural(advice.estimated_tokens_saved, 'token')}."
    if loop := advice.guardrail:
        facts += (
            f" Guardrail for the loop on {code(loop.call)} ({loop.insight}), which came "
            f"{plural(loop.count, 'time')} and wasted {plural(loop.waste_tokens, 'token')}."
        )
    say(f"\n{number}. {clip(advice.title, 200)}", bold=True)
    click.echo(textwrap.indent(printable(f"{facts}\n{advice.text.strip()}"), "   "))
