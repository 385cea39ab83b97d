"""A change in spend in plain words: each part with the figures behind it, and one sentence for the whole."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from insights.queries.change.causes import Calls, Cause, Split, Work
from insights.text.amounts import money, share, tokens

# For a part that is above, below and at zero.
_NAMES = {
    Cause.RUNS: ("more runs", "fewer runs", "number of runs"),
    Cause.CALLS: ("longer runs", "shorter runs", "length of runs"),
    Cause.CONTEXT: ("larger contexts", "smaller contexts", "size of contexts"),
    Cause.CACHE: ("more cache misses", "fewer cache misses", "cache misses"),
    Cause.MODELS: ("dearer models", "cheaper models", "mix and price of models"),
    Cause.PENDING: ("not yet analysed",) * 3,
}
_NOTABLE_SHIFT = 0.05  # in a model's share of the calls, or in the size of a context


class ProjectChange(NamedTuple):
    name: str
    before: Work
    after: Work
    split: Split


class Portion(NamedTuple):
    """What one cause did in one project."""

    cause: Cause
    project: ProjectChange
    cents: int

    @property
    def name(self) -> str:
        if self.cause is Cause.CONTEXT and _moved_most(self.project) == "output":
            return "longer replies" if self.cents > 0 else "shorter replies"
        return name_of(self.cause, self.cents)

    @property
    def figures(self) -> str:
        before, after = self.project.before, self.project.after
        match self.cause:
            case Cause.RUNS:
                noun = "run" if len(after.runs) == 1 else "runs"
                return _against(len(before.runs), len(after.runs), "{:,}".format, noun)
            case Cause.CALLS:
                old, new = (work.whole.calls / len(work.runs) for work in (before, after))
                digits = 0 if abs(new - old) >= 10 else 1
                return _against(
                    old, new, lambda each: f"{each:,.{digits}f}".removesuffix(".0"), "calls a run"
                )
            case Cause.CONTEXT:
                size, what = _SIZES[_moved_most(self.project)]
                old, new = (size(work.whole) / work.whole.calls for work in (before, after))
                return _against(old, new, tokens, what)
            case Cause.CACHE:
                old, new = (w.whole.rebuilt_tokens / (w.whole.resent_tokens or 1) for w in (before, after))
                return _against(old, new, share, "of resent tokens missed the cache")
            case _:
                return _models(self.project)


_SIZES: dict[str, tuple[Callable[[Calls], float], str]] = {
    "context": (lambda calls: calls.first_tokens + calls.resent_tokens, "tokens a call"),
    "first": (lambda calls: calls.first_tokens, "uncached tokens a call"),
    "output": (lambda calls: calls.output_tokens, "output tokens a call"),
}


def _moved_most(project: ProjectChange) -> str:
    """Choose which of `_SIZES` explains the part of the context. The whole may shrink as new tokens grow."""
    sign = 1 if project.split.parts[Cause.CONTEXT] > 0 else -1
    first, resent, output = (sign * each for each in project.split.context)
    if output > first + resent:
        return "output"
    old, new = (
        _SIZES["context"][0](work.whole) / work.whole.calls for work in (project.before, project.after)
    )
    return "first" if first > resent and sign * (new - old) < _NOTABLE_SHIFT * old else "context"


def _models(project: ProjectChange) -> str:
    """Say how the cost of the same tokens moved, and which model gained most calls."""
    before, after, repriced = project.before, project.after, project.split.repriced
    if repriced is None:
        said = "the same tokens were free before"
    else:
        by = abs(repriced - 1)
        said = f"the same tokens cost {by:,.{0 if by >= 0.1 else 1}%} {'more' if repriced > 1 else 'less'}"
    gains = {model: each - before.shares.get(model, 0) for model, each in sorted(after.shares.items())}
    model = max(gains, key=gains.__getitem__)
    if gains[model] < _NOTABLE_SHIFT:
        return said
    old, new = before.shares.get(model, 0), after.shares[model]
    return (
        f"{said}, with {_against(old, new, '{:.0%}'.format, 'of calls on ' + (model or 'an unnamed model'))}"
    )


def _against(old: float, new: float, written: Callable[[float], str], what: str) -> str:
    if written(old) == written(new):
        return f"{written(new)} {what}, about as before"
    return f"{written(new)} {what}, {'up' if new > old else 'down'} from {written(old)}"


def name_of(cause: Cause, cents: int) -> str:
    return _NAMES[cause][0 if cents > 0 else 1 if cents else 2]


def signed(cents: int) -> str:
    return f"{'+' if cents > 0 else '−' if cents else ''}{money(abs(cents) / 100)}"


def in_cents(dollars: Sequence[float], before_usd: float, after_usd: float) -> list[int]:
    """Round the parts so that they add up to the difference of the two totals, as those are shown.

    A cent too many or too few goes to the part that was rounded furthest, and never to one that is zero.
    """
    total = round(100 * round(after_usd, 2)) - round(100 * round(before_usd, 2))
    cents = [round(100 * each) for each in dollars]
    movable = [index for index, each in enumerate(dollars) if each] or range(len(dollars))
    while missing := total - sum(cents):
        step = 1 if missing > 0 else -1
        cents[max(movable, key=lambda index: step * (100 * dollars[index] - cents[index]))] += step
    return cents


def moved(cents: int) -> str:
    if not cents:
        return "Spend was the same as in the period before"
    return f"Spend {'rose' if cents > 0 else 'fell'} {money(abs(cents) / 100)}"


def sentence(cents: int, lead: Portion, with_it: int, against: Portion | None) -> str:
    """Name the leading portion. `with_it` is all that pushed spend the same way, and `against` pushed back.

    "Mostly" needs more than half of both the change and those pushes.
    """
    how = "mostly from" if 2 * abs(lead.cents) > max(abs(cents), abs(with_it)) else "led by"
    said = f"{moved(cents)}, {how} {lead.name} in {lead.project.name} ({signed(lead.cents)}: {lead.figures})"
    if against and 2 * abs(against.cents) >= min(abs(lead.cents), abs(cents)):
        did = "added" if against.cents > 0 else "took off"
        said += f", while {against.name} in {against.project.name} {did} {money(abs(against.cents) / 100)}"
    return f"{said}."
