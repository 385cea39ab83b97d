"""What a fix is."""

from enum import StrEnum

from msgspec import Struct


class Form(StrEnum):
    RULE = "rule"
    SCRIPT = "script"
    SKILL = "skill"
    HABIT = "habit"  # or a setting: for a person to change, with nothing to install
    NONE = "none"


class File(Struct, frozen=True):
    path: str  # from the repository's root
    text: str
    executable: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Fix(Struct, frozen=True):
    form: Form
    summary: str  # what to do, or why there is nothing specific; commands are in backticks
    rule: str = ""  # one line for the project's instruction file
    files: tuple[File, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def installable(self) -> bool:
        return bool(self.rule or self.files)
