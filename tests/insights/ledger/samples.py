"""Runs whose every call states its own usage, and their profiles."""

from collections import Counter

from hypothesis import strategies as st

from ingest.trace import Addition, Author, Kind, ModelCall, Run, Sort, Step, Tokens
from ingest.trace.pricing import LIST_PRICES
from insights.ledger.profile import Profile
from insights.ledger.sizing import layout_of
from insights.timeline.timeline import Timeline
from tests.builder import MODEL, START, RunBuilder


def text(tokens):
    return "abc " * tokens


def usage(read, written, output=0):
    return Tokens(cache_read=read, cache_write_5m=written, output=output)


class Talk(RunBuilder):
    def added(self, sort, name, tokens=0):
        """Note what the latest call was the first to send."""
        self.run.calls[-1].added += (Addition(sort, name, tokens),)
        return self

    def also(self, command, result):
        """Have the latest model call issue one more command."""
        arguments = {"command": command}
        return self._step(
            Kind.TOOL, call=self.run.calls[-1].key, tool="Bash", arguments=arguments, result=result
        )

    def summary(self, words, **fields):
        return self._step(Kind.COMPACTION, text=words, **fields)


def hand_worked():
    """A command, an image, a rebuild of all but the prefix, and a compaction."""
    run = Talk().prompt(text(100))
    run.bash("npm test", text(3000), tokens=usage(0, 10_100, 100))  # its result is billed as 4,000
    run.tool("Read", {"file_path": "a.png"}, "[image]", tokens=usage(10_100, 4100, 50))  # and this as 1,500
    run.reply(text(150), tokens=usage(14_200, 1550, 200))
    run.wait(900).prompt(text(50)).reply(text(80), tokens=usage(10_000, 6000, 100))
    return run.summary(text(800)).reply(text(40), tokens=usage(10_000, 1000, 60))


def profile_of(run, inherited=frozenset()):
    run = getattr(run, "run", run)
    return Profile(layout_of(Timeline(run)), run.agent, run.calls, LIST_PRICES, inherited)


def context_at(run, call, name=lambda segment: segment.origin.source.value):
    """Give the tokens that a call sent, by source."""
    sent = Counter()
    for segment in profile_of(run).layout.context:
        if segment.first <= call <= segment.last:
            sent[name(segment)] += segment.tokens
    return dict(sent)


def dollars(profile, name=lambda segment: segment.origin.source.value):
    spent = Counter()
    for _, segment, _, usd in profile.places(lambda _: None):
        spent[name(segment)] += usd
    return dict(spent)


_SIZES = st.sampled_from([0, 0, 1, 900, 12_000, 50_000])
_TEXTS = st.sampled_from(["", "ok", text(700), text(9000), "[image]"])
_CALLS = st.builds(
    ModelCall,
    key=st.just(""),
    model=st.sampled_from([MODEL, MODEL, MODEL, "gpt-5", "no-such-model"]),
    at=st.none() | st.sampled_from([START, START + 5, START + 90_000, START + 40 * 86_400]),
    tokens=st.none() | st.builds(Tokens, *[_SIZES] * 5) | st.builds(usage, _SIZES, _SIZES, _SIZES),
    recorded_cost=st.sampled_from([None, None, None, 0.25]),
    estimated=st.sampled_from([False, False, False, True]),
    searches=st.sampled_from([0, 0, 2]),
    aside=st.sampled_from([False, False, False, True]),
    added=st.lists(st.builds(Addition, st.sampled_from(Sort), st.just("x"), _SIZES), max_size=2).map(tuple),
    branch=st.sampled_from([None, "main", "topic"]),
)
_COMMANDS = ["cat a.py b.py c.py", "npm test", "rg cart /home/ada/notes"]


@st.composite
def any_run(draw, name="run"):
    """Draw a run with no regard for what a real agent would log."""
    calls, steps = draw(st.lists(_CALLS, max_size=7)), []
    for number, call in enumerate(calls):
        call.key = f"{name}-{number}"
    issuers = draw(st.lists(st.sampled_from([None, *(call.key for call in calls)]), max_size=12))
    if draw(st.booleans()):
        issuers.sort(key=lambda key: key or "")
    for number, issuer in enumerate(issuers):
        step = Step(
            f"{name}-step-{number}", draw(st.sampled_from([*Kind, *[Kind.TOOL] * 4])), START + number, issuer
        )
        if step.kind is Kind.TOOL:
            step.tool, step.arguments = "Bash", {"command": draw(st.sampled_from(_COMMANDS))}
            step.result = draw(st.none() | _TEXTS)
        else:
            step.text = draw(_TEXTS)
            step.author = draw(st.sampled_from(Author)) if step.kind is Kind.PROMPT else None
            if step.kind is Kind.COMPACTION:
                step.cleared = draw(st.sampled_from([None, None, [], [f"{name}-step-0"]]))
        steps.append(step)
    agent, project = draw(st.sampled_from(["claude-code", "codex"])), draw(st.sampled_from(["shop", "blog"]))
    return Run(agent, name, steps, calls, cwd=f"/home/dev/{project}")
