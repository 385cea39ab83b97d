"""Files as users save them, and damaged ones, all the way through the store and the detectors."""

import gzip
import json
import logging
import os
import random

import pytest
import zstandard

from ingest import store
from ingest.imports import intake
from ingest.models import Run
from ingest.sources.walk import file_at, opened
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import Analysis
from insights.queries import report
from insights.queries.filters import Filter
from tests.ingest import samples
from tests.ingest.formats.benchmark_samples import swe_agent
from tests.ingest.formats.test_agent_logs import ODD_VALUES, SAVED_AS, places
from tests.ingest.sources.test_unpack import zipped
from tests.logs import json_lines
from tests.stored import emptied

pytestmark = pytest.mark.django_db
every_format = pytest.mark.parametrize("name", samples.NAMES)

PACKED = {
    "gz": lambda records: gzip.compress(json_lines(records).encode("utf-16")),
    "zst": lambda records: zstandard.compress(json_lines(records).encode()),
    "macOS zip": lambda records: zipped({"a/log": json_lines(records), "__MACOSX/a/._log": "\0\5"}),
    "Windows zip": lambda records: zipped({"a\\LOG.TXT": json_lines(records).encode("utf-8-sig")}),
}
# JSON that Python would not write by itself.
RAW = {
    "@digits@": "9" * 5000,
    "@overflow@": "1e999",
    "@nan@": "NaN",
    "@deep@": "[" * 400 + "]" * 400,
}
EXTREMES = [
    *RAW,
    *(2**31, 2**63, -(2**63) - 1, 2**40 - 1, 1e-320, 7e9, 1e17),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "1970-01-01T00:00:01Z", "2026-02-30T25:61:00Z"),
    *("cut \ud83d", "a\0b", "²", random.Random(0).randbytes(6000).hex()),
]
ROUNDS = int(os.environ.get("WHEELSPIN_TEST_FUZZ_ROUNDS", "1"))
CHANGES = 15  # files of each round, which are analysed together


@pytest.fixture
def take(tmp_path, caplog):
    """Imports files, and gives their accounts. Nothing may be logged as a fault, nor recorded as one."""
    caplog.set_level(logging.DEBUG, intake.log.name)

    def take(*contents):
        accounts, path = [], tmp_path / "trace.txt"
        for content in contents:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            for file in opened(file_at(path, "folder"), tmp_path):
                accounts.append(intake.read(file, None, False, pipeline.analyse))
        pipeline.settle()
        assert not any(record.exc_info for record in caplog.records), caplog.text
        assert not Analysis.objects.exclude(failures={}).values_list("failures")
        return accounts

    return take


def damaged(name, chance):
    records = samples.records(name)
    for container, key in chance.sample(list(places(records)), chance.randint(1, 4)):
        container[key] = chance.choice(chance.choice([ODD_VALUES, EXTREMES, EXTREMES]))
    text = "".join(json.dumps(record) + "\n" for record in records)
    for mark, raw in RAW.items():
        text = text.replace(f'"{mark}"', raw)
    return text


@every_format
def test_a_file_is_the_same_runs_however_it_was_saved(take, name):
    records = samples.records(name)
    take(json_lines(records))
    before = [store.load(row).run for row in Run.objects.order_by("id")]
    forms = SAVED_AS | PACKED
    if isinstance(records[0], list):
        del forms["as an array"]  # it is one already
    accounts = take(*(save(records) for save in forms.values()))
    assert {form: (a.result, a.reason) for form, a in zip(forms, accounts, strict=True)} == dict.fromkeys(
        forms, ("known", "")
    )
    assert [store.load(row).run for row in Run.objects.order_by("id")] == before


@every_format
def test_a_damaged_file_is_stored_or_refused_and_breaks_no_detector(take, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        with emptied():
            accounts = take(*(damaged(name, chance) for _ in range(CHANGES)))
            assert all(account.runs or account.reason for account in accounts)
            json.dumps(report.build(Filter(), LOCAL), allow_nan=False)


@pytest.mark.parametrize("raw", RAW.values(), ids=RAW)
def test_an_extreme_value_costs_no_line_and_is_known_the_next_time(take, raw):
    text = json_lines(samples.records("claude-code")).replace('"input": {', f'"input": {{"n": {raw}, ')
    first, second = take(text, text)
    assert (first.result, first.notes, second.result) == ("read", {}, "known")


def test_an_impossible_duration_is_unknown(take):
    take(json.dumps(swe_agent(seconds=1e308)))
    assert {step.seconds for step in store.load(Run.objects.get()).run.steps} == {None}
