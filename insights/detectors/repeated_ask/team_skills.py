"""Find the skills that a team already has for a chore."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from ingest.lazy import lazy
from ingest.trace import Author
from insights.detectors.repeated_ask.chores import Chore, chores_in
from insights.text.quoting import HOME
from insights.timeline.timeline import Timeline

_FOLDER = lazy(rf"({HOME.pattern}|~)?[\\/]\.\w+[\\/]skills[\\/]([\w.-]+)")
_NOTICE_CHARACTERS = 300  # an agent names a skill's folder before its text
_FEWEST_RUNS = 2  # one may have been a trial


class Used(Struct, frozen=True, omit_defaults=True):
    """The skills of one run."""

    names: tuple[str, ...] = ()
    # Where the log shows a skill's folder: whether that is in the home folder.
    personal: dict[str, bool] = {}
    home: int | None = None  # that the run worked in, hashed


class Skill(Struct, frozen=True, array_like=True):
    name: str
    chore: str
    runs: int  # of the project that used it, whether a person or the agent chose it
    unshared: bool  # it was last loaded from a home folder, and the project has people who never used it


def skills_used(timeline: Timeline, names: Iterable[str]) -> Used:
    found = HOME.match(timeline.run.cwd or "")
    home = xxh3_64_intdigest(found[0].encode(errors="replace")) if found else None
    if not (used := tuple(sorted(set(names) - {""}))):
        return Used(home=home)
    notices = (step.text[:_NOTICE_CHARACTERS] for step in timeline.steps if step.author is Author.HARNESS)
    paths = (path for act in timeline.acts for path in act.paths if path.endswith("SKILL.md"))
    folders = (each for text in (*notices, *paths) for each in _FOLDER.findall(text))
    return Used(used, {name: bool(in_home) for in_home, name in folders if name in used}, home)


def skills_for(chores: Sequence[Chore], loaded: Set[str], by_run: Sequence[Used]) -> tuple[Skill, ...]:
    """Pick each chore's most used skill: one named for it, or one near in name that was `loaded` for it."""
    runs = Counter(name for used in by_run for name in used.names)
    found = []
    for chore in chores:
        own = [
            name
            for name in sorted(runs)
            if runs[name] >= _FEWEST_RUNS and name != chore.skill
            if chore in chores_in(name) or (name in loaded and chore.hints & set(re.split(r"[\W_]+", name)))
        ]
        if name := max(own, key=runs.__getitem__, default=""):
            found.append(Skill(name, chore.name, runs[name], _is_unshared(name, by_run)))
    return tuple(found)


def _is_unshared(name: str, by_run: Sequence[Used]) -> bool:
    personal = next((used.personal[name] for used in reversed(by_run) if name in used.personal), False)
    users = {used.home for used in by_run if name in used.names}
    return personal and any(used.home is not None and used.home not in users for used in by_run)
