"""Find one project in the files of knowledge.

Its tuning is that of the first file that has any for it, and each error's way out that of the first file that
knows the error.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath

import msgspec

from ingest.trace.addresses import Repositories, name_of
from ingest.trace.projects import clue_in
from insights.live.guard.copies import Knowledge, KnownError, ProjectKnowledge, is_tuned
from insights.live.guard.knowledge import OLD, Known
from insights.live.guard.tuning import DEFAULTS, Tuning

_FOLDERS_UP = 12  # deeper than an agent goes into a project

Source = Sequence[ProjectKnowledge]


def read(guard_folder: str, names: Iterable[str]) -> list[Source]:
    """Read these files. A damaged one is passed over, since loops are still worth finding."""
    sources: list[Source] = []
    for name in names:
        with suppress(OSError, ValueError):
            parse = _old if name == OLD else _current
            sources.append(parse(Path(guard_folder, name).read_bytes()))
    return sources


def _current(data: bytes) -> Source:
    return msgspec.json.decode(data, type=Knowledge)["projects"]


def _old(data: bytes) -> Source:
    """Read what 0.1.0 wrote: by fingerprint and project, a program and a sentence that quotes the calls."""
    errors: dict[str, list[KnownError]] = {}
    written = msgspec.json.decode(data, type=dict[str, dict[str, tuple[str, str]]])
    for fingerprint, by_project in written.items():
        for address, (program, advice) in by_project.items():
            worked, *first = advice.split("`")[1::2] or [advice]
            error = KnownError(fingerprint=fingerprint, program=program, worked=worked, first=first)
            errors.setdefault(address, []).append(error)
    return [
        ProjectKnowledge(addresses=[address], thresholds={}, ignore=[], errors=own)
        for address, own in errors.items()
    ]


def in_folder(cwd: str, sources: Sequence[Source]) -> Known:
    """Look up the project of a folder on this machine. Outside a checkout, it may be that of one above."""
    clue = clue_in(cwd)
    above = () if clue.recorded else islice(PurePath(cwd).parents, _FOLDERS_UP)
    addresses = [clue.address, *(clue_in(str(folder)).address for folder in above)]
    return at(list(filter(None, addresses)), sources)


def at(addresses: Sequence[str], sources: Sequence[Source]) -> Known:
    """Look up a project, in each source by the first of these addresses that it knows."""
    found = []
    for source in sources:
        if project := next(filter(None, (_project(address, source) for address in addresses)), None):
            found.append(project)
    tunings = (Tuning(each["thresholds"], each["ignore"]) for each in found if is_tuned(each))
    ways_out = {
        error["fingerprint"]: [error["program"], error["worked"], *error["first"]]
        for project in reversed(found)
        for error in project["errors"]
    }
    return Known(next(tunings, DEFAULTS), ways_out)


def _project(address: str, source: Source) -> ProjectKnowledge | None:
    """Find the project that the store would put a run with this address in."""
    name = name_of(address)
    namesakes = {key: project for project in source for key in project["addresses"] if name_of(key) == name}
    complete = Repositories([address, *namesakes]).key
    same = (project for key, project in namesakes.items() if complete(key) == complete(address))
    return namesakes.get(address) or next(same, None)
