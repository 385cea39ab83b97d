"""Score the grouping of asks on the public labelled requests."""

from collections import Counter

from insights.detectors.repeated_ask import DETECTOR
from tests.builder import RunBuilder, detect


def score(shared):
    """The methods used, the number of groups, and the share of them in which 80% have one label."""
    rows = (shared / "prompts" / "requests.tsv").read_text(encoding="utf-8").splitlines()[1:]
    requests = [row.split("\t") for row in rows]
    label_of = {" ".join(text.split()): label for label, text in requests}
    insights = detect(DETECTOR, *(RunBuilder().prompt(text).reply("Handled.") for _, text in requests))
    groups = [Counter(label_of[finding.facts.text] for finding in findings) for _, findings in insights]
    pure = sum(max(group.values()) >= 0.8 * group.total() for group in groups)
    return {wording.extra["method"] for wording, _ in insights}, len(groups), pure / len(groups)
