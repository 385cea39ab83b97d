import re
import time

import pytest

from tests.insights.web.long_runs import looping, reading
from tests.stored import put

pytestmark = pytest.mark.django_db


def steps_in(response):
    return list(map(int, re.findall(r'id="step-(\d+)"', response.text)))


def test_an_unchanged_run_is_answered_without_reading_its_steps(client, django_assert_max_num_queries):
    builder = reading(3)
    [run] = put(builder)
    address = f"/runs/{run.id}/?seen={client.get(f'/runs/{run.id}/').context['following'].state}"
    with django_assert_max_num_queries(5) as asked:
        assert client.get(address).status_code == 204
    assert not any("ingest_step" in each["sql"] for each in asked)
    put(builder.reply("Done"))
    assert steps_in(client.get(address)) == [0, 1, 2, 3]


def test_only_a_run_with_a_late_step_is_still_going(client):
    runs = put(reading(1), reading(1, at=time.time() - 20), reading(1, at=time.time(), exit_status="done"))
    assert ["still going" in client.get(f"/runs/{run.id}/").text for run in runs] == [False, True, False]


def test_a_page_is_given_the_steps_after_its_own_only_if_they_are_few(client):
    long, loop = put(reading(120), looping(120))

    def again(run, query):
        return steps_in(client.get(f"/runs/{run.id}/?seen=old&{query}"))

    assert again(long, "start=0&stop=5") == [*range(5)]
    assert again(long, "start=110&stop=115") == [*range(110, 120)]
    assert again(long, "start=900&stop=999&kept=x,,-1&opened=99999999999999999999") == []
    assert again(loop, "start=0&stop=99") == [0, 121]
    assert again(loop, "start=0&stop=99&kept=1,4") == [0, 1, 2, 3, 4, 121]
    assert again(loop, "start=0&stop=99&opened=115") == [0, *range(115, 122)]
