import pytest

from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of

pytestmark = pytest.mark.django_db


def test_overhead_comes_with_its_saving():
    run = RunBuilder().prompt("go").read("/home/dev/shop/schema.json", "word " * 30_000)
    for number in range(15):
        run.edit(f"file{number}.py")
    fix = fix_of("heavy-output", run)
    assert "`schema.json`" in fix.rule
    assert fix.saving.startswith("It would have saved up to $0.")
