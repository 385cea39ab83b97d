from collections import Counter
from collections.abc import Sequence

from insights.detectors.base import RERUN, Finding, Wording
from insights.detectors.repeated_ask.finding import Facts
from insights.text.phrases import clip, plural

_OTHER_WORDINGS = 2


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    wordings = Counter(finding.facts.text for run in runs for finding in run)
    usual, *others = (text for text, _ in wordings.most_common(1 + _OTHER_WORDINGS))
    times = f"{plural(wordings.total(), 'time')} in {plural(len(runs), 'run')}"
    how = "by meaning, with embeddings" if facts.method == "embedding" else "by wording, with MinHash"
    why = f", because {facts.fallback}" if facts.fallback else ""
    grouped = f"The requests were grouped {how}{why}."
    if facts.rerun:
        return Wording(
            f"One task, run again: “{clip(usual, 70)}”",
            f"The task “{clip(usual, 240)}” was given {times}. These look like reruns of a benchmark or a "
            f"test, and not like a person's need. {grouped}",
            "If the task was run again on purpose, there is nothing to change.",
            {"method": facts.method, RERUN: True},
        )
    also = f", and also as {' and '.join(f'“{clip(text, 100)}”' for text in others)}" if others else ""
    if facts.chore:
        return Wording(
            f"Asked again and again to {facts.chore}: “{clip(usual, 60)}”",
            f"People asked for this {times}, as “{clip(usual, 240)}”{also}. It is a common chore, which is "
            f"known by its key words. Other requests were grouped {how}{why}.",
            f"Save how your team wants agents to {facts.chore} as a skill, so that one command asks for it.",
            {"method": facts.method},
        )
    return Wording(
        f"Asked again and again: “{clip(usual, 70)}”",
        f"Much the same request was made {times}, as “{clip(usual, 240)}”{also}. {grouped}",
        f"Keep what the agent worked out for “{clip(usual, 70)}”: an answer as a note in the project's "
        "instructions file, a task as a skill or a command.",
        {"method": facts.method},
    )
