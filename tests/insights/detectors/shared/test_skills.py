import yaml
from hypothesis import given

from insights.detectors.shared.skills import skill_files
from tests.insights.fixes.samples import HOSTILE


@given(HOSTILE)
def test_no_text_adds_front_matter_to_a_skill_or_runs_on_load(text):
    (skill,) = skill_files("task-1", {"claude-code"}, f"Does {text}", [f"Run {text}"])
    _, front, body = skill.text.split("---", 2)
    assert yaml.safe_load(front).keys() == {"name", "description"}
    assert "!`" not in skill.text
    assert "$1" not in body.replace("\\$1", "")
    assert len(body.strip().splitlines()) == 1
