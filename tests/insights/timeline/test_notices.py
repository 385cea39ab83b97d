"""Which prompts start the detectors of calls afresh."""

import pytest

from ingest.trace import Author
from insights.detectors.call_loop import DETECTOR
from tests.builder import RunBuilder, detect

SENTENCE = "Look at the release page for me."


def looks(between, rounds):
    run = RunBuilder().prompt("Is it out?")
    for _ in range(rounds):
        between(run.bash("curl -s localhost/release", "pending"))
    return run


FORCED = {
    "a continuation": (lambda run: run.reply("No.").prompt("Go on.", Author.HARNESS), 3),
    "a stop hook in a person's name": (lambda run: run.reply("No.").prompt("Stop hook feedback:\nNo."), 3),
    "a nudge in a person's name": (lambda run: run.prompt(SENTENCE), 4),
    "a script": (lambda run: run.reply("No.").prompt(SENTENCE), 7),
}


@pytest.mark.parametrize("turn", FORCED)
def test_a_forced_turn_hides_no_loop(turn):
    between, rounds = FORCED[turn]
    assert detect(DETECTOR, looks(between, rounds))
    assert detect(DETECTOR, looks(between, rounds - 1)) == []


BY_HAND = {
    "a word": lambda run: run.reply("No.").prompt("continue"),
    "a sentence that took time": lambda run: run.reply("No.").wait(15).prompt(SENTENCE),
    "an interrupt": lambda run: run.prompt("[Interrupted by the user]", Author.HARNESS).prompt(SENTENCE),
    "a shell escape": lambda run: run.reply("No.").prompt("! make release and then tag", Author.HARNESS),
    "unknown words": lambda run: run.prompt("Now look at REDACTED for me."),
}


@pytest.mark.parametrize("turn", BY_HAND)
def test_a_person_starts_afresh_however_often(turn):
    assert detect(DETECTOR, looks(BY_HAND[turn], 12)) == []
