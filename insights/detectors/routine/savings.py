"""Work out which of a routine's model calls one script would spare."""

from collections.abc import Sequence

from insights.detectors.routine.chores import Chore, Role
from insights.detectors.routine.vocabulary import is_glance


def saved(chores: Sequence[Chore]) -> list[int]:
    """List the steps whose model calls a script would spare.

    The model is still needed to start the script, to edit, to read, to go on after either, and for a step
    that a result within the pass led to.
    """
    begun = chores[0].moves[0].index
    needed, spared = set(), []
    resumes = True
    for chore in chores:
        thinks = chore.role is Role.EDIT or (chore.role is Role.LOOK and not is_glance(chore.shape))
        for move in chore.moves:
            if resumes or thinks or (move.led_by is not None and move.led_by >= begun):
                needed.add(move.call)
            else:
                spared.append(move)
            resumes = thinks
    return [move.index for move in spared if move.call is None or move.call not in needed]


def takes_calls(chores: Sequence[Chore]) -> bool:
    """Whether the commands took more than one model call, apart from those that wrote an edit."""
    edits = {move.call for chore in chores if chore.role is Role.EDIT for move in chore.moves}
    calls = [move.call for chore in chores if chore.role is not Role.EDIT for move in chore.moves]
    return None in calls or len(set(calls) - edits) > 1
