"""One run as detectors see it. What several of them need is worked out once, when first asked for."""

from collections.abc import Sequence, Set
from functools import cached_property

from ingest.actions import Act, describe
from ingest.rates import Rates
from ingest.trace import Kind, Run


class Timeline:
    """`rates` has an entry for each model call, None where it has no price.

    `inherited` steps and `inherited_calls` are history copied from another run, which answers for them.
    They are context: no finding or signal may rest on them.
    """

    def __init__(
        self,
        run: Run,
        rates: Sequence[Rates | None] | None = None,
        inherited: Set[int] = frozenset(),
        inherited_calls: Set[int] = frozenset(),
    ) -> None:
        self.run = run
        self.steps = run.steps
        self.rates = rates or [None] * len(run.calls)
        self.inherited = inherited
        self.inherited_calls = inherited_calls

    @cached_property
    def acts(self) -> list[Act]:
        return [describe(step, self.run.cwd) for step in self.steps]

    @cached_property
    def tool_steps(self) -> list[int]:
        """The run's own tool calls."""
        return [i for i, step in enumerate(self.steps) if step.kind is Kind.TOOL and i not in self.inherited]

    @cached_property
    def call_of(self) -> list[int | None]:
        """For each step, the index of the model call that issued it."""
        index = {call.key: i for i, call in enumerate(self.run.calls)}
        return [index.get(step.call) if step.call else None for step in self.steps]
