"""What a detector is, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct

from insights.ledger.claim import Claim
from insights.timeline.timeline import Timeline

Thresholds = TypeVar("Thresholds", bound=Struct)
Facts = TypeVar("Facts", bound=Struct)

# In `Wording.extra`: the insight's runs are trials of one task, so it is experimental whatever its kind.
RERUN = "rerun"


class Theme(StrEnum):
    STUCK = "stuck"
    FRICTION = "friction"
    ROUTINE = "routine"
    OVERHEAD = "overhead"


class Overlap(Enum):
    """What becomes of a kind's finding when a finding of a lower rank cites the same steps."""

    # It names a way of being stuck. It can cover or be folded, and the covering one is charged for both.
    SAME_WASTE = auto()
    # It says nothing new about a loop on its steps. It can only be folded, and adds no waste if it is.
    RESTATES = auto()
    # It is another problem, so it neither covers nor is folded.
    SEPARATE = auto()


class Finding(Struct, Generic[Facts], frozen=True):
    """What one detector saw in one run. Steps are indexes into `run.steps`.

    Findings of one project, kind and subject are one insight. So the subject names what you would fix,
    and holds nothing that differs between runs with the same problem.
    """

    subject: str
    steps: tuple[int, ...]  # cited as evidence, in order; never empty
    detail: str  # one line beside the link to this run
    facts: Facts  # all that wording and fixes need. The whole team sees them, so keep excerpts short
    claim: Claim = Claim()  # what it wasted. With none, it is charged nothing
    # The first and last step of a stretch whose cost is shown instead of the cited steps': a turn, a run.
    span: tuple[int, int] | None = None
    # With no claim: the low and high dollars that the kind's own fix would have saved here. Replay does not
    # know of them, so they are in no plan. If an insight's add up to nothing, it is small.
    saving: tuple[float, float] | None = None


def longest(runs: Sequence[Sequence[Finding[Facts]]]) -> Finding[Facts]:
    """Pick the finding that cites most steps."""
    return max((finding for run in runs for finding in run), key=lambda finding: len(finding.steps))


class Wording(NamedTuple):
    """Plain text, with commands and paths in backticks. Dollars are the ledger's to state."""

    title: str
    body: str
    suggestion: str
    extra: Mapping[str, Any] = {}  # further fields of the insight's record, such as a routine's steps


class Looped(NamedTuple):
    """The calls that came round in one loop, and how often."""

    calls: tuple[str, ...]
    times: int


class CrossRun(Struct, Generic[Thresholds, Facts], frozen=True):
    """How a detector compares the runs of a project without reading their transcripts again."""

    signal: type[Struct]
    # A small summary of one run, which is stored. None if the run has nothing to add.
    extract: Callable[[Timeline, Thresholds], Any]
    # Takes the signals by run id, oldest run first, and gives (run id, finding). Ids mean nothing else.
    compare: Callable[[Mapping[int, Any], Thresholds], Iterable[tuple[int, Finding[Facts]]]]
    # The signal holds only counts and shapes of calls, so it may outlive the run's text.
    textless: bool = False
    # The `WHEELSPIN_*` variables that `compare` reads. When one changes, projects are compared again.
    variables: tuple[str, ...] = ()


class Detector(Struct, Generic[Thresholds, Facts], frozen=True, kw_only=True):
    """One kind of insight. It has either `find`, which looks at one run, or `across`, which compares runs."""

    kind: str
    theme: Theme
    version: int  # raise it when its findings change: stored runs are then analysed again
    # Where findings share steps, the lowest rank covers the others and is charged first. Kinds are listed in
    # this order too. No two kinds share a rank. They go up in tens, so that a new one fits between any two.
    rank: int
    overlap: Overlap = Overlap.SEPARATE
    # The package's docstring, which is its help page: a summary line, then Markdown under the headings
    # "## Finds", "## Costs", "## Stays silent", "## Example" and "## What to do".
    doc: str | None
    # Every field has a default, and bounds and a description in `Annotated[..., msgspec.Meta]`.
    thresholds: type[Thresholds]
    facts: type[Facts]
    # Where ignore rules look: the commands, files, errors or quoted words that a finding is about. None for
    # a kind that is about whole runs.
    mentions: Callable[[Facts], Sequence[str]] | None = None
    # Words an insight from all its findings, given as one list for each run, oldest run first.
    word: Callable[[Sequence[Sequence[Finding[Facts]]]], Wording]
    find: Callable[[Timeline, Thresholds], Iterable[Finding[Facts]]] | None = None
    across: CrossRun[Thresholds, Facts] | None = None
    # Only for a kind of loop. The brief lists these first, and asks for a guardrail against each.
    looped: Callable[[Facts], Looped] | None = None
    # Its precision is not shown to be good enough: it is charged nothing, and not in the default inbox.
    experimental: bool = False
    uses_prices: bool = False  # it reads `Timeline.rates`, so it runs again when a run's prices change
