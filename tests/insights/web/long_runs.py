"""Runs with loops in them, for the pages that show transcripts."""

from tests.builder import RunBuilder


def looping(rounds=96, **fields):
    """A prompt, then one failing command again and again from step 1, then a reply."""
    builder = RunBuilder(**fields).prompt("Deploy the shop")
    return builder.repeat(rounds, "make deploy", "Error: port 80 is in use", 2).reply(
        "I could not deploy it."
    )


def reading(steps, loop=range(0), **fields):
    """Step N reads `fileN.py`, but those in `loop` all run one command."""
    builder = RunBuilder(**fields)
    for number in range(steps):
        if number in loop:
            builder.bash("git status", "clean")
        else:
            builder.read(f"file{number}.py", f"text of file {number}")
    return builder
