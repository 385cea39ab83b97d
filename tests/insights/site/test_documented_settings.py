import re
from pathlib import Path


def test_the_documented_settings_are_all_that_there_are():
    root = Path(__file__).parents[3]
    source = "".join(
        path.read_text("utf-8") for top in ("ingest", "insights") for path in (root / top).rglob("*.py")
    )
    used = set(re.findall(r'(?:WHEELSPIN_|\b(?:setting|env\.str)\(\s*")([A-Z][A-Z_]+)', source))
    table = (root / "docs/team.md").read_text("utf-8").partition("## Settings")[2]
    names = "".join(line.split("|")[1] for line in table.splitlines() if line.startswith("|"))
    assert set(re.findall(r"`(\w+)`", names)) == used
