"""A cue may let too much through, but never keep a text from a pattern that it would match."""

import re

import pytest

from insights.detectors.heavy_output import saved
from insights.detectors.repeated_ask import turns
from insights.detectors.shared import passages
from insights.timeline import own_numbers, polls, process_numbers, under_way
from insights.timeline.cues import mentions

# The cues, their pattern, and a text for each of its alternatives.
CUED = {
    "a process": (
        process_numbers._PROCESS_CUES,
        process_numbers._ABOUT_A_PROCESS,
        "pkill|ps -p|wait 4|pid|/proc|session|shellid|bash_id",
    ),
    "a numbered try": (
        own_numbers._CUES,
        own_numbers._NUMBERED,
        "attempt 2|retry=2|try 2|nonce=2|nocache=2|cachebust=2|idempotency-key: 2|requestid=2"
        "|correlation_id=2|traceid=2|client_msg_id=2",
    ),
    "a status": (
        polls._STATUS_CUES,
        polls._ASKS_STATUS,
        "poll|progress|job|task|run view|runs list|checks|build x|pipeline|workflow|deploy|rollout|pod"
        "|operation|stack|squeue|qstat",
    ),
    "work under way": (
        under_way._CUES,
        under_way._UNDER_WAY,
        "running|pending|queued|inprogress|waiting|processing|building|deploying|provisioning|starting"
        "|initialising|creating|not ready|done: false|executing|rendering|uploading|ausstehend"
        "|in bearbeitung|en cours|en attente|en curso|en proceso|pendiente|em andamento",
    ),
    "a saved result": (saved._SAVED_CUES, saved._SAVED, "output saved to a.txt|result written to a.txt"),
    "a request": (turns._ASKING_CUES, turns._SOLICITING, "please confirm|kindly share|need your|need you to"),
    "a count of tries": (passages._COUNTED, passages._COUNTER, "attempt 2: |retry 2: |iteration #2: "),
}


@pytest.mark.parametrize("name", CUED)
def test_what_a_pattern_matches_has_a_cue(name):
    cues, pattern, texts = CUED[name]
    for text in texts.split("|"):
        assert pattern.search(text), text
        assert mentions(text, cues), text
        assert mentions(text.upper(), cues), text


def test_a_cue_is_found_in_every_letter_that_a_pattern_takes_for_its_own():
    odd = re.findall("(?i)[a-z]", "".join(map(chr, range(0x80, 0x10000))))
    assert odd
    for letter in odd:
        plain = next(each for each in "abcdefghijklmnopqrstuvwxyz" if re.match(each, letter, re.I))
        assert mentions(f"<{letter}>", [f"<{plain}>"])


def test_a_text_with_no_cue_is_cleared():
    assert not mentions("All is well", ["kill", "pid"])
