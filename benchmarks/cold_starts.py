"""Hold each warning of a cold start in the stored runs against the call that followed it.

Import traces first, then run `python benchmarks/cold_starts.py [USD]`. A call rebuilt the cache if it read
less than half of the context before it from there.
"""

import os
import sys
from collections.abc import Iterator
from statistics import median

from ingest.trace.pricing import cost_of
from insights.live.guard.cold_replay import cold_starts
from insights.live.guard.cold_start import DEFAULT_USD
from insights.upkeep.startup import open_store


def outcomes(above: float) -> Iterator[tuple[str, bool, float, float]]:
    """Give each warning's agent, whether a rebuild followed, and the stated and the real cost of input."""
    from ingest import store
    from ingest.models import Run

    prices = store.load_prices()
    for row in Run.objects.filter(parent_key=""):
        stored = store.load(row)
        run = stored.run
        calls = [
            call for call in run.calls if call.at and call.tokens and call.tokens.context and not call.aside
        ]
        for each in cold_starts(run, prices):
            sent = sum(call.at < run.steps[each.step].at for call in calls)
            if each.step not in stored.inherited and (each.resume_usd or 0) > above and sent < len(calls):
                before, after = calls[sent - 1].tokens, calls[sent].tokens
                cost = cost_of(calls[sent], prices)
                real = cost.usd - cost.fees - after.output * cost.rates.output
                yield run.agent, after.cache_read < before.context / 2, each.resume_usd, real


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    found = list(outcomes(float(sys.argv[1]) if sys.argv[1:] else DEFAULT_USD))
    for agent in sorted({each[0] for each in found}):
        _, rebuilt, stated, real = zip(*(each for each in found if each[0] == agent), strict=True)
        error = median(abs(said / paid - 1) for said, paid in zip(stated, real, strict=True))
        print(
            f"{agent}: {len(rebuilt)} warnings, {sum(rebuilt)} rebuilds, ${sum(stated):.2f} stated, "
            f"${sum(real):.2f} paid, median error {error:.1%}"
        )
    sys.exit(not found)
