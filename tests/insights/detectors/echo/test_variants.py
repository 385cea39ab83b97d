import pytest

from insights.detectors import echo
from tests.builder import RunBuilder, detect
from tests.insights.detectors.echo.test_restating import ENGLISH, FREELY, reworded

ASKING = [
    "Give me paraphrases of the diagnosis.",
    "Reword the diagnosis in a few different ways.",
    "I need ten short sentences that explain the failure.",
    "Write 10 alternatives for the incident note.",
]


def is_found(request, texts):
    return bool(detect(echo.DETECTOR, RunBuilder().prompt(request).reply("\n\n".join(texts))))


@pytest.mark.parametrize("request_", ASKING)
def test_variants_that_were_asked_for_are_silent_until_they_come_again_or_run_on(request_):
    assert not is_found(request_, FREELY)
    assert is_found(request_, FREELY[:3] * 4)
    assert is_found(request_, dict.fromkeys(reworded(ENGLISH, 90)))


@pytest.mark.parametrize(
    "request_", ["Why does it fail after 10 seconds?", "Add a variant to the date enum."]
)
def test_a_number_or_a_variant_of_something_else_excuses_nothing(request_):
    assert is_found(request_, FREELY)


def test_only_the_latest_request_counts():
    run = RunBuilder().prompt(ASKING[0]).reply("Of which?").prompt("Never mind. Mend it.")
    assert detect(echo.DETECTOR, run.reply("\n\n".join(FREELY)))
