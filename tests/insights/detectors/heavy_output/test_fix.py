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


def test_a_script_that_prints_the_list_of_tools_is_named_in_words():
    script = {"code": "const hits = ALL_TOOLS.filter(x => /pull/.test(x.name)); text(hits)"}
    run = RunBuilder().prompt("go").tool("codemode", script, "word " * 30_000)
    for number in range(15):
        run.edit(f"file{number}.py")
    assert fix_of("heavy-output", run).rule.startswith("When you look for a tool, print only the names")
