from collections import Counter
from collections.abc import Sequence
from statistics import median

from insights.detectors.base import RERUN, Finding, Wording
from insights.detectors.repeated_ask.finding import Facts
from insights.text.amounts import money
from insights.text.phrases import clip, code, plural

_OTHER_WORDINGS = 2


def wordings(turns: Sequence[Facts]) -> list[str]:
    """List the wordings, the commonest first, but those with a part redacted last."""
    counts = Counter((turn.redacted, turn.text) for turn in turns)
    return [text for _, text in sorted(counts, key=lambda each: (each[0], -counts[each]))]


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    turns = [finding.facts for run in runs for finding in run]
    usual, *others = wordings(turns)[: 1 + _OTHER_WORDINGS]
    times = f"{plural(len(turns), 'time')} in {plural(len(runs), 'run')}"
    how = "by meaning, with embeddings" if facts.method == "embedding" else "by wording, with MinHash"
    why = f", because {facts.fallback}" if facts.fallback else ""
    grouped = f"Grouped {how}{why}."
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
        title, told, suggestion = _gain(turns, usual)
        asked = f"People asked for this {times}, in words like “{clip(usual, 240)}” (matched by key words)."
        body = " ".join(filter(None, (asked, told, why and f"Other requests were grouped {how}{why}.")))
        return Wording(title, body, suggestion, {"method": facts.method})
    return Wording(
        f"Asked again and again: “{clip(usual, 70)}”",
        f"Much the same request was made {times}, as “{clip(usual, 240)}”{also}. {grouped}",
        f"Keep what the agent worked out for “{clip(usual, 70)}”: an answer as a note in the project's "
        "instructions file, a task as a skill or a command.",
        {"method": facts.method},
    )


def _gain(turns: Sequence[Facts], usual: str) -> tuple[str, str, str]:
    """Give a chore's title, what there is to gain, and the suggestion."""
    chore, gain = turns[-1].chore, turns[-1].gain
    if gain.fresh:
        bills = [turn.carried for turn in turns if turn.carried.context]
        size = f"{round(median(each.context for each in bills), -3):,.0f}"
        usd, carried = sum(each.usd for each in bills), sum(each.carried_usd for each in bills)
        return (
            f"Requests to {chore} start with a median of {size} tokens of context",
            f"Those turns cost {money(usd)}, of which {money(carried)} was for sending the earlier "
            "conversation with each call. The chore can start from the branch or pull request instead. That "
            "saves less, since it pays for a new prefix, the handover and reading files again.",
            f"{chore.capitalize()} in a new conversation, or through a skill that starts a subagent.",
        )
    title = f"Asked again and again to {chore}: “{clip(usual, 60)}”"
    if skill := gain.unshared:
        return (
            f"The skill {code(skill.name)}, used to {skill.chore}, is in someone's home folder",
            f"{plural(skill.runs, 'run')} used {code(skill.name)} for such work, but it was loaded from a "
            "home folder, where other people's agents cannot find it.",
            f"Commit {code(skill.name)} to the repository, so that everyone's agent can use it.",
        )
    if gain.recipe:
        call = code(gain.recipe.name)
        return (
            f"Agents keep working out how to {chore}",
            f"In {plural(gain.recipe.searched, 'run')} the agent looked up a tool, its help or an id before "
            f"it posted. {call} worked in several.",
            f"Keep the {call} command in a skill, so that agents need not find it again.",
        )
    return title, "", "There is little to gain: the request is short, and a skill would not make it cheaper."
