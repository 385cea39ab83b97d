import pytest


def need(found, why):
    """Give what was found, or skip the test and say why. In CI, `tests.selection` makes that a failure."""
    if not found:
        pytest.skip(why)
    return found
