"""A fix's own files. Each ends in a stamp, by which it is found again."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from insights.detectors.fix import File
from insights.detectors.routine.scripts.bash import same_work
from insights.detectors.shared.skills import CLAUDE_FOLDER, SHARED_FOLDER
from insights.fixes.repository.draft import Draft, Refused, checksum

_STAMP = re.compile(r"^(?:#|<!--) wheelspin ([0-9a-f]+):([0-9a-f]+):(\d+)(?: -->)?\r?$", re.MULTILINE)


class _Stamped(NamedTuple):
    path: Path
    insight_id: str
    text: str  # before the stamp
    edited: bool
    depth: int  # how many of the folders above it were there before any fix

    def made_folders(self, root: Path) -> list[Path]:
        below_root = self.path.parents[: len(self.path.relative_to(root).parts) - 1]
        return list(reversed(below_root))[self.depth :]


def installed_ids(draft: Draft) -> set[str]:
    return {each.insight_id for each in _stamped(draft)}


def made_folders(draft: Draft) -> set[Path]:
    return {folder for each in _stamped(draft) for folder in each.made_folders(draft.root)}


def merge(
    draft: Draft, ids: Set[str], insight_id: str, files: Sequence[File], ours: Set[Path], force: bool
) -> None:
    """Put these files in place of those with these `ids`. `ours` are the folders that fixes made."""
    stamped = list(_stamped(draft))
    for each in stamped:
        if each.insight_id in ids:
            if each.edited and not force:
                raise Refused(f"{draft.name(each.path)} was edited by hand; --force discards that edit")
            draft.texts[each.path] = None
            draft.made_folders.update(each.made_folders(draft.root))
    for file in files:
        path = draft.locate(file.path)
        folders = (folder for folder in path.parents if folder != draft.root and draft.root in folder.parents)
        depth = sum(folder.exists() and folder not in ours for folder in folders)
        # A script that an earlier release only framed otherwise is no reason for another commit.
        alike = (each.text for each in stamped if each.path == path and same_work(each.text, file.text))
        text = next(alike, file.text) if file.executable and not force else file.text
        stamp = f"wheelspin {insight_id}:{checksum(text)}:{depth}"
        text += f"# {stamp}\n" if file.executable else f"<!-- {stamp} -->\n"
        # Two agents' folders may be one, through a link.
        if draft.read(path) not in (None, text) and not force:
            raise Refused(f"{file.path} is there already, and is not ours; --force replaces it")
        draft.texts[path] = text
        draft.modes[path] = file.mode


def _stamped(draft: Draft) -> Iterator[_Stamped]:
    for folder in (CLAUDE_FOLDER, SHARED_FOLDER):
        for pattern in ("*/SKILL.md", "*/scripts/*.sh"):
            for found in sorted((draft.root / folder).glob(pattern)):
                with suppress(Refused):  # somebody's own skill, linked from elsewhere
                    text = draft.read(path := draft.locate(found)) or ""
                    if stamp := _STAMP.search(text):
                        edited = checksum(text[: stamp.start()] + text[stamp.end() :]) != stamp[2]
                        yield _Stamped(path, stamp[1], text[: stamp.start()], edited, int(stamp[3]))
