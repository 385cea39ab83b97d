"""What a batch of spans costs a running server, and how soon it is on the page, as its trace grows."""

import json
import statistics
import time
from pathlib import Path

import httpx
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import set_span_in_context

from benchmarks.speed.measure import fresh, group_seconds, show, wait_until_idle
from tests import spans, telemetry
from tests.command import Command, wait_for

SIZES = (500, 5_000, 20_000)
TURNS_A_BATCH = 5  # each a model call and a tool run
BATCHES = 30  # one a second
WATCHED_BATCHES = 8
_HISTORY_TURNS = 10  # that each model span repeats, as an agent that trims its context does
_LONGEST_SECONDS = 900  # it only ends a hang


def _result(turn):
    return f"Order {turn} is in store {turn * 7919 % 1000}, on shelf {turn % 97}.\n" * 12


class _Agent:
    """An agent with OpenTelemetry's own exporter. Its root span stays open, and so is never sent."""

    name = "spans"

    def __init__(self, url):
        self._provider = TracerProvider(resource=Resource({"service.name": "shop"}), shutdown_on_exit=False)
        exporter = OTLPSpanExporter(f"{url}/v1/traces", timeout=60)
        self._provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=3_600_000))
        self._tracer, self._history = self._provider.get_tracer("shop"), []
        self._root = set_span_in_context(self._tracer.start_span("agent", attributes=spans.AGENT))

    def send(self, turns):
        for turn in turns:
            asks = spans.asks(f"c{turn}", turn)
            sent = [spans.QUESTION, *self._history[-2 * _HISTORY_TURNS :]]
            self._tracer.start_span("chat", self._root, attributes=spans.chat(sent, [asks], (3000, 20))).end()
            ran = spans.tool(f"c{turn}", turn, _result(turn))
            self._tracer.start_span("tool", self._root, attributes=ran).end()
            answer = {"type": "tool_call_response", "id": f"c{turn}", "response": _result(turn)}
            self._history += [{"role": "assistant", "parts": [asks]}, {"role": "tool", "parts": [answer]}]
        self._provider.force_flush()

    def mark(self, turn):
        return f"Order {turn} is"


class _ClaudeCode:
    name = "Claude Code events"

    def __init__(self, url):
        self._url = f"{url}/v1/logs"

    def send(self, turns):
        events = []
        for turn in turns:
            ran = {"tool_name": "Bash", "tool_input": json.dumps({"command": f"ls {self.mark(turn)}"})}
            events.append(telemetry.event("api_request", 10 * turn, **telemetry.usage(turn)))
            events.append(telemetry.event("tool_result", 10 * turn + 2, tool_use_id=f"t{turn}", **ran))
        httpx.post(self._url, json=telemetry.logs(*events), timeout=60).raise_for_status()

    def mark(self, turn):
        return f"folder-{turn}-of-orders"


def batches(scratch):
    for sender in (_Agent, _ClaudeCode):
        for size in SIZES:
            wheelspin = Command(Path(fresh(scratch)["HOME"]))
            wheelspin.env = fresh(scratch, WHEELSPIN_HOME=str(wheelspin.data))
            with (
                wheelspin.serving("--no-watch") as server,
                httpx.Client(base_url=server.url, timeout=60) as client,
            ):
                _measure(server, client, sender(server.url), size)


def _measure(server, client, sender, size):
    turns = range(1, size // 2 + 1)
    for start in range(0, len(turns), 250):
        sender.send(turns[start : start + 250])
    runs = wait_for(lambda: client.get("/api/v1/runs/").json()["results"], _LONGEST_SECONDS)
    page = f"/runs/{runs[0]['id']}/?step=last"
    wait_for(lambda: sender.mark(turns[-1]) in client.get(page).text, _LONGEST_SECONDS)
    wait_until_idle(server, _LONGEST_SECONDS)

    spent, waits = group_seconds(server), []
    for number in range(BATCHES + WATCHED_BATCHES):
        if number == BATCHES:  # from here on, the page is asked for, which costs too
            spent = group_seconds(server) - spent
        started, turns = time.perf_counter(), range(turns.stop, turns.stop + TURNS_A_BATCH)
        sender.send(turns)
        if number >= BATCHES:
            wait_for(lambda turns=turns: sender.mark(turns[-1]) in client.get(page).text, _LONGEST_SECONDS)
            waits.append(time.perf_counter() - started)
        time.sleep(max(0, started + 1 - time.perf_counter()))
    show(
        f"a batch of {2 * TURNS_A_BATCH} {sender.name} a second, after {size:,}",
        f"{1000 * spent / BATCHES:.0f} ms of processor time each; "
        f"on the page in {statistics.median(waits):.2f} s, worst {max(waits):.2f} s",
    )
