from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.outlier_run.finding import Facts, Measure, contrast
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    worst = max((run[0].facts for run in runs), key=lambda facts: facts.value)
    did, advice = {
        Measure.FAILURES: (
            "failed far more calls",
            "Find the first failure, and check the run's environment.",
        ),
        Measure.CALLS: (
            "made far more calls",
            "See where it left the usual path, and limit unwatched runs' steps.",
        ),
        Measure.DURATION: (
            "waited far longer for tools",
            "Look for a slow service, or calls that awaited approval.",
        ),
    }[worst.measure]
    return Wording(
        f"{plural(len(runs), 'run')} {did} than is usual here",
        f"The furthest of {worst.compared:,} runs: {contrast(worst)}. "
        f"Its commonest call was {code(worst.shape)}.",
        advice,
    )
