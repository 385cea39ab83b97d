"""Runs that call for a fix, and the fixes that they get."""

from hypothesis import strategies as st

from insights.fixes import fix_for
from insights.models import Insight
from tests.builder import START, RunBuilder
from tests.stored import put

HOUR = 3600
HOSTILE = st.lists(
    st.sampled_from(
        ["`", "!", "\n", "---", "<!--", "-->", " ", "![a](http://b)", "<b>", "$1", "\x1b", '"', "\\", "x"]
    )
).map("".join)


def calling_rspec(number=0, fails=True, **fields):
    """A run that calls `rspec` through its runner, having first tried without if it `fails`."""
    run = RunBuilder(at=START + number * HOUR, **fields).prompt("go")
    if fails:
        run.bash("rspec spec/cart_spec.rb", "bash: rspec: command not found", 127)
    return run.bash("bundle exec rspec spec/cart_spec.rb", "3 examples, 0 failures").reply("Done.")


def performing(*commands, number=0, **fields):
    run = RunBuilder(at=START + number * HOUR, **fields).prompt("go")
    for index, command in enumerate(commands):
        run.bash(command, f"output {index}")
    return run


def releasing(version, **fields):
    commands = (f"make dist VERSION={version}", f"git tag v{version}", f"git push origin v{version}")
    return performing(*commands, **fields)


def insight_of(kind, *runs):
    put(*runs)
    return Insight.objects.get(kind=kind, listed=True)


def fix_of(kind, *runs):
    return fix_for(insight_of(kind, *runs))
