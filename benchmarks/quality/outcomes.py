"""How often graded benchmark runs are flagged as stuck, beside what their length alone predicts."""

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
        counts = [
            f"{sum(run.passed is grade for run in chosen):>4} of {sum(run.passed is grade for run in runs)} {word}"
            for grade, word in ((True, "passed"), (False, "failed"))
        ]
        print(f"  {rule:<36}{','.join(counts)}")
