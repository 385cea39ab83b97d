"""Bound the processor time that goes to a subject which keeps changing, such as the run of a growing log.

A task is done for its subject in turns, and each turn earns a rest in proportion to what it cost. While the
subject keeps changing, the rest is taken in full. Once it is quiet, most of the rest is put off until it
changes again. So a cheap task is done at once, a dear one seldom, and each soon after the last change.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from time import thread_time, time

from ingest.jobs import queue
from ingest.store import writing
from ingest.store.database import execute
from insights.models import Pace

CATCH_UP = "catch up"  # the kind of the job that takes the turns

REST = 70  # seconds for each second of processor time, so that a task takes about 1.4% of a core
OTHER_RESTS = {
    "assemble": 9,  # until then, a run's new steps are not on the page
    "stretch": 120,  # a loop still shows within half a minute
    "compare": 200,  # what a project's runs have in common changes slowly
}
# Of its rest, what a subject that has stopped changing still waits. A longer rest makes that no longer.
QUIET_PART = 0.1
LONGEST_REST_SECONDS = 1200  # so that a quiet subject waits two minutes at most
TURN_SECONDS = 0.4  # of processor time, after which a turn begins no further part
GROWING_SECONDS = 60  # for so long after a change, a subject is likely to change again
_JOB_SECONDS = 0.015  # what it costs to send, claim and finish the job of a turn

# A task's parts, in their order. Each takes the subject's id, and does nothing if that is gone.
Parts = Sequence[Callable[[int], None]]

_DUE_AT = """
    UPDATE insights_pace SET due_at = CASE
        WHEN changes = seen AND part = 0 THEN NULL
        WHEN (rested_at - changed_at) * %s > quiet THEN changed_at + (rested_at - changed_at) * %s
        ELSE changed_at + quiet
    END WHERE task = %s AND subject = %s
"""
_NOTE = """
    INSERT INTO insights_pace (task, subject, changed_at, quiet, rested_at, changes, seen, part)
    VALUES (%s, %s, %s, %s, 0, 1, 0, 0) ON CONFLICT (task, subject) DO UPDATE
    SET changed_at = excluded.changed_at, quiet = excluded.quiet, changes = insights_pace.changes + 1
"""


def note(task: str, subject: int, quiet: float = 0) -> None:
    """Note that a task's subject has changed. Call it while `writing`, and `book` afterwards.

    The task waits until the subject has not changed for `quiet` seconds, however well it is rested.
    """
    execute(_NOTE, task, subject, time(), quiet)
    _set_due(task, subject)


def again(task: str, subject: int) -> None:
    """Have a task begin again, as another has given it more to do. Its subject stays as quiet as it was."""
    if execute("SELECT 1 FROM insights_pace WHERE task = %s AND subject = %s", task, subject):
        execute(
            "UPDATE insights_pace SET changes = changes + 1 WHERE task = %s AND subject = %s", task, subject
        )
        _set_due(task, subject)
    else:
        note(task, subject)


def end_rest(task: str, subject: int) -> None:
    """Let a subject's next change be seen to at once. Call it while `writing`."""
    execute("UPDATE insights_pace SET rested_at = 0 WHERE task = %s AND subject = %s", task, subject)


def _set_due(task: str, subject: int) -> None:
    part = QUIET_PART * min(REST / OTHER_RESTS.get(task, REST), 1)
    execute(_DUE_AT, part, part, task, subject)


def book() -> None:
    """Have the job start when the next turn is due."""
    with writing():
        [(due_at,)] = execute("SELECT MIN(due_at) FROM insights_pace")
        if due_at is not None:
            queue.schedule(CATCH_UP, datetime.fromtimestamp(due_at, UTC))


def resting(task: str) -> set[int]:
    """Find the subjects that wait for a later turn. Other background work leaves them to it."""
    rows = execute("SELECT subject FROM insights_pace WHERE task = %s AND due_at > %s", task, time())
    return {subject for (subject,) in rows}


def count_growing(task: str) -> int:
    """Count the subjects that have changed lately."""
    since = time() - GROWING_SECONDS
    return int(
        execute("SELECT COUNT(*) FROM insights_pace WHERE task = %s AND changed_at > %s", task, since)[0][0]
    )


class Turn:
    """The processor time that this thread spends from now on."""

    def __init__(self) -> None:
        self._started = thread_time()

    @property
    def cost(self) -> float:
        return thread_time() - self._started

    def is_over(self) -> bool:
        return self.cost >= TURN_SECONDS

    def rested_at(self, growing: int) -> datetime:
        """Tell when work that so many growing subjects share may go on. With none, it needs no rest."""
        rest = min(REST * self.cost / growing, LONGEST_REST_SECONDS) if growing else 0
        return datetime.fromtimestamp(time() + rest, UTC)


def take_turns(tasks: Mapping[str, Parts]) -> None:
    """Give a turn to each subject that is due, task by task, and book the next turns."""
    for task, parts in tasks.items():
        due = "SELECT subject FROM insights_pace WHERE task = %s AND due_at <= %s ORDER BY due_at"
        for (subject,) in execute(due, task, time()):
            take_turn(task, subject, parts)
    with writing():
        caught_up = "DELETE FROM insights_pace WHERE due_at IS NULL AND rested_at < %s AND changed_at < %s"
        execute(caught_up, time(), time() - GROWING_SECONDS)
        book()


def take_turn(task: str, subject: int, parts: Parts) -> None:
    """Go on with a task's parts, if it is due for this subject. A turn that is cut short stays due."""
    turn = Turn()
    pace = Pace.objects.filter(task=task, subject=subject, due_at__lte=time()).first()
    if pace is None:
        return
    seen = pace.seen if pace.part else pace.changes
    part = pace.part % len(parts)  # another release may have had more
    while True:
        parts[part](subject)
        part = (part + 1) % len(parts)
        if part == 0 or turn.is_over():
            break
    rest = OTHER_RESTS.get(task, REST) * (turn.cost + _JOB_SECONDS)
    rested_at = min(max(pace.rested_at, time()) + rest, time() + LONGEST_REST_SECONDS)
    with writing():
        turned = "UPDATE insights_pace SET seen = %s, part = %s, rested_at = %s WHERE id = %s"
        execute(turned, seen, part, rested_at, pace.id)
        _set_due(task, subject)
