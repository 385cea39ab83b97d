from insights.timeline.timeline import remembered
from tests.builder import RunBuilder


def test_an_answer_is_remembered_for_its_own_timeline_and_question():
    asked = []

    @remembered
    def text_of(timeline, index):
        asked.append(index)
        return timeline.steps[index].text

    one, other = (RunBuilder().prompt(text).reply("Done.").timeline() for text in ("One", "Other"))
    answers = [text_of(one, 0), text_of(one, 1), text_of(other, 0), text_of(one, 0)]
    assert answers == ["One", "Done.", "Other", "One"]
    assert asked == [0, 1, 0]
