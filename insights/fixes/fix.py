"""What a fix is."""

from enum import StrEnum

from msgspec import Struct

from insights.text.quoting import inert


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

    @property
    def mode(self) -> int:
        return 0o755 if self.executable else 0o644


class Fix(Struct, frozen=True):
    form: Form
    summary: str  # what to do, or why there is nothing specific; commands are in backticks
    rule: str = ""  # one line for the project's instruction file
    files: tuple[File, ...] = ()
    cautions: tuple[str, ...] = ()
    saving: str = ""  # for overhead: what the change would have saved, as a sentence

    @property
    def installable(self) -> bool:
        return bool(self.rule or self.files)


def no_fix(why: str) -> Fix:
    return Fix(Form.NONE, f"These runs show no specific fix. {why}")


def rule(summary: str, text: str, *cautions: str) -> Fix:
    return Fix(Form.RULE, summary, inert(text), cautions=cautions)
