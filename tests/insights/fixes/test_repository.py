import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.detectors.fix import File, Fix, Form
from insights.fixes.repository import block
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.install import fitted, with_fix, without_fix

RULE = Fix(Form.RULE, "", "Use `just test`.")


def skill(name):
    folder = f".claude/skills/{name}"
    return Fix(
        Form.SCRIPT,
        "",
        files=(File(f"{folder}/scripts/a.sh", "true\n", True), File(f"{folder}/SKILL.md", "Go.\n")),
    )


def write(root, fix=RULE, insight="a1", agents=("codex",), force=False, former=()):
    with_fix(Draft(root), insight, set(former), fix, set(agents), force).apply()


def undo(root, insight="a1", force=False):
    without_fix(Draft(root), insight, force).apply()


def tree(root):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in root.rglob("*")}


def holders(root):
    return sorted(path.name for path in root.rglob("*.md") if "just test" in path.read_text())


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"",
        b"# Shop",
        b"a\n\n\n",
        b"\xef\xbb\xbf",
        b"\xef\xbb\xbfa\r\nb\r\n",
        b"a\r\nb",
        b"caf\xe9\n",
        "a\r\n".encode("utf-16"),
    ],
)
def test_writing_twice_changes_nothing_and_undo_restores_every_byte(tmp_path, content):
    if content is not None:
        (tmp_path / "AGENTS.md").write_bytes(content)
        (tmp_path / "AGENTS.md").chmod(0o640)
    before = tree(tmp_path)
    write(tmp_path)
    written = tree(tmp_path)
    assert written != before
    assert (tmp_path / "AGENTS.md").read_bytes().startswith(content or b"")
    write(tmp_path)
    assert tree(tmp_path) == written
    undo(tmp_path)
    assert tree(tmp_path) == before


@given(st.text("a\r\n\ufeff "), st.permutations(["a1", "b2", "c3"]))
def test_rules_come_out_in_any_order(text, order):
    merged = text
    for each in sorted(order):
        merged = block.merged(merged, {each}, (each, f"Rule {each}."), False)
    for each in order:
        assert each in block.ids_in(merged)
        merged = block.merged(merged, {each}, None, False)
    assert merged == text


def test_a_file_with_crlf_gets_crlf(tmp_path):
    (tmp_path / "AGENTS.md").write_bytes(b"a\r\n")
    write(tmp_path)
    assert b"\n" not in (tmp_path / "AGENTS.md").read_bytes().replace(b"\r\n", b"")


def test_what_a_person_wrote_later_stays(tmp_path):
    path = tmp_path / "AGENTS.md"
    path.write_text("Above")
    write(tmp_path)
    path.write_text(path.read_text() + "Below\n")
    undo(tmp_path)
    assert path.read_text() == "Above\nBelow\n"


def test_a_line_added_inside_the_block_stays(tmp_path):
    write(tmp_path)
    path = tmp_path / "AGENTS.md"
    path.write_text(path.read_text().replace("- Use", "- Mine.\n- Use"))
    write(tmp_path, Fix(Form.RULE, "", "Another."))
    undo(tmp_path)
    assert "- Mine.\n" in path.read_text()


def test_a_rule_takes_the_place_of_that_of_the_insight_s_predecessor(tmp_path):
    write(tmp_path)
    write(tmp_path, insight="b2", former=["a1"])
    assert block.ids_in((tmp_path / "AGENTS.md").read_text()) == {"b2"}


@pytest.mark.parametrize(
    ("fix", "name", "old"), [(RULE, "AGENTS.md", "just"), (skill("a"), ".claude/skills/a/SKILL.md", "Go")]
)
def test_an_edit_by_hand_is_kept_unless_forced(tmp_path, fix, name, old):
    write(tmp_path, fix)
    written = tree(tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, "mine"))
    edited = tree(tmp_path)
    for action in (lambda: write(tmp_path, fix), lambda: undo(tmp_path)):
        with pytest.raises(Refused, match="edited by hand"):
            action()
    assert tree(tmp_path) == edited
    write(tmp_path, fix, force=True)
    assert tree(tmp_path) == written


def test_a_block_that_has_lost_a_mark_is_refused(tmp_path):
    (tmp_path / "AGENTS.md").write_text("<!-- wheelspin:begin -->\nMine\n")
    with pytest.raises(Refused, match="not one pair"):
        write(tmp_path)


@pytest.mark.parametrize(
    ("agent", "present", "wanted"),
    [
        ("claude-code", {}, "CLAUDE.md"),
        ("claude-code", {"AGENTS.md": "a"}, "AGENTS.md"),
        ("claude-code", {"AGENTS.md": "a", "CLAUDE.md": "b"}, "CLAUDE.md"),
        ("claude-code", {"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md\n"}, "AGENTS.md"),
        ("claude-code", {"AGENTS.md": "a", "CLAUDE.local.md": "b"}, "CLAUDE.md"),
        ("codex", {"CLAUDE.md": "b"}, "AGENTS.md"),
        ("opencode", {"CLAUDE.md": "b"}, "CLAUDE.md"),
        ("gemini-cli", {"AGENTS.md": "a"}, "GEMINI.md"),
    ],
)
def test_a_rule_goes_where_the_agent_reads_and_hides_no_file(tmp_path, agent, present, wanted):
    for name, text in present.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, agents=[agent])
    assert holders(tmp_path) == [wanted]


@pytest.mark.parametrize("hider", ["repo/CLAUDE.local.md", "CLAUDE.local.md", "CLAUDE.md"])
def test_a_new_claude_file_imports_the_agents_file_and_is_undone(tmp_path, hider):
    (repo := tmp_path / "repo").mkdir()
    (repo / "AGENTS.md").write_text("a\n")
    (tmp_path / hider).write_text("mine\n")
    before = tree(tmp_path)
    for _ in range(2):
        write(repo, agents=["claude-code"])
        assert holders(repo) == ["CLAUDE.md"]
    assert "\n@AGENTS.md\n" in (repo / "CLAUDE.md").read_text()
    undo(repo)
    assert tree(tmp_path) == before


def test_no_claude_file_is_made_that_hides_an_agents_file_above(tmp_path):
    (repo := tmp_path / "repo").mkdir()
    (tmp_path / "AGENTS.md").write_text("a\n")
    write(repo, agents=["claude-code"])
    assert holders(repo) == ["AGENTS.md"]


def test_a_rule_is_not_written_through_a_link_to_a_personal_file(tmp_path):
    (tmp_path / "CLAUDE.local.md").write_text("mine\n")
    (tmp_path / "CLAUDE.md").symlink_to("CLAUDE.local.md")
    with pytest.raises(Refused, match="one person's own"):
        write(tmp_path, agents=["claude-code"])


def test_a_rule_goes_only_to_the_agents_that_are_not_told_it_yet(tmp_path):
    fix = Fix(Form.RULE, "", "Use `just test`, not `make test`: it fails.")
    (tmp_path / "AGENTS.md").write_text("Test with `just test`.\n")
    (tmp_path / "CLAUDE.md").write_text("Be brief.\n")
    write(tmp_path, fix, agents=["codex", "claude-code"])
    assert (tmp_path / "AGENTS.md").read_text() == "Test with `just test`.\n"
    assert fitted(Draft(tmp_path), fix, {"claude-code"}) == fix
    assert "already in `AGENTS.md`" in fitted(Draft(tmp_path), fix, {"codex"}).summary


def test_a_link_stays_a_link_and_its_file_gets_the_rule_once(tmp_path):
    (tmp_path / "AGENTS.md").write_text("a\n")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    write(tmp_path, agents=["codex", "claude-code"])
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert (tmp_path / "AGENTS.md").read_text().count("just test") == 1


@pytest.mark.parametrize(("fix", "link"), [(RULE, "AGENTS.md"), (skill("a"), ".claude")])
def test_nothing_is_written_through_a_link_that_leaves_the_repository(tmp_path, fix, link):
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo" / link).symlink_to(tmp_path / "outside")
    with pytest.raises(Refused, match="out of the repository"):
        write(tmp_path / "repo", fix)


@pytest.mark.parametrize("present", [".", ".claude", ".claude/skills"])
@pytest.mark.parametrize("order", [("a1", "b2"), ("b2", "a1")])
def test_undo_removes_the_folders_that_were_made_and_no_others(tmp_path, present, order):
    (tmp_path / present).mkdir(parents=True, exist_ok=True)
    before = tree(tmp_path)
    for insight in ("a1", "b2"):
        write(tmp_path, skill(insight), insight)
    written = tree(tmp_path)
    write(tmp_path, skill("a1"))
    assert tree(tmp_path) == written
    for insight in order:
        undo(tmp_path, insight)
    assert tree(tmp_path) == before


def test_a_file_of_the_project_s_own_is_not_replaced(tmp_path):
    (tmp_path / ".claude/skills/a").mkdir(parents=True)
    (tmp_path / ".claude/skills/a/SKILL.md").write_text("Mine")
    with pytest.raises(Refused, match="not ours"):
        write(tmp_path, skill("a"))


def test_when_one_file_cannot_be_written_none_is(tmp_path):
    (tmp_path / ".claude").write_text("a file, where a folder is needed")
    before = tree(tmp_path)
    files = (File(".agents/skills/a/SKILL.md", "Go.\n"), *skill("a").files)
    with pytest.raises(NotADirectoryError):
        write(tmp_path, Fix(Form.SKILL, "", "A rule.", files))
    assert tree(tmp_path) == before


def test_an_import_in_a_code_block_is_only_an_example(tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Shop\n")
    (tmp_path / "CLAUDE.md").write_text("To share rules, write:\n\n```md\n@AGENTS.md\n```\n")
    write(tmp_path, agents=["claude-code"])
    assert holders(tmp_path) == ["CLAUDE.md"]
