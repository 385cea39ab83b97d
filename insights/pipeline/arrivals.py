"""Analyse a run as it is saved: at once, or at a pace if its log is being followed."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from ingest.models import Run
from ingest.store import Stored, load, writing
from ingest.store.database import execute
from insights.pipeline import pacing
from insights.pipeline.days import DAYS
from insights.pipeline.detect import DETECT, detect
from insights.pipeline.layouts import extent_of, timeline_of
from insights.pipeline.price import PRICE
from insights.pipeline.profiles import PROFILE, profile
from insights.pipeline.refreshing import refresh
from insights.pipeline.replay import REPLAYING
from insights.pipeline.runner import begin, perform
from insights.pipeline.stage import Attempt

# The tasks that follow from a change: for the whole run, its latest stretch, and its project.
ANALYSING, STRETCHING, COMPARING = "analyse", "stretch", "compare"
SETTLING = "settle"  # the task of the store as a whole, which has no id

# The steps, or tokens of text, that make a run large. A smaller one is analysed in a fraction of a second.
LARGE_RUN, LARGE_TEXT = 600, 1_000_000
GROWTH = 1.25  # by which a large run must grow to be analysed whole again, unless it goes quiet
# A run is quiet after this long, and the square of its length in such units more, up to the longest. To take
# an agent's pause for its end wastes a second on 3,000 steps, but most of a minute's share on 20,000.
QUIET_SECONDS, QUIET_STEPS, LONGEST_QUIET_SECONDS = 3, 3000, 90
_TEXT = "SELECT COALESCE(SUM(text_tokens + COALESCE(result_tokens, 0)), 0) FROM ingest_step WHERE run_id = %s"


def analyse(stored: Stored) -> None:
    """Profile a run that this process has just saved, and run the detectors. `settle` does the rest."""
    with writing():
        _note_if_new(stored.row)
        attempts = _begin(stored.row.id)
    _perform(*attempts, stored.row, lambda: stored)


def analyse_again(ids: Sequence[int]) -> None:
    """Do the same for stored runs that have changed since, as a fork does when its original arrives."""
    for row in Run.objects.filter(id__in=ids):
        analyse(load(row))


def follow_up(row: Run, here: bool = True) -> None:
    """See to all that follows from a change to a run that may go on changing.

    A small run that has rested is analysed `here` and now. All else is left to a job: see `catching_up`.
    """
    large = is_large(row)
    quiet = min(QUIET_SECONDS + (row.step_count / QUIET_STEPS) ** 2, LONGEST_QUIET_SECONDS)
    with writing():
        _note_if_new(row)
        extent = extent_of(row.id)
        if row.revision == 1 or (extent and row.step_count < extent.steps):  # it is new, or was corrected
            pacing.end_rest(ANALYSING, row.id)
        waits = large and extent and extent.steps <= row.step_count < GROWTH * extent.steps
        pacing.note(ANALYSING, row.id, quiet if waits else 0)
        if large:
            pacing.note(STRETCHING, row.id)
        pacing.note(REPLAYING, row.id, 2 * quiet)
        pacing.note(COMPARING, row.project_id)
        pacing.book()
    if here and not large:
        pacing.take_turn(ANALYSING, row.id, [analyse_followed])


def settle_in_turn() -> None:
    """Have all that is due done at a pace, after a change that may soon come again."""
    with writing():
        pacing.note(SETTLING, 0)
        pacing.book()


def is_large(row: Run) -> bool:
    """Tell whether reading all of a run costs too much to do for each new step, or for a page."""
    return max(row.step_count, row.model_calls) >= LARGE_RUN or execute(_TEXT, row.id)[0][0] >= LARGE_TEXT


def analyse_followed(run_id: int) -> None:
    """Analyse a followed run whole, if it has changed, and bring the inbox up to date."""
    if PROFILE.has_read(run_id) and DETECT.has_read(run_id):
        return
    with writing():
        attempts = _begin(run_id)
        row = Run.objects.select_related("project").filter(id=run_id).first()
    if row:
        _perform(*attempts, row, partial(load, row))
        refresh()
        with writing():
            pacing.again(COMPARING, row.project_id)
            pacing.book()


def _note_if_new(row: Run) -> None:
    if row.revision == 1:  # saving a new run priced it and counted its days
        for stage in (PRICE, DAYS):
            stage.add_records([row.id], stage.version())


def _begin(run_id: int) -> tuple[list[Attempt], list[Attempt]]:
    return begin(PROFILE, [run_id])[0], begin(DETECT, [run_id])[0]


def _perform(
    profiling: list[Attempt], detecting: list[Attempt], row: Run, read: Callable[[], Stored]
) -> None:
    """Do both stages on one timeline. It is read within an attempt, which puts a fault down to the run."""
    timeline = cache(lambda: timeline_of(read()))
    perform(profiling, lambda attempt: profile(attempt, row, timeline()))
    perform(detecting, lambda attempt: detect(attempt, row, timeline()))
