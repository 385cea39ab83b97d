from insights.detectors.folding import fold
from insights.detectors.registry import DETECTORS


def folded(*findings):
    return fold([(DETECTORS[kind], steps) for kind, steps in findings])


def test_a_loop_folds_under_an_earlier_kind_that_cites_half_its_steps():
    assert folded(("error-loop", range(10)), ("call-loop", range(8, 12)), ("stall", range(9, 14))) == {1: 0}


def test_a_recurring_error_covers_a_loop_around_it_unless_it_is_a_small_part():
    assert folded(("recurring-error", [1, 2]), ("error-loop", range(12))) == {1: 0}
    assert folded(("recurring-error", [1, 2]), ("error-loop", range(13))) == {}


def test_a_kind_that_restates_is_folded_but_covers_nothing():
    assert folded(("call-loop", [1, 2, 3]), ("heavy-output", [2])) == {1: 0}
    assert folded(("routine", [1, 2, 3]), ("heavy-output", [2])) == {}


def test_a_separate_kind_is_never_folded():
    assert folded(("stall", [1, 2, 3]), ("echo", [2]), ("cache-rebuild", [3])) == {}


def test_findings_of_one_kind_do_not_cover_each_other():
    assert folded(("call-loop", [1, 2]), ("call-loop", [1, 2])) == {}
