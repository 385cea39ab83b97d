from insights.accounts.access import LOCAL
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.builder import START, RunBuilder

DAY = 86_400
NOT_FOUND = "bash: line 1: python: command not found"


def stumbling(name, tries=1):
    builder = RunBuilder(name)
    return builder.repeat(tries, "python tools/seed.py", NOT_FOUND, exit_code=127).bash(
        "uv run python tools/seed.py", "Seeded."
    )


def looping(name, day=0, **fields):
    builder = RunBuilder(name, at=START + day * DAY, **fields)
    for _ in range(5):
        builder.bash("make deploy", "make: *** No rule to make target 'deploy'.  Stop.", exit_code=2)
    return builder


def report():
    return build(Filter(), LOCAL)
