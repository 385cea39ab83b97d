from tests.builder import RunBuilder

NOT_FOUND = "bash: line 1: python: command not found"


def stumbling(name, tries=1):
    builder = RunBuilder(name)
    return builder.repeat(tries, "python tools/seed.py", NOT_FOUND, exit_code=127).bash(
        "uv run python tools/seed.py", "Seeded."
    )
