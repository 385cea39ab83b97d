"""Figures in a run that someone else built: what cannot be true counts as unknown."""

from msgspec.structs import astuple

from ingest.formats.shared.additions import MOST_ADDITIONS, NAME_LENGTH, in_order
from ingest.formats.shared.request_changes import one_each
from ingest.formats.shared.values import count, exit_code, moment
from ingest.trace import Addition, Run, Tokens
from ingest.trace.instructions import KEPT_CHARACTERS
from ingest.trace.limits import MOST_FORMER_IDS

_MOST_CLEARED = 10_000  # results, by one compaction
_MOST_DOLLARS = 1e6  # for one model call
_MOST_SECONDS = 366 * 24 * 3600
_LONGEST_NAME = 500  # of a branch, a skill, a role or a server, or a pull request's address


def make_plausible(run: Run) -> Run:
    if run.batch is not None and run.batch.bit_length() > 63:
        run.batch = None
    run.role, run.label = _name(run.role), _name(run.label)
    run.former_ids = run.former_ids[-MOST_FORMER_IDS:]
    for step in run.steps:
        step.server = _name(step.server)
        step.cleared = step.cleared and step.cleared[:_MOST_CLEARED]
        step.at, step.exit_code = _time(step.at), exit_code(step.exit_code)
        step.seconds = _up_to(_MOST_SECONDS, step.seconds)
    for call in run.calls:
        call.at, call.recorded_cost = _time(call.at), _up_to(_MOST_DOLLARS, call.recorded_cost)
        call.searches = count(call.searches)
        call.branch, call.skill, call.pull_request = map(_name, (call.branch, call.skill, call.pull_request))
        call.added = call.added and in_order(
            Addition(each.sort, each.name[:NAME_LENGTH], count(each.tokens), _whole_lines(each.orders))
            for each in call.added[:MOST_ADDITIONS]
            if each.name
        )
        call.changed = call.changed and one_each(call.changed)
        if call.tokens and any(count(tokens) != tokens for tokens in astuple(call.tokens)):
            call.tokens = Tokens(*map(count, astuple(call.tokens)))
    return run


def _whole_lines(orders: str) -> str:
    return orders if len(orders) <= KEPT_CHARACTERS else orders[:KEPT_CHARACTERS].rpartition("\n")[0]


def _name(name: str | None) -> str | None:
    return name if name and len(name) <= _LONGEST_NAME else None


def _time(at: float | None) -> float | None:
    return at if moment(at) == at else None


def _up_to(most: float, value: float | None) -> float | None:
    return value if value is not None and 0 <= value <= most else None
