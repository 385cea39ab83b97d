"""Check the hook's quick tests against the full rules, at every call of every stored run.

Import traces first, then run `python benchmarks/guard_shortcuts.py`. It exits with 1 if they overlook a loop.
"""

import os
import sys

from insights.live.guard import replay, rules, suspicion
from insights.upkeep.startup import open_store

KINDS = {detector.kind for detector in rules.TRIPPING}


def main() -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from ingest import store
    from ingest.models import Run

    checked = suspected = overlooked = 0
    for row in Run.objects.all():
        run = store.load(row).run
        for step, calls in replay.windows(run):
            possible = suspicion.possible_loops(calls)
            checked += 1
            suspected += bool(possible)
            if loop := rules.trip(calls, run.cwd, KINDS - possible):
                overlooked += 1
                print(f"Overlooked at step {step} of {row.file}: {loop.reason}")
    print(f"{checked:,} calls, {suspected:,} suspected, {overlooked:,} loops overlooked")
    return int(overlooked > 0 or not checked)


if __name__ == "__main__":
    sys.exit(main())
