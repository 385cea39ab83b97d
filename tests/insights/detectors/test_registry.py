import pkgutil
from itertools import pairwise

import pytest

from insights import detectors
from insights.detectors.registry import DETECTORS, fix_maker


def test_every_package_is_listed_under_the_kind_that_it_is_named_for():
    packages = {each.name for each in pkgutil.iter_modules(detectors.__path__) if each.ispkg} - {"shared"}
    assert {kind.replace("-", "_") for kind in DETECTORS} == packages


def test_kinds_come_in_order_of_rank_and_no_two_share_one():
    for first, second in pairwise(DETECTORS.values()):
        assert first.rank < second.rank, f"{first.kind} and {second.kind} need different ranks"


@pytest.mark.parametrize("kind", DETECTORS)
def test_a_kind_looks_either_at_one_run_or_across_runs(kind):
    assert (DETECTORS[kind].find is None) is not (DETECTORS[kind].across is None)


@pytest.mark.parametrize("kind", DETECTORS)
def test_a_kind_s_fix_comes_from_its_own_package(kind):
    make = fix_maker(kind)
    assert make is None or make.__module__ == f"insights.detectors.{kind.replace('-', '_')}.fix"
