"""Build a run in a few lines, and see what a detector makes of it."""

import itertools
from collections import defaultdict

from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens
from ingest.trace.rates import Rates
from insights.timeline.timeline import Timeline

START = 1_772_442_000.0  # 2026-03-02 09:00 UTC
MODEL = "claude-sonnet-4-5"
RATES = Rates(3e-6, 0.3e-6, 3.75e-6, 6e-6, 15e-6)
_ids = itertools.count()


class RunBuilder:
    """Each reply or tool call is one model call, on a cached context that grows with the results."""

    def __init__(self, source_id=None, *, agent="test-agent", cwd="/home/dev/shop", at=START, **fields):
        self.run = Run(agent, source_id or f"run-{next(_ids)}", cwd=cwd, **fields)
        self.now = at
        self.cached = 0
        self.fresh = 10_000

    def _step(self, kind, **fields):
        self.now += 2
        key = f"{self.run.source_id}-{len(self.run.steps)}"
        self.run.steps.append(Step(key, kind, at=self.now, **fields))
        return self

    def _call(self, output, tokens=None):
        tokens = tokens or Tokens(cache_read=self.cached, cache_write_5m=self.fresh, output=output)
        key = f"{self.run.source_id}-call-{len(self.run.calls)}"
        self.run.calls.append(ModelCall(key, MODEL, self.now + 2, tokens))
        self.cached, self.fresh = tokens.context, output
        return key

    def prompt(self, text, author=Author.PERSON):
        return self._step(Kind.PROMPT, text=text, author=author)

    def reply(self, text, kind=Kind.REPLY, tokens=None):
        return self._step(kind, text=text, call=self._call(len(text) // 4 + 1, tokens))

    def tool(self, tool, arguments, result="", outcome=Outcome.OK, seconds=1.0, tokens=None, **fields):
        call = self._call(40, tokens)
        self.fresh += len(result or "") // 4
        fields |= {"tool": tool, "arguments": arguments, "result": result, "outcome": outcome}
        return self._step(Kind.TOOL, call=call, seconds=seconds, **fields).wait(seconds or 0)

    def bash(self, command, result="", exit_code=0, **fields):
        outcome = Outcome.ERROR if exit_code else Outcome.OK
        return self.tool("Bash", {"command": command}, result, outcome, exit_code=exit_code, **fields)

    def repeat(self, times, command, result="", exit_code=0):
        for _ in range(times):
            self.bash(command, result, exit_code)
        return self

    def read(self, path, result="text", **arguments):
        return self.tool("Read", {"file_path": path, **arguments}, result)

    def edit(self, path, old="a", new="b"):
        return self.tool("Edit", {"file_path": path, "old_string": old, "new_string": new}, "Updated.")

    def compact(self):
        self.cached, self.fresh = 0, 10_000
        return self._step(Kind.COMPACTION, text="Summary.")

    def wait(self, seconds):
        self.now += seconds
        return self

    def timeline(self):
        return Timeline(self.run, [RATES] * len(self.run.calls))


def detect(detector, *builders, **thresholds):
    """The detector's insights for these runs, each as (wording, findings)."""
    settings = detector.thresholds(**thresholds)
    timelines = dict(enumerate(builder.timeline() for builder in builders))
    if detector.across:
        signals = {i: detector.across.extract(timeline, settings) for i, timeline in timelines.items()}
        found = detector.across.compare({i: s for i, s in signals.items() if s is not None}, settings)
    else:
        found = [(i, f) for i, timeline in timelines.items() for f in detector.find(timeline, settings)]
    subjects = defaultdict(lambda: defaultdict(list))
    for run, finding in sorted(found, key=lambda pair: pair[0]):
        subjects[finding.subject][run].append(finding)
    return [
        (detector.word(list(runs.values())), [finding for each in runs.values() for finding in each])
        for runs in subjects.values()
    ]
