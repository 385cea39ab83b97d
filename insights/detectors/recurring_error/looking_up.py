"""Find the way out of one error that somebody asks about, among the incidents of a project's runs."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from insights.detectors.recurring_error.finding import Signal, agreed_way_out, of_one_program, witnesses
from insights.detectors.recurring_error.incidents import Facts, Incident
from insights.timeline.failures import LINE_LENGTH, Failure, Fault, failure_of, lacks_path, relative

# A word with a slash or an ending, and without a sentence's full stop.
_PATH = re.compile(rf"(?<![^\s'\"`(])[\w~./\\:@+-]{{0,{LINE_LENGTH}}}[/\\.][\w@+-]*\w")
# Claude Code names these in place of the file that is missing.
_OTHER_PATHS = re.compile(
    r"(?:did you mean|working directory(?: is|:)) \S+|</?tool_use_error>", re.IGNORECASE
)


class Known(NamedTuple):
    facts: Facts  # the clearest example
    runs: int  # that met the failure
    run: int  # the example's
    step: int  # the call that worked in it


def failure_in(error: str) -> Failure | None:
    """Read a failure from its text alone.

    Where a tool does not say which file is missing, the asker may have named it anywhere in the text.
    """
    if lacks_path(error) and (path := _PATH.search(_OTHER_PATHS.sub("", error))):
        return Failure(Fault.PATH, relative(path[0]), "")
    return failure_of(error)


def below(failure: Failure, folder_name: str) -> Failure:
    """Take a full path in a failure to begin below the folder of this name."""
    if re.match(r"/|~/|[A-Za-z]:/", failure.name) and failure.fault is not Fault.OTHER:
        return failure._replace(name=failure.name.partition(f"/{folder_name}/")[2] or failure.name)
    return failure


def is_like(failure: Failure, facts: Facts) -> bool:
    """Tell whether a failure with the same fingerprint is the same problem.

    Two programs can refuse the same word. The asker's is not known, but each has its own way to say it.
    """
    asked, known = failure.line.casefold(), facts.error.casefold()
    return not facts.program_matters or asked in known or known in asked


def look_up(failure: Failure, signals: Mapping[int, Signal]) -> Known | None:
    met = of_one_program(
        {
            run: incident
            for run, signal in signals.items()
            for incident in signal.incidents
            if incident.fingerprint == failure.fingerprint and is_like(failure, incident.facts)
        }
    )
    if not (facts := agreed_way_out(met.values(), _witnesses)):
        return None
    run, step = max((run, each.worked) for run, each in met.items() if each.worked and _shows(each, facts))
    return Known(facts, len(met), run, step)


def _witnesses(facts: Facts) -> int:
    """Ask for fewer than an insight does. One run's next call is a good guess only if a name was missing."""
    return 1 if facts.fault in (Fault.PATH, Fault.TASK) else witnesses(facts, min_runs=2)


def _shows(incident: Incident, facts: Facts) -> bool:
    return (incident.facts.failed, incident.facts.worked) == (facts.failed, facts.worked)
