"""Check the hook's quick tests against the full rules, at every call of every stored run.

Import traces first, then run `python benchmarks/guard_shortcuts.py`. It exits with 1 if they overlook a loop.
With `--lowest`, it takes the lowest thresholds that a project can set in place of the defaults.
"""

import os
import sys

from insights.live.guard import replay, rules, suspicion
from insights.live.guard.tuning import DEFAULTS, Tuning
from insights.upkeep.startup import open_store

KINDS = {detector.kind for detector in rules.TRIPPING}
LOWEST = Tuning(
    {
        "error-loop": {"min_tries": 2, "min_cascade": 3},
        "call-loop": {"min_rounds": 2},
        "busy-poll": {"min_polls": 2, "min_trickle": 2},
        "stall": {"window": 1, "min_tokens": 0},
    }
)


def main() -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from ingest import store
    from ingest.models import Run

    tuning = LOWEST if "--lowest" in sys.argv else DEFAULTS
    checked = suspected = overlooked = 0
    for row in Run.objects.all():
        run = store.load(row).run
        for step, calls in replay.windows(run):
            possible = suspicion.possible_loops(calls, tuning)
            checked += 1
            suspected += bool(possible)
            if loop := rules.trip(calls, run.cwd, KINDS - possible, tuning):
                overlooked += 1
                print(f"Overlooked at step {step} of {row.file}: {loop.reason}")
    print(f"{checked:,} calls, {suspected:,} suspected, {overlooked:,} loops overlooked")
    return int(overlooked > 0 or not checked)


if __name__ == "__main__":
    sys.exit(main())
