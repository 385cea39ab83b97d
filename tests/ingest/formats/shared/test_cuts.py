import re

import pytest

from ingest.formats import readings, recognise
from ingest.formats.shared.cuts import safe_excerpt, safe_title
from ingest.formats.shared.trace_file import TraceFile
from tests.builder import RunBuilder
from tests.logs import claude_code_log

START = "Zq7xK2mVw9"


@pytest.mark.parametrize("ending", ["", "…", "..."])
@pytest.mark.parametrize(
    "lead", ["Try the key sk-ant-api03-", "Connect to postgres://app:", 'Set "password": "', "Push with ghp_"]
)
def test_a_title_that_was_cut_inside_a_secret_loses_its_start(lead, ending):
    title = safe_title(f"{lead}{START}{ending}")
    assert START not in title
    assert title.startswith(lead[:8])
    assert safe_title(title) == title


@pytest.mark.parametrize(
    "title",
    [
        "Revert 4f9a2c1b7d",
        "Pull sha256:4f9a2c1b7d…",
        "Rename getUserById",
        "Upgrade to OAuth2Client",
        "Fix the password field: validation…",
        "Speed up tests::integration",
        "Use DB_PASSWORD=[redacted-12ab]",
    ],
)
def test_other_titles_stay(title):
    assert safe_title(title) == title


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize("body", [f"{START}…", f'{START * 3}+{START}=" --all'])
def test_an_excerpt_loses_a_private_key_whose_lines_were_joined(body, case):
    excerpt = safe_excerpt(case(f'`save "a.key:1:-----BEGIN PRIVATE KEY----- a.key-2-{body}` failed'))
    assert START.lower() not in excerpt.lower()
    assert excerpt.endswith("` failed")


def test_an_excerpt_that_only_speaks_of_a_private_key_stays():
    excerpt = "`grep -- '-----BEGIN PRIVATE KEY-----' services/billing/certificates/README` and more…"
    assert safe_excerpt(excerpt) == excerpt


def test_a_title_is_mended_as_it_is_read_and_so_before_it_is_pushed(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text(
        claude_code_log(RunBuilder(title=f"Open postgres://app:{START}…").prompt("Hi").reply("Hi"))
    )
    file = TraceFile(path, path.name)
    [(run, _)] = readings.read(recognise(file), file)
    assert re.fullmatch(r"Open postgres://app:\[redacted-\w+\]…", run.title)
