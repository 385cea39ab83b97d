import pytest

from tests.insights.fixes.samples import calling_rspec, fix_of

pytestmark = pytest.mark.django_db


def test_a_recurring_error_s_rule_states_the_way_out():
    fix = fix_of("recurring-error", *map(calling_rspec, range(3)))
    assert fix.rule == "Use `bundle exec rspec`, not `rspec`: `rspec` is not on the path."
