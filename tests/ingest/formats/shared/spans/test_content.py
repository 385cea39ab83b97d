import json

import pytest

from ingest.formats import assemble
from ingest.formats.shared.spans.attributes import read_attributes
from ingest.formats.shared.spans.content import parts, result_of
from ingest.formats.shared.spans.span import Span, piece_of
from ingest.trace.images import image_mark
from tests.ingest.formats.benchmark_samples import authors, outline, picture, user

DATA = picture(1)
ADDRESS, MARK = f"data:image/png;base64,{DATA}", image_mark(DATA)
IMAGES = [
    {"type": "blob", "modality": "image", "content": DATA},
    {"type": "image_url", "image_url": {"url": ADDRESS}},
    {"type": "image", "image": {"image": {"url": ADDRESS}}},
    {"type": "file", "mediaType": "image/png", "data": DATA},
    {"inline_data": {"mime_type": "image/png", "data": DATA}},
    {"image": {"format": "png", "source": {"bytes": DATA}}},
]


@pytest.mark.parametrize("image", IMAGES)
def test_an_image_leaves_its_mark_in_a_prompt_and_in_a_result(image):
    content = [{"type": "text", "text": "Look."}, image]
    assert [part.text for part in parts([user(content)], "user")] == [f"Look.\n{MARK}"]
    assert result_of(json.dumps(content)) == (f"Look.\n{MARK}", False)
    assert [part.result for part in parts({"role": "tool", "content": content}, "user")] == [f"Look.\n{MARK}"]


@pytest.mark.parametrize("written", ["{}", '{{"shot": "{}"}}', "Image(data='{}')", '[{{"cut short": "{}'])
@pytest.mark.parametrize("image", [DATA, ADDRESS])
def test_an_image_inside_a_result_s_text_leaves_its_mark(written, image):
    assert result_of(written.format(image))[0] == written.format(MARK)


def run_of(*turns):
    pieces = []
    for at, (history, output) in enumerate(turns, 1):
        attributes = {"llm.model_name": "m", "input.value": history, "output.value": output}
        span = read_attributes(Span(id=str(at), start=at, end=at + 0.9), "chat", attributes)
        pieces.append(piece_of("otlp", "t", span))
    return assemble(pieces)


@pytest.mark.parametrize("reply", ["", "Done."])
def test_each_nudge_is_kept_though_its_words_are_the_same(reply):
    turn = [{"role": "assistant", "content": reply}, user("Keep going.")]
    run = run_of(*(([user("Mend the gate."), *turn * n], reply) for n in (0, 1, 2, 2)))
    assert authors(run) == ["person", "harness", "harness"]


def test_a_compaction_in_a_response_is_a_step():
    output = [{"role": "assistant", "parts": [{"type": "compaction", "content": "So far."}]}]
    assert outline(run_of(([user("Mend the gate.")], output))) == ["prompt", "compaction"]
