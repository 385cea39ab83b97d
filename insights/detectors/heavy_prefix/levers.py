"""Price the advice to start smaller. No setting is offered: the logs cannot show that a part is unneeded."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from insights.detectors.fix import Evidence
from insights.detectors.heavy_prefix.finding import Facts
from insights.detectors.heavy_prefix.plain import tokenizer_of
from insights.detectors.heavy_prefix.wording import advice, latest, typical_size
from insights.detectors.levers import Lever
from insights.replay.changes import Changes
from insights.replay.history import History

# The part of the difference that the low figure takes out. Some of it is wanted, or came with an upgrade.
_AS_OTHERS_DO = 0.5  # colleagues do the project's work without any of it
_UNTRIED = 0.25


def levers(evidence: Evidence[Facts], history: History) -> Iterator[list[Lever]]:
    facts = latest(evidence.runs)
    agent, usual = facts[-1].agent, facts[-1].usual
    extra, sure = typical_size(facts) - usual.tokens, _AS_OTHERS_DO if usual.light_people else _UNTRIED
    floor = max([usual.tokens, *_other_models_sizes(evidence, history, facts[-1])])
    changes = Changes(trim_prefix=extra, prefix_floor=floor, trim_surely=sure, agent=agent, subagents=False)
    caution = (
        f"Some of these tools and instructions may be needed. The low figure assumes that {sure:.0%} of the "
        f"extra {extra:,} tokens can go, and the high figure all."
    )
    yield [Lever(changes, advice(facts), cautions=(caution,))]


def _other_models_sizes(evidence: Evidence[Facts], history: History, like: Facts) -> Iterator[int]:
    """Give what is not heavy on models that count tokens differently, so that no saving is made of that."""
    usual = {run[0].facts.tokenizer: run[0].facts.usual.tokens for run in evidence.runs}
    sizes = defaultdict(list)
    for bill in history.bills.values():
        if bill.agent == like.agent and not bill.subagent:
            model = next((line.model for line in bill.lines if not line.aside), "")
            sizes[tokenizer_of(model)].append(bill.prefix)
    for tokenizer in sizes.keys() - {like.tokenizer}:
        yield usual.get(tokenizer) or round(median(sizes[tokenizer]))
