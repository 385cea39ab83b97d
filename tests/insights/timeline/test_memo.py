from insights.timeline.memo import Memo


def test_a_short_text_is_worked_on_once_and_a_long_one_each_time():
    asked = []
    memo = Memo(lambda text: asked.append(text) or text.upper(), longest=3, most=10)
    assert [memo[text] for text in ("ab", "long", "ab", "long")] == ["AB", "LONG", "AB", "LONG"]
    assert asked == ["ab", "long", "long"]


def test_it_never_holds_more_than_it_may():
    memo = Memo(int, longest=5, most=10)
    for number in range(100):
        assert memo[str(number)] == number
        assert len(memo) <= 10
