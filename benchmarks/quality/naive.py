"""The usual rules, to compare with."""

from collections import defaultdict

from ingest.trace import Kind

JACCARD = 0.55


def loops(stored):
    """Three calls with one signature: the tool, and the file or the start of the command."""
    calls = defaultdict(list)
    for number, (step, act) in enumerate(zip(stored.run.steps, stored.acts, strict=True)):
        if step.kind is Kind.TOOL and number not in stored.inherited:
            calls[step.tool, act.target[:80]].append(number)
    return [steps for steps in calls.values() if len(steps) >= 3]


def groups(texts):
    """Word Jaccard, with connected components. Gives the numbers of each group's texts."""
    words = [set(text.lower().split()) for text in texts]
    group = {number: {number} for number in range(len(texts))}
    for one, mine in enumerate(words):
        for other, theirs in enumerate(words[:one]):
            shared = len(mine & theirs)
            if shared >= JACCARD * (len(mine) + len(theirs) - shared) and group[one] is not group[other]:
                joined = group[one] | group[other]
                group.update(dict.fromkeys(joined, joined))
    return [members for number, members in group.items() if number == min(members) and len(members) >= 3]
