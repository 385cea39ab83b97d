import re

import pytest

from ingest.lazy import lazy


def test_a_pattern_is_not_compiled_until_it_is_used():
    broken = lazy("(")
    with pytest.raises(re.error):
        broken.search("text")


def test_a_pattern_keeps_its_flags():
    assert lazy(r"^a\w", re.I | re.M).findall("Ab\nac") == ["Ab", "ac"]
