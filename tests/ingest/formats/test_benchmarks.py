"""What holds for every benchmark and chat format."""

import contextlib
import json
import random

import msgspec
import pytest

from ingest.trace import Run
from ingest.trace.limits import Unreadable
from tests.ingest.formats import benchmark_samples as samples
from tests.ingest.formats.benchmark_samples import SECRET, TASK, runs_in
from tests.ingest.reading import read_runs

JUNK = (
    None,
    True,
    -1,
    0,
    1e308,
    10**30,
    "",
    "x",
    "\0",
    "{",
    "../..",
    [],
    {},
    [None],
    [[]],
    [{}],
    {"type": {}},
)
MUTATIONS = 120
each_sample = pytest.mark.parametrize("sample", samples.SAMPLES)


@each_sample
def test_settings_and_headers_are_never_kept(tmp_path, sample):
    (run,) = runs_in(tmp_path, sample())
    assert TASK in repr(run)
    assert SECRET not in repr(run)


@each_sample
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_under_another_name_is_the_same_run(tmp_path, sample, encoding):
    path = tmp_path / "Copy of trace.TXT"
    path.write_text(json.dumps(sample(), indent=2), encoding, newline="\r\n")
    assert read_runs([path]) == runs_in(tmp_path / "clean", sample())


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@pytest.mark.parametrize("sample", [*samples.SAMPLES, samples.sdk_state, samples.trial_result])
def test_a_damaged_file_gives_sound_runs_or_is_unreadable(tmp_path, sample):
    chance, runs = random.Random(7), []
    for _ in range(MUTATIONS):
        record = json.loads(json.dumps(sample()))
        for holder, key in chance.sample(places(record), chance.randint(1, 3)):
            holder[key] = chance.choice(JUNK)
            if isinstance(holder, dict) and chance.random() < 0.2:
                del holder[key]
        with contextlib.suppress(Unreadable):
            runs += runs_in(tmp_path, record, name="dates__Ab3dEf9/agent/trajectory.json")
    assert runs or sample not in samples.SAMPLES
    for run in runs:
        assert msgspec.json.decode(msgspec.json.encode(run), type=Run) == run
        calls = {call.key for call in run.calls}
        assert (len(calls), len({step.key for step in run.steps})) == (len(run.calls), len(run.steps))
        assert {step.call for step in run.steps} <= calls | {None}


@each_sample
def test_half_an_emoji_and_a_nul_lose_nothing_else(tmp_path, sample):
    marred = json.loads(json.dumps(sample()).replace("wrongly", "\\ud83d\\u0000"))
    (run,) = runs_in(tmp_path, marred)
    assert run.steps[0].text == TASK.replace("wrongly", "\ufffd\0")
    assert samples.outline(run) == samples.outline(runs_in(tmp_path, sample())[0])
