from collections import Counter
from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.failing_pattern.finding import Facts
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    error = Counter(run[0].facts.error for run in runs).most_common(1)[0][0]
    failing, sequence = code(facts.failing, 40), ", ".join(code(shape, 40) for shape in facts.sequence)
    return Wording(
        f"{failing} often fails in the sequence {sequence}",
        f"It failed there {facts.failures:,} of {plural(facts.sightings, 'time')}, while "
        f"{facts.usual_rate:.0%} of the project's other calls failed. "
        f"The commonest error was {code(error, 160)}.",
        f"Mend {failing} if the fault is its own. If not, tell agents what to check before they call it.",
    )
