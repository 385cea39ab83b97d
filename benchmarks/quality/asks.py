"""Grouping of the public labelled requests."""

import os
from collections import Counter

from benchmarks.quality import naive
from tests.labelled_asks import score
from tests.public import SHARED


def _show(method, groups, pure):
    print(f"  {method:<36} {groups:>4} groups, {round(pure * groups):>4} pure ({pure:.1%})")


def report(model):
    print("\nAsks: groups of three or more requests, pure if four in five share a label")
    rows = [row.split("\t") for row in (SHARED / "prompts/requests.tsv").read_text().splitlines()[1:]]
    groups = [
        Counter(rows[number][0] for number in group) for group in naive.groups([text for _, text in rows])
    ]
    pure = sum(max(group.values()) >= 0.8 * group.total() for group in groups)
    _show("naive: Jaccard, connected components", len(groups), pure / len(groups))
    for name in ("", model) if model else ("",):
        os.environ["WHEELSPIN_EMBEDDING_MODEL"] = name
        [method], count, pure = score(SHARED)
        _show(method, count, pure)
    if not model:
        print("  (set WHEELSPIN_EMBEDDING_MODEL to score grouping by meaning too)")
