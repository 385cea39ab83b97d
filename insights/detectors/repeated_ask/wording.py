from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.repeated_ask.finding import Facts
from insights.text.phrases import clip, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[0][0].facts
    times = plural(sum(map(len, runs)), "time")
    how = "by meaning, with embeddings" if facts.method == "embedding" else "by wording, with MinHash"
    why = f", because {facts.fallback}" if facts.fallback else ""
    return Wording(
        f"Asked again and again: “{clip(facts.text, 70)}”",
        f"Much the same request was made {times} in {plural(len(runs), 'run')}, first as "
        f"“{clip(facts.text, 240)}”. The requests were grouped {how}{why}.",
        f"Keep what the agent worked out for “{clip(facts.text, 70)}”: an answer as a note in the project's "
        "instructions file, a task as a skill or a command.",
        {"method": facts.method},
    )
