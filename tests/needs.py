import os

import pytest


def need(found, why):
    """Skip a test whose program or server is absent. In CI, where all are installed, fail instead."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    return found
