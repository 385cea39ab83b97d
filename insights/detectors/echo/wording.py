from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.echo.finding import Facts
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    steps = sum(len(finding.steps) for run in runs for finding in run)
    worst = max(facts, key=lambda each: each.words)
    does, said, repeats = (
        ("restating", "one thing", "rewordings")
        if worst.reworded
        else ("repeating", "the same words", "repeats")
    )
    if worst.tool:
        suggestion = (
            f"Tell the agent to act once a thought comes back, and to call {code(worst.tool)} only a few "
            "times in a row. If that does not help, take the tool away from it."
        )
    else:
        suggestion = (
            f"Cap the output tokens of each call to {code(worst.model)}, so that a collapse ends early. "
            "Raise its temperature or repetition penalty, or give this work to another model."
        )
    return Wording(
        f"{code(worst.model)} collapses into {does} {code(worst.phrase, 50)}",
        f"{plural(steps, 'reply or thought', 'replies or thoughts')} in {plural(len(runs), 'run')} said "
        f"{said} over and over. In the worst, {repeats} of {code(worst.phrase)} cover "
        f"{plural(worst.words, 'word')}, {worst.coverage:.0%} of its prose.",
        suggestion,
    )
