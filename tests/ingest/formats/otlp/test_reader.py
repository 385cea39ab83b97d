import base64
import copy
import gzip
import json
import random
import subprocess
import sys

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from ingest.trace.limits import Unreadable
from tests.ingest.reading import read_runs
from tests.logs import json_lines
from tests.spans import (
    ORDER_STORY,
    ORDER_TRACE,
    QUESTION,
    TRACE,
    chat,
    order_observations,
    request,
    span,
    story,
)

WHOLE = request(*ORDER_TRACE)
BASE64 = request(
    *(
        one
        | {name: base64.b64encode(bytes.fromhex(one[name])).decode() for name in one if name.endswith("Id")}
        for one in ORDER_TRACE
    )
)
PROTOBUF = ParseDict(BASE64, TracesData()).SerializeToString()
ENCODINGS = {
    "base64 ids": json.dumps(BASE64),
    "upper-case ids": json.dumps(WHOLE).replace(TRACE, TRACE.upper()),
    "a blank line first": "\n" + json.dumps(WHOLE, indent=2),
    "an array": json.dumps([request(one) for one in ORDER_TRACE]),
    "lines": json_lines(request(one) for one in ORDER_TRACE[::-1] * 2),
    "Tempo": json.dumps(WHOLE)
    .replace("resourceSpans", "batches")
    .replace("scopeS", "instrumentationLibraryS"),
    "UTF-16": json.dumps(WHOLE, indent=2).encode("utf-16"),
    "protobuf": PROTOBUF,
    "the Collector's protobuf": (len(PROTOBUF).to_bytes(4) + PROTOBUF) * 2,
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "trace").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_runs([tmp_path / "trace"])

    return read


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_run(read, encoding):
    (run,) = read(ENCODINGS[encoding])
    assert (run.source_id, run.service, story(run)) == (TRACE, "shop", ORDER_STORY)
    assert [run] == read(json.dumps(WHOLE))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(request(span(1, None, 0, 1, {"http.method": "GET"}))), "none of a model or a tool"),
        (json.dumps(request({"traceId": "0" * 32, "spanId": "1" * 16})), "valid ids"),
        (PROTOBUF[:-9], "cut short"),
    ],
    ids=["plain", "no ids", "cut"],
)
def test_a_file_that_gives_no_run_says_why(read, content, message):
    with pytest.raises(Unreadable, match=message):
        read(content)


ODD = [None, True, -1, 1e300, 10**30, "", "x", "{'a': {1}}", '{"role": 3}', "[" * 3000, [], [[]], {}, [None]]


def mutated(value, chance):
    """With one value replaced, at any depth, also inside JSON held in a string."""
    if isinstance(value, str) and value.startswith(('{"', "[{")) and chance.random() < 0.9:
        return json.dumps(mutated(json.loads(value), chance))
    if not value or not isinstance(value, dict | list) or chance.random() < 0.04:
        return chance.choice(ODD)
    value = copy.copy(value)
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and "attributes" in value and chance.random() < 0.6:
        place = "attributes"
    value[place] = mutated(value[place], chance)
    return value


def damaged(content, chance):
    place = chance.randrange(len(content))
    return content[:place] + chance.randbytes(1) + content[place + chance.choice([1, 1, 1, 9]) :]


@pytest.mark.parametrize(
    "make",
    [
        lambda chance: json.dumps(mutated(WHOLE, chance)),
        lambda chance: json.dumps(mutated({"observations": order_observations()}, chance)),
        lambda chance: damaged(PROTOBUF, chance),
    ],
    ids=["OTLP JSON", "Langfuse", "OTLP protobuf"],
)
def test_a_damaged_file_is_read_or_refused(read, make):
    chance, outcomes = random.Random(3), set()
    for _ in range(300):
        try:
            outcomes.add("read" if read(make(chance)) else "empty")
        except Unreadable:
            outcomes.add("refused")
    assert {"read", "refused"} <= outcomes


@pytest.mark.parametrize("name", ["rag_earnings_agent", "smol_deep_research_agent"])
def test_real_traces_give_identical_runs_however_they_are_encoded(traces, read, name):
    original = read_runs(traces("otlp").rglob(f"{name}.json"))
    copies = sorted(traces("otlp").glob(f"derived*/{name}.*"))
    assert (len(original), len(copies)) == (1, 3)
    for path in copies:
        assert (
            read(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
            == original
        )


def test_importing_the_readers_loads_neither_protobuf_nor_httpx():
    code = "import sys, ingest.sources.otlp, ingest.sources.langfuse; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"google.protobuf", "httpx", "django"} & set(loaded.split())


def test_a_providers_own_tool_is_a_step_and_a_cost_in_halves_is_summed(tmp_path):
    search = {"type": "server_tool_call", "id": "s", "name": "web_search", "server_tool_call": {"query": "x"}}
    costs = {"llm.cost.prompt": "0.25", "llm.cost.completion": "0.5"}
    attributes = chat([QUESTION], [search], (10, 1)) | costs
    (tmp_path / "a.jsonl").write_text(json_lines([request(span(1, 0, 0, 1, attributes))]))
    [run] = read_runs([tmp_path / "a.jsonl"])
    assert [(s.tool, s.arguments) for s in run.steps if s.tool] == [("web_search", {"query": "x"})]
    assert run.calls[0].recorded_cost == 0.75
