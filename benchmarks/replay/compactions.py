"""Take each real compaction out of its run, have replay put it back, and compare with what was paid."""

from statistics import fmean, median, stdev

from msgspec.structs import replace

from benchmarks.replay.samples import HELD_OUT, Trial, groups, others, score, together
from ingest.trace import Tokens
from ingest.trace.pricing import LIST_PRICES
from insights.replay.assumptions import ends_for, telling_compactions
from insights.replay.bills import SETTLING_CALLS
from insights.replay.changes import Changes
from insights.replay.history import History
from insights.replay.list_rates import ListRates
from insights.replay.savings import saving_of
from tests.insights.replay.samples import savings_by_call

RATES = ListRates(LIST_PRICES)
_FULL = 100_000  # tokens. A smaller context was compacted by hand, and not at a threshold
_LONG_REPLY, _WAIT = 800, 200  # tokens that tell a model's speed, and seconds after which a person was away


def report(samples):
    compacted = [sample for sample in samples if telling_compactions([sample.bill])]
    print("\nCompactions: mean (standard deviation)")
    for group, agent in sorted({(each.group, each.bill.agent) for each in compacted}):
        _describe(group, agent, [s.bill for s in compacted if (s.group, s.bill.agent) == (group, agent)])

    print("\nCompactions: the cost of the calls after one")
    for group in groups(compacted):
        runs = []
        for sample in (each for each in compacted if each.group == group):
            ends = ends_for(sample.bill.agent, [] if group == HELD_OUT else others(samples, sample))
            real = [each for each in telling_compactions([sample.bill]) if each.before >= _FULL]
            if trials := [_trial(sample.bill, each, ends) for each in real]:
                runs.append(together(trials))
        score(group, runs)

    print(
        "\nCompactions: the saving from a run's only compaction coming a call sooner, which should be small"
    )
    for group in groups(compacted):
        spend, savings = 0, []
        for bill in (each.bill for each in compacted if each.group == group):
            if len(bill.compactions) == 1 and bill.compactions[0].before == bill.peak >= _FULL:
                spend += sum(line.usd for line in bill.lines if line.counted)
                savings.append(saving_of(History({0: bill}), [Changes(compact_at=bill.peak - 1)]))
        low, high = (sum(each) / spend for each in zip(*savings, strict=True))
        print(f"  {group:<14}{len(savings)} runs: {low:.1%} to {high:.1%} of their cost")


def _describe(group, agent, bills):
    if len(real := telling_compactions(bills)) > 1:
        figures = []
        for name, digits in {"left": 0, "summary": 0, "cached": 2, "reread": 0, "rereads": 1}.items():
            values = [getattr(each, name) for each in real]
            figures.append(f"{name} {fmean(values):,.{digits}f} ({stdev(values):,.{digits}f})")
        if times := [each for bill in bills for each in _written(bill)]:
            figures.append(f"time to write {median(times):.1f} summaries")
        print(f"  {group}, {agent}, {len(real)}: {', '.join(figures)}")


def _written(bill):
    """Give how many times its summary the model could have written while each compaction lasted."""
    timed = [line for line in bill.lines if 0 < line.pause < _WAIT]
    speeds = [line.output / line.pause for line in timed if line.output > _LONG_REPLY]
    for each in telling_compactions([bill]):
        if len(speeds) > 2 and each.summary and (line := bill.lines[each.line]) in timed:
            yield (line.pause * median(speeds) - line.output) / each.summary


def _trial(bill, compaction, ends):
    """Predict the calls from a compaction to the next, or until the context is as large again.

    No log tells what the summary call cost, or which calls were extra. So neither side has those.
    """
    earlier = [line for line in bill.lines[: compaction.line] if not line.aside]
    real = []
    for line in (each for each in bill.lines[compaction.line :] if not each.aside):
        if real and (line.compacted or line.context > compaction.before):
            break
        real.append(line)
    twin = [earlier[-1], *_uncompacted(bill.prefix, earlier, real)]
    undone = replace(bill, lines=twin, peak=max(line.context for line in twin), results=[], compactions=[])
    summary_input = twin[1].usd - twin[1].output * twin[1].rates.output
    predicted = []
    for end in ends:
        logged = replace(end, written=0, summary_cached=True, compacting=replace(end.compacting, rereads=0))
        savings = savings_by_call(undone, [Changes(compact_at=compaction.before)], logged, RATES)
        predicted.append(sum(line.usd for line in twin[1:]) - sum(savings) - summary_input)
    return Trial(sum(line.usd for line in real), tuple(predicted))


def _uncompacted(prefix, earlier, real):
    """Give the real calls on the context that was not compacted.

    While the real one settled, this one grows as the run did before. Then both grow alike.
    """
    usual = round(fmean(each.context - each.kept for each in earlier[1:][-3 * SETTLING_CALLS :] or earlier))
    size, before = earlier[-1].context, None
    for position, line in enumerate(real):
        kept = size - (before.context - line.kept if before else 0)
        size = kept + (line.context - line.kept if position > SETTLING_CALLS else max(usual, 1))
        is_lost = before and line.kept - line.read > (line.kept - prefix) / 2 > 0
        read = line.read if is_lost else kept - (max(line.kept - line.read, 0) if before else 0)
        bucket = "cache_write_1h" if line.write_1h else "cache_write_5m" if line.write_5m else "input"
        tokens = Tokens(cache_read=read, output=line.output, **{bucket: size - read})
        rates, before = RATES.rates(line, size, None), line
        yield replace(
            line,
            rates=rates,
            input=tokens.input,
            read=read,
            write_5m=tokens.cache_write_5m,
            write_1h=tokens.cache_write_1h,
            usd=rates.cost(tokens),
            kept=kept,
            compacted=False,
        )
