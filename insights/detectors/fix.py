"""What a fix is, and what a kind makes it from."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, Generic, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from ingest.actions import Action
from insights.detectors.base import Facts, Finding, longest
from insights.detectors.levers import Setting
from insights.text.amounts import amount
from insights.text.phrases import plural
from insights.text.quoting import impersonal, inert


class Form(StrEnum):
    RULE = "rule"
    SCRIPT = "script"
    SKILL = "skill"
    SETTING = "setting"
    HABIT = "habit"  # for a person to change, with nothing to install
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
    settings: tuple[Setting, ...] = ()
    title: str = ""  # what to do, in a few words for the plan
    disregarded: bool = False  # the project's instructions say as much already

    @property
    def installable(self) -> bool:
        return bool(self.rule or self.files or self.settings)

    @property
    def prevents_waste(self) -> bool:
        """Whether installing it can spare a call. A skill alone only lists steps that agents take anyway."""
        return self.installable and not self.disregarded and (self.form is not Form.SKILL or bool(self.rule))


class PassedCall(NamedTuple):
    run: int
    action: Action
    target: str


class Work(NamedTuple):
    """What the agent did within the spans of some findings."""

    runs: int
    calls: Sequence[PassedCall]  # the tool calls that succeeded, by step number and then by run
    replies: Sequence[str]  # each run's last one


class LinkedRoutine(NamedTuple):
    insight_id: str
    steps: Sequence[str]
    fix: Fix


class Evidence(Struct, Generic[Facts], frozen=True, kw_only=True):
    """All that a fix may know of its insight. The functions read the store, so call them only if needed."""

    insight_id: str
    suggestion: str
    runs: Sequence[Sequence[Finding[Facts]]]  # the findings of each run, oldest run first; never empty
    agents: frozenset[str]
    folders: tuple[str, ...]  # that the runs worked in, longest first
    waste_usd: float | None
    waste_tokens: int
    latest_work: Callable[[int], Work]  # in the spans of so many of the latest findings
    linked_routines: Callable[[], Sequence[LinkedRoutine]]

    @property
    def worst(self) -> Facts:
        """The facts of the finding that cites most steps, with no person's folder in them."""
        return self.impersonal(longest(self.runs).facts)

    def impersonal(self, facts: Facts) -> Facts:
        """Make the paths in these facts relative to the project, or else to the home folder."""

        def cleaned(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(cleaned, value))
            return impersonal(value, self.folders) if type(value) is str else value

        return replace(facts, **{name: cleaned(value) for name, value in asdict(facts).items()})


def no_fix(why: str) -> Fix:
    return Fix(Form.NONE, f"These runs show no specific fix. {why}")


def rule(summary: str, text: str, *cautions: str, title: str = "") -> Fix:
    """Make a fix that is one rule. A summary of one short sentence serves as its title."""
    return Fix(Form.RULE, summary, inert(text), cautions=cautions, title=title or summary.removesuffix("."))


def saving_at_most(evidence: Evidence[Any]) -> str:
    """Say what a fix would have saved if it had removed all the waste. Empty if there was none."""
    usd, tokens, runs = evidence.waste_usd, evidence.waste_tokens, len(evidence.runs)
    if not tokens:
        return ""
    each = f", or {amount(usd and usd / runs, tokens // runs)} a run" if runs > 1 else ""
    return f"It would have saved up to {amount(usd, tokens)} in {plural(runs, 'run')}{each}."
