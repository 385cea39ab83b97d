"""Copies of a log, whole or as a push sends them, keep what it says of each call's context and work."""

import random
from functools import reduce
from itertools import permutations

import pytest

from ingest.sources.push.delta import delta, marks_of
from ingest.store.merge import merge
from tests.ingest.formats.agent_logs import claude, claude_says, claude_user, read, words


def log(chance):
    records = [claude_user("Tidy the cart"), claude_user("And the till"), claude_user("And the shelf")]
    for number in range(6):
        hook = {"type": "hook_additional_context", "content": [words(number + 1)]}
        records += [{"type": "attachment", "attachment": hook}] * chance.randrange(3)
        records.append(claude_says(f"m{number}", f"Part {number}", gitBranch=f"b{number // 3}"))
        if chance.random() < 0.5:
            records.append({"type": "pr-link", "prUrl": f"https://github.com/acme/shop/pull/{number}"})
    return claude(*records)


def copy_of(records, folder):
    return read(folder / "s1.jsonl", records)[0][0]


@pytest.mark.parametrize("seed", range(10))
def test_stretches_of_a_log_give_its_calls_in_any_order(seed, tmp_path):
    chance = random.Random(seed)
    records = log(chance)[chance.randrange(2) :]
    # A copy that began with a link could only put it on the call after.
    start = chance.choice([n for n in range(1, 6) if records[n]["type"] != "pr-link"])
    end = chance.randrange(8, len(records) + 1)
    copies = [copy_of(each, tmp_path) for each in (records[:end], records[start:], records[start:end])]
    whole = copy_of(records, tmp_path)
    assert all(reduce(merge, order).calls == whole.calls for order in permutations(copies))


@pytest.mark.parametrize("seed", range(4))
def test_pushes_of_a_growing_log_give_the_whole(seed, tmp_path):
    records = log(random.Random(seed))[seed % 2 :]
    stored = sent = None
    for end in range(1, len(records) + 1):
        run = copy_of(records[:end], tmp_path)
        if news := delta(run, marks_of(run), sent):
            stored, sent = merge(stored, news) if stored else news, marks_of(run)
        assert stored == run
