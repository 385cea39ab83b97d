"""How often graded benchmark runs are flagged as stuck, beside what their length alone predicts."""

from collections import Counter

from benchmarks.quality import naive
from ingest import store
from ingest.models import Run
from insights.detectors.registry import DETECTORS
from insights.models import Finding
from tests.public import table

STUCK = [kind for kind, detector in DETECTORS.items() if detector.theme == "stuck"]


def report():
    files = {row["file"] for row in table("traces/OUTCOMES.tsv")}
    runs = list(Run.objects.filter(file__in=files, passed__isnull=False).order_by("-tool_calls", "key"))
    flagged = {*Finding.objects.filter(insight__kind__in=STUCK).values_list("run", flat=True)}
    stuck = [run for run in runs if run.id in flagged]
    print("\nOutcomes: graded runs that are flagged")
    for rule, chosen in {
        "a stuck finding": stuck,
        f"naive: the {len(stuck)} longest runs": runs[: len(stuck)],
        "naive: three calls, one signature": [run for run in runs if naive.loops(store.load(run))],
    }.items():
        some, every = (Counter(run.passed for run in group) for group in (chosen, runs))
        print(
            f"  {rule:<36}{some[True]:>4} of {every[True]} passed, {some[False]:>4} of {every[False]} failed"
        )
