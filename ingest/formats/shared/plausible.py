"""Figures in a run that someone else built: what cannot be true counts as unknown."""

from msgspec.structs import astuple

from ingest.formats.shared.values import count, exit_code, moment
from ingest.trace import Run, Tokens

_MOST_DOLLARS = 1e6  # for one model call
_MOST_SECONDS = 366 * 24 * 3600


def make_plausible(run: Run) -> Run:
    if run.batch is not None and run.batch.bit_length() > 63:
        run.batch = None
    for step in run.steps:
        step.at, step.exit_code = _time(step.at), exit_code(step.exit_code)
        step.seconds = _up_to(_MOST_SECONDS, step.seconds)
    for call in run.calls:
        call.at, call.recorded_cost = _time(call.at), _up_to(_MOST_DOLLARS, call.recorded_cost)
        call.searches = count(call.searches)
        if call.tokens and any(count(tokens) != tokens for tokens in astuple(call.tokens)):
            call.tokens = Tokens(*map(count, astuple(call.tokens)))
    return run


def _time(at: float | None) -> float | None:
    return at if moment(at) == at else None


def _up_to(most: float, value: float | None) -> float | None:
    return value if value is not None and 0 <= value <= most else None
