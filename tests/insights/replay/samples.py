"""Clean runs whose every token is known.

A million tokens of their model cost $3 plain, $0.30 from the cache, $3.75 or $6 to write to it for five
minutes or an hour, and $15 as output. Above a context of 200,000, input costs twice that and output $22.50.
"""

import pytest

from ingest.trace import Tokens
from insights.replay.bills import bill_of
from insights.replay.changes import Changes
from insights.replay.conversation import savings_under
from insights.replay.effects import effect_on
from insights.replay.history import History
from insights.replay.savings import saving_of
from tests.builder import MODEL
from tests.insights.ledger.samples import Talk, profile_of, text

PREFIX, OUTPUT = 10_000, 100


class Clean(Talk):
    """Each call reads what the call before it sent, writes the rest to the cache, and puts out 100 tokens."""

    def __init__(self, bucket="cache_write_5m", model=MODEL, prefix=PREFIX, **fields):
        super().__init__(**fields)
        self.bucket, self.model, self.prefix = bucket, model, prefix
        self.held, self.size = 0, prefix

    def calls(self, *results, tool="Bash"):
        """Make a call for each of these sizes of a result. Together with the output, it is sent next."""
        for size in results:
            tokens = Tokens(cache_read=self.held, output=OUTPUT, **{self.bucket: self.size - self.held})
            arguments = {"file_path": "cart.py"} if tool == "Read" else {"command": "make"}
            self.tool(tool, arguments, text(size), tokens=tokens)
            self.run.calls[-1].model = self.model
            self.held, self.size = self.size, self.size + OUTPUT + size
        return self

    def grows(self, *steps):
        """Make calls after which the context grows by these tokens."""
        return self.calls(*(step - OUTPUT for step in steps))

    def lapses(self, seconds):
        self.held = 0
        return self.wait(seconds)

    def compacts(self, summary):
        self.held, self.size = self.prefix, self.prefix + summary
        return self.summary(text(summary))


def bill(run, inherited=frozenset()):
    run = getattr(run, "run", run)
    profile = profile_of(run, inherited)
    return bill_of(profile.layout, run.agent, bool(run.parent_id), run.calls, profile.sent, inherited)


def history(*runs, **fields):
    return History(dict(enumerate(map(bill, runs))), **fields)


def saving(*runs, **changes):
    return saving_of(history(*runs), [Changes(**changes)])


def savings_by_call(bill, changes, assumed, list_rates):
    """What these changes save at each call of one run, or nothing if they do not touch it."""
    effect = effect_on(bill, changes, assumed)
    return savings_under(bill, effect, assumed, list_rates).by_call if effect.touches(bill) else []


def usd(micro):
    """Match this many millionths of a dollar: tokens times their price for a million."""
    return pytest.approx(micro / 1e6, abs=1e-6)


def exactly(micro):
    return usd(micro), usd(micro)
