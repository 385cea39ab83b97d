from functools import partial

import pytest

from insights.cli import fixing
from insights.fixes.repository.draft import Draft
from insights.models import Insight
from tests.plan_samples import costly_loop, long
from tests.stored import put

pytestmark = pytest.mark.django_db


def statuses():
    return dict(Insight.objects.filter(kind__in=("long-context", "error-loop")).values_list("kind", "status"))


@pytest.mark.parametrize("command", ["fix", "plan"])
def test_a_setting_that_is_overridden_is_not_marked_as_fixed(tmp_path, capsys, command):
    put(long(), costly_loop(), costly_loop(1))
    local = tmp_path / ".claude/settings.local.json"
    local.parent.mkdir()
    local.write_text('{"autoCompactWindow": 500000}')
    setting, rule = (Insight.objects.get(kind=kind).id for kind in ("long-context", "error-loop"))
    write = {
        "fix": partial(fixing.offer, insight_id=None, project="shop"),
        "plan": partial(fixing.install, insight_ids=[setting, rule]),
    }[command]

    write(Draft(tmp_path), write=True, mark_fixed=True, force=False)
    assert statuses() == {"long-context": "open", "error-loop": "fixed"}
    assert f"Did not mark {setting} as fixed" in capsys.readouterr().out

    local.unlink()
    write(Draft(tmp_path), write=True, mark_fixed=True, force=False)
    assert set(statuses().values()) == {"fixed"}
