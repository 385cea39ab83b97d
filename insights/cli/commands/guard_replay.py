"""`wheelspin guard replay`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from insights.cli.commands.import_ import import_with_progress
from insights.cli.group import Failure
from insights.cli.options import JSON, TRACES, dollars
from insights.cli.output import say, say_json
from insights.disk.home import data_path
from insights.live.guard.cold_start import DEFAULT_USD
from insights.text.amounts import amount, assumed, money
from insights.text.phrases import plural
from insights.upkeep.startup import open_store, throwaway_store

TRIPS_SHOWN = 20
_MANY_RUNS = 100  # to replay, which take long enough to be worth child processes
# The fields of a trip in --json.
_OF_TRIP = ("step", "kind", "reason", "repeats", "saved_usd", "saved_tokens")
_OF_RUN = ("source_id", "file", "passed")


@click.command("replay")
@click.argument("paths", nargs=-1, type=TRACES)
@click.option(
    "--cold-start-above",
    "above",
    type=dollars,
    default=DEFAULT_USD,
    show_default=True,
    metavar="USD",
    help="Count the warnings of a cold start that costs more than this.",
)
@JSON
def replay(paths: Sequence[Path], above: float, as_json: bool) -> None:
    """Show what the guard would have done in these files, or with none, in the stored runs."""
    if paths:
        users_folder = data_path()
        with throwaway_store():
            from insights.accounts.access import LOCAL
            from insights.pipeline import hook_tuning
            from insights.queries.imports import skipped

            arrival = import_with_progress(paths)
            if arrival.error:
                raise Failure(arrival.error)
            hook_tuning.take_from(users_folder)
            outcome = _outcome(above) | {"skipped": skipped(LOCAL, arrival)}
    else:
        open_store()
        from insights import pipeline

        pipeline.settle()
        outcome = _outcome(above) | {"skipped": []}
    if as_json:
        say_json(outcome)
    else:
        say("\n".join(_lines(outcome)))


def _outcome(above: float) -> dict[str, Any]:
    from ingest.jobs.processes import Children
    from insights.accounts.access import LOCAL
    from insights.pipeline.replay import REPLAY
    from insights.pipeline.runner import run_due, share_out
    from insights.queries import guard
    from insights.queries.filters import Filter

    if len(REPLAY.due()) >= _MANY_RUNS:
        with Children() as children:
            share_out(children, REPLAY)
    run_due(REPLAY)
    trips = [
        {name: getattr(trip, name) for name in _OF_TRIP} | {name: getattr(trip.run, name) for name in _OF_RUN}
        for trip in guard.trips(Filter(), LOCAL)
    ]
    return {
        **guard.summary(Filter(), LOCAL),
        "trips": trips,
        "cold_starts": guard.cold_starts(Filter(), LOCAL, above),
    }


def _lines(outcome: dict[str, Any]) -> list[str]:
    trips = outcome["trips"]
    lines = [
        f"The guard would have tripped in {outcome['tripped_runs']:,} of {plural(outcome['runs'], 'run')}."
    ]
    if trips:
        saved = amount(outcome["saved_usd"], outcome["saved_tokens"])
        lines.append(f"The repeats that followed cost {saved}{assumed('assumed_price' in outcome)}.")
    if graded := outcome["graded_runs"]:
        lines.append(f"Of the {graded:,} with a grade, {outcome['passed_runs']:,} went on to pass.")
    lines += _of_cold_starts(outcome["cold_starts"])
    for trip in trips[:TRIPS_SHOWN]:
        after = f"{plural(trip['repeats'], 'more repeat')}, {amount(trip['saved_usd'], trip['saved_tokens'])}"
        lines += ["", trip["reason"], f"  {trip['file']} ({trip['source_id']}), step {trip['step']}: {after}"]
    if len(trips) > TRIPS_SHOWN:
        lines += ["", f"… and {len(trips) - TRIPS_SHOWN:,} smaller trips. --json lists all."]
    if outcome["skipped"]:
        lines += ["", f"Skipped {plural(len(outcome['skipped']), 'file')}. --json says which, and why."]
    return lines


def _of_cold_starts(cold: dict[str, Any]) -> list[str]:
    above = f"above {money(cold['above_usd'])}"
    lines = [f"It would have warned of no cold start {above}."]
    if cold["warnings"]:
        warnings, runs = plural(cold["warnings"], "cold start"), plural(cold["runs"], "run")
        resuming, afresh = money(cold["resume_usd"]), money(cold["afresh_usd"])
        lines = [
            f"It would have warned of {warnings} {above}, in {runs}.",
            f"Resuming cost about {resuming}. Starting afresh would have cost {afresh}, plus reading again.",
        ]
    if cold["unpriced"]:
        lines.append(f"It would have been silent at {plural(cold['unpriced'], 'cold start')} with no price.")
    return lines
