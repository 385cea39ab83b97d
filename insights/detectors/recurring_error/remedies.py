"""Tell what sort of way out the facts describe, for the suggestion and the rule to word."""

from enum import Enum, auto

from insights.detectors.recurring_error.incidents import Facts
from insights.timeline.failures import Fault


class Remedy(Enum):
    RUN_CHECKS = auto()  # before a Git hook does
    SWAP_PROGRAM = auto()
    INSTALL = auto()
    PREPARE = auto()
    CHANGE_FOLDER = auto()
    DROP_ARGUMENT = auto()
    ADD_ARGUMENT = auto()
    COPY_CALL = auto()  # the one that worked


def remedies(facts: Facts) -> list[Remedy]:
    """List the remedies that fit, the most specific first. Use the first one that can be put in words."""
    if facts.fault is Fault.HOOK:
        return [Remedy.RUN_CHECKS]
    fits = {
        Remedy.SWAP_PROGRAM: facts.swap,
        Remedy.INSTALL: facts.first and facts.fault in (Fault.COMMAND, Fault.MODULE),
        Remedy.PREPARE: facts.first,
        Remedy.CHANGE_FOLDER: facts.change.startswith("cd "),
        Remedy.DROP_ARGUMENT: facts.change.startswith("without "),
        Remedy.ADD_ARGUMENT: facts.change != "--" and (facts.change[:1] == "-" or facts.change.endswith("=")),
        Remedy.COPY_CALL: True,
    }
    return [remedy for remedy, it_fits in fits.items() if it_fits]
