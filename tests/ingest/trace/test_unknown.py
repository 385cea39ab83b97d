import pytest

from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from ingest.trace.unknown import holds_unknown, with_images_as, with_redacted_as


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
        "batch = [image]",
        "![image](cat.png) and [image](dog.png)",
    ],
)
def test_other_text_is_known(text):
    assert not holds_unknown(text)


def test_a_mark_is_replaced_with_its_brackets():
    text = "<[REDACTED_EMAIL]> __REDACTED__ REDACTED_API_KEY <redacted> [redacted-0a1b2c3d]"
    assert with_redacted_as("?", text) == "<?> ? ? ? [redacted-0a1b2c3d]"


def test_every_image_s_mark_is_replaced():
    gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
    assert with_images_as("?", f"{image_mark(gif)} {image_mark('A' * 64)} {UNKNOWN_IMAGE}") == "? ? ?"
