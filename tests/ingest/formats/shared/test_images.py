import pytest

from ingest.formats.shared.images import image_in, marked, with_marks
from ingest.trace.images import UNKNOWN_IMAGE, image_mark
from tests.ingest.formats.benchmark_samples import picture


@pytest.mark.parametrize(
    "address",
    [
        "images/a_long_name_for_the_screenshot_of_step_12.png",
        "gs://bucket/a_long_name_for_the_screenshot_of_step_12",
        "<the exporter left the bytes of this image out>",
        None,
    ],
)
def test_an_image_that_lies_elsewhere_is_unknown(address):
    assert image_in({"type": "image", "source": {"path": address}}) == UNKNOWN_IMAGE


def test_an_image_that_langfuse_uploaded_is_known_by_its_id():
    address = "@@@langfuseMedia:type=image/png|id=Qx7|source=bytes@@@"
    assert image_in({"type": "image_url", "image_url": {"url": address}}) == "[image Qx7]"


@pytest.mark.parametrize(
    "block", [{"type": "file", "mediaType": "application/pdf"}, {"type": []}, {"image": "debian"}]
)
def test_other_blocks_are_no_images(block):
    assert image_in(block) is None


@pytest.mark.parametrize("text", ["/9j/short", f"/srv/9j/{'a' * 80}", "A" * 200])
def test_text_that_only_resembles_an_image_stays(text):
    assert with_marks(text) == text


def test_images_are_marked_at_any_depth():
    assert marked({"pages": [{"n": 1, "scan": picture(1)}]}) == {
        "pages": [{"n": 1, "scan": image_mark(picture(1))}]
    }
