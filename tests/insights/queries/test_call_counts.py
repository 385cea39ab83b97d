import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from insights.accounts.access import LOCAL
from insights.models import CallCounts
from insights.pipeline.call_days import days_in, part_on, with_days
from insights.pipeline.call_rows import Rows, Summarised, count_rows
from insights.queries import call_counts
from insights.queries.filters import Filter
from insights.timeline import patterns
from insights.timeline.patterns import Call, Event, RunPatterns, ToolUse
from tests.builder import START, RunBuilder
from tests.stored import put


def summarised(chance, run):
    """A run of up to eight calls, hours apart. Any time may be missing, and so may all the calls."""
    events = [
        Event(chance.choice("ab"), chance.random() < 0.3, chance.choice([None, 0, 250, 500]))
        for _ in range(chance.randrange(1, 9))
    ]
    calls = [
        Call(step, chance.choice([None, *[START + step * chance.uniform(9000, 9900)] * 5]), each.name, *each)
        for step, each in enumerate(events)
    ]
    sequences = patterns.count_sequences(events)
    tools = {name: ToolUse(times, 0) for name, times in Counter(each.name for each in events).items()}
    summary = RunPatterns(sequences, tools, patterns.measure(events, sequences, len(tools)), calls=calls)
    started = chance.choice([None, datetime.fromtimestamp(START, UTC)])
    return Summarised(run, run % 2, started, summary if chance.random() < 0.8 else replace(summary, calls=[]))


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_the_rows_are_the_sums_of_the_occurrences(settings, zone):
    settings.TIME_ZONE, chance = zone, random.Random(1)
    for size in [*range(6)] * 8:
        runs = [summarised(chance, run) for run in range(size)]
        tallies, seen = {}, Counter()
        for run, agent, started, summary in runs:
            for day, each in with_days(summary, started):
                tallies.setdefault((each.subject, run, day, agent), []).append(each.tally)
                seen[each.subject] += each.tally.times
        listed = {key: own for key, own in tallies.items() if patterns.is_listed(key[0], seen[key[0]])}

        subjects, rows = count_rows(runs)
        stored = zip(*(column.tolist() for column in Rows.from_bytes(rows.to_bytes())), strict=True)
        assert sorted((subjects[subject], *rest) for subject, *rest in stored) == sorted(
            (*key, *patterns.added(own)) for key, own in listed.items()
        )


def test_the_part_of_a_run_in_a_period_has_the_calls_of_those_days():
    chance, first = random.Random(2), date.fromtimestamp(START)
    for run in range(60):
        _, _, started, summary = summarised(chance, run)
        days = days_in(first + timedelta(chance.randrange(-1, 2)), first + timedelta(chance.randrange(2)))
        within = [each for day, each in with_days(summary, started) if day in days and len(each.subject) == 1]
        assert part_on(days, summary, started).features.call_count == sum(each.tally.times for each in within)


def at_work(chance, project):
    builder = RunBuilder(cwd=f"/home/dev/{project}").prompt("go")
    for _ in range(14):
        builder.bash(chance.choice(["make", "ls"]), "said", chance.randrange(2))
    return builder


@pytest.mark.django_db
def test_each_order_ranks_the_sequences_of_all_projects():
    chance = random.Random(3)
    put(*(at_work(chance, project) for project in ("shop", "shop", "blog")))
    figures = {
        "confidence": lambda each: -each.confidence,
        "frequency": lambda each: -each.tally.times,
        "failed": lambda each: -each.tally.failed,
        "runs": lambda each: -each.runs,
        "success": lambda each: each.success_rate,
        "duration": lambda each: -(each.mean_duration_ms or 0),
    }
    for order in call_counts.ORDERS:
        found = list(call_counts.sequences(Filter(), LOCAL, order))
        keys = [(figures[order](each), -each.tally.times, each.within, each.subject) for each in found]
        assert keys == sorted(set(keys))
        assert {each.within for each in found} == {"shop", "blog"}


@pytest.mark.django_db
def test_rows_are_read_again_only_when_their_project_has_changed():
    def calls_and_reads():
        with CaptureQueriesContext(connection) as queries:
            [bash] = call_counts.tools(Filter(), LOCAL)
        return bash.tally.times, sum('"rows"' in each["sql"] for each in queries)

    put(at_work(random.Random(4), "shop"), at_work(random.Random(5), "blog"))
    calls_and_reads()
    assert calls_and_reads() == (28, 0)
    put(at_work(random.Random(4), "shop"))
    assert calls_and_reads() == (42, 1)


@pytest.mark.django_db
def test_damaged_rows_break_no_page(client):
    put(at_work(random.Random(6), "shop"))
    CallCounts.objects.update(rows=b"not compressed")
    assert client.get("/patterns/?period=all").context["tools"] == []
