import base64
import re

import pytest

from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from tests.ingest.formats.benchmark_samples import picture


def test_a_mark_has_a_hash_of_letters_the_pixels_and_the_size():
    assert re.fullmatch(r"\[image [a-p]{12}, 64x48, 114 bytes\]", image_mark(picture(1)))


def test_an_image_has_one_mark_however_it_is_wrapped_and_another_image_has_another():
    assert (
        image_mark(f"data:image/png;base64,{picture(1)}") == image_mark(picture(1)) != image_mark(picture(2))
    )


@pytest.mark.parametrize("content", [b"\xff\xd8" + b"\xff" * 62, b"RIFF\0\0\0\0WEBP" + b"?" * 52, b"<" * 64])
def test_an_image_whose_header_cannot_be_read_still_has_a_hash_and_a_size(content):
    assert re.fullmatch(r"\[image [a-p]{12}, 64 bytes\]", image_mark(base64.b64encode(content).decode()))


@pytest.mark.parametrize("data", [None, "", "REDACTED", "é" * 40, f"https://example.com/{'a' * 40}.png"])
def test_an_image_that_was_not_recorded_is_unknown(data):
    assert image_mark(data) == UNKNOWN_IMAGE
