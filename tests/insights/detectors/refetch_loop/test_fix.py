import pytest

from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of

pytestmark = pytest.mark.django_db


def test_a_rule_leaves_out_an_id_that_will_not_come_again():
    run = RunBuilder().prompt("go")
    for lines in (20, 40, 80):
        run.bash(f"gh run view 8812345 --log | head -{lines}", "\n".join(map(str, range(lines))))
    assert "`gh run view <id> --log`" in fix_of("refetch-loop", run).rule
