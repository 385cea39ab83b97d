import json
import os
import re
import subprocess
import sys

import pytest

from insights.detectors.repeated_ask import clusters, minhash, signatures
from tests.builder import START, RunBuilder
from tests.logs import claude_code_log

REQUESTS = ["Rotate the TLS certificate", "Translate the footer into Czech", "Profile the CSV export"]
NEAR_COPIES = [f"rotate the tls certificate on the edge proxy in rack {number}" for number in range(600)]


def imported(stderr):
    return set(re.findall(r"(?m)^import time:.*\| +(\w+)", stderr))


@pytest.mark.parametrize(
    ("requests", "is_needed"),
    [(REQUESTS[:2], False), ([*REQUESTS[:2], "yes"], False), ([REQUESTS[0]] * 3, False), (REQUESTS, True)],
    ids=["two runs", "two requests and an assent", "one wording", "three requests"],
)
def test_an_import_loads_datasketch_only_with_requests_to_compare(wheelspin, tmp_path, requests, is_needed):
    logs = tmp_path / "logs"
    logs.mkdir()
    for number, text in enumerate(requests):
        run = RunBuilder(at=START + number).prompt(text).read("a.md").reply("Handled.").run
        (logs / f"{number}.jsonl").write_text(claude_code_log(run))
    wheelspin.env["PYTHONPROFILEIMPORTTIME"] = "1"
    modules = imported(wheelspin("import", logs).stderr)
    assert ("datasketch" in modules) == is_needed
    assert "scipy" not in modules


@pytest.mark.parametrize("words", [["--help"], ["guard", "hook", "--agent", "codex"]], ids=["help", "hook"])
def test_help_and_the_hook_do_not_load_datasketch(new_wheelspin, words):
    new_wheelspin.env["PYTHONPROFILEIMPORTTIME"] = "1"
    modules = imported(new_wheelspin(*words, input="{}").stderr)
    assert "insights" in modules
    assert "datasketch" not in modules


def test_the_pipeline_does_not_load_numpy_nor_the_pages_datasketch():
    script = (
        "import django, sys; django.setup(); import insights.pipeline; assert 'numpy' not in sys.modules; "
        "import insights.site.urls; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "insights.detectors.repeated_ask" in modules
    assert "datasketch" not in modules


def test_buckets_are_the_same_in_every_process():
    script = f"from {minhash.__name__} import fingerprint; print(fingerprint({NEAR_COPIES[:40]})[1].tolist())"
    other = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert json.loads(other) == minhash.fingerprint(NEAR_COPIES[:40])[1].tolist()


def test_buckets_are_those_of_the_index_of_datasketch_which_can_still_be_imported():
    texts = [*NEAR_COPIES[:40], *map(str.lower, REQUESTS)]
    buckets = minhash.fingerprint(texts)[1] >> 32
    from datasketch import MinHash, MinHashLSH

    length = minhash.BANDS * minhash.ROWS
    index = MinHashLSH(num_perm=length, params=(minhash.BANDS, minhash.ROWS))
    sketches = MinHash.bulk(
        minhash._gram_sets(texts), num_perm=length, hashfunc=int, scheme=signatures.SCHEME
    )
    for number, sketch in enumerate(sketches):
        index.insert(number, sketch)
    for number, sketch in enumerate(sketches):
        assert {*(buckets == buckets[:, [number]]).nonzero()[1]} == {*index.query(sketch)}


def test_near_copies_beyond_one_batch_are_one_group():
    texts = [*NEAR_COPIES, "profile the csv export"]
    assert len(texts) > minhash.TEXTS_AT_ONCE
    assert clusters.cluster(*minhash.fingerprint(texts), 0.61) == [0] * len(NEAR_COPIES) + [len(NEAR_COPIES)]
