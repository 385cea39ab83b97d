import pytest

from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from ingest.trace.unknown import holds_unknown


@pytest.mark.parametrize(
    "text",
    [
        "REDACTED",
        "internal/REDACTED.go",
        "mail [REDACTED_EMAIL] today",
        "<REDACTED>",
        "__REDACTED__",
        "token: [redacted]",
        UNKNOWN_IMAGE,
        f"Took a screenshot\n{UNKNOWN_IMAGE}",
    ],
)
def test_a_mark_for_what_was_left_out_is_unknown(text):
    assert holds_unknown(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The log is redacted first.",
        "TOKEN=[redacted-0a1b2c3d]",
        image_mark("A" * 64),
        "sizes[image] = 3",
        "![image](cat.png) and [image](dog.png)",
    ],
)
def test_other_text_is_known(text):
    assert not holds_unknown(text)
