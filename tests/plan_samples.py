"""Runs that a setting or a rule would have made cheaper."""

from msgspec.structs import replace

from ingest.trace import Tokens
from tests.builder import START, RunBuilder

DAY = 86_400


def _begun(day, **fields):
    return RunBuilder(**{"agent": "claude-code", "at": START + day * DAY} | fields).prompt("go")


def _work(run, calls, growth=0):
    for _ in range(calls):
        run.edit(f"src/part{len(run.run.steps)}.py")
        run.fresh += growth
    return run


def short(day=0, **fields):
    return _work(_begun(day, **fields), 6)


def long(day=0, calls=120, **fields):
    """It grows to 190,000 tokens in 12 calls, and goes on for `calls` more."""
    return _work(_work(_begun(day, **fields), 12, growth=15_000), calls)


def pausing(day=0, seconds=900, pauses=3, **fields):
    """Its 90,000 tokens are written to the cache again after each pause."""
    run = _work(_begun(day, **fields), 4, growth=20_000)
    for _ in range(pauses):
        tokens = Tokens(cache_write_5m=run.cached + run.fresh, output=5)
        run.wait(seconds).prompt("and then").reply("Done.", tokens=tokens)
    return run


def on_the_hour_cache(run):
    for call in run.run.calls:
        call.tokens = replace(call.tokens, cache_write_5m=0, cache_write_1h=call.tokens.cache_write_5m)
    return run


def unpaused(day=0, pause=0, **fields):
    """It writes 90,000 tokens to the one-hour cache, and pauses once for so many seconds."""
    run = _work(_begun(day, **fields), 5, growth=20_000)
    return on_the_hour_cache(run.wait(pause).prompt("and then").reply("Done."))


def looping(run, command="make deploy", tries=40):
    for _ in range(tries):
        run.bash(command, "fatal: no route to the vault", exit_code=1)
    return run


def costly_loop(day=0, command="make deploy", tries=60, **fields):
    """It wastes about 3 cents a try."""
    return looping(_work(_begun(day, **fields), 4, growth=20_000), command, tries)
