from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.stall.finding import Facts
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = [finding.facts for run in runs for finding in run]
    worst = max(facts, key=lambda each: each.steps)
    repeated = code(worst.repeated, 60)
    body = (
        f"{plural(sum(each.steps for each in facts), 'step')} in {plural(len(runs), 'run')} said or tried "
        "much the same as an earlier one, and brought no new result and no change."
    )
    if not worst.is_call:
        return Wording(
            f"The agent keeps saying {repeated} and does not act",
            body,
            "See what keeps asking the agent to go on, such as a stop hook or a retry in its harness. "
            "Have it say what is missing, and end the run when a reply comes again.",
        )
    answer = f"got {code(worst.answer)}" if worst.answer else "got an empty result"
    return Wording(
        f"The agent keeps trying variants of {repeated} and learns nothing",
        f"{body} {repeated} {answer}.",
        f"Check that {repeated} does what the agent expects, and put the right call or the missing fact "
        "in the prompt or the project's instructions. Tell it to change course after two fruitless tries.",
    )
