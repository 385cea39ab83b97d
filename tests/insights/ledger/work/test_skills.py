import pytest

from ingest.trace import Author, Outcome
from tests.insights.ledger.work.samples import run, told

FILE = "/home/dev/.codex/skills/release/SKILL.md"


def test_a_skill_lasts_from_its_call_to_the_next_prompt_of_a_person():
    builder = (
        run().tool("Skill", {"skill": "release"}).prompt("Base directory: x", Author.HARNESS).reply("One")
    )
    builder.tool("Skill", {"skill": "docs:write"}).reply("Two").prompt("Thanks").reply("Three")
    assert told(builder, "skill") == ["", "release", "release", "docs:write", ""]


def test_the_log_wins_in_a_turn_that_it_attributes():
    builder = run().tool("Skill", {"skill": "release"}).reply("One").reply("Two")
    builder.run.calls[1].skill = "team:release"
    assert told(builder, "skill") == ["", "team:release", ""]


@pytest.mark.parametrize(
    ("prompts", "skill"),
    [
        ([("/release 1.2", Author.PERSON), ("Base directory for this skill: x", Author.HARNESS)], "release"),
        ([("$release", Author.PERSON), ("<skill>\n<name>release</name>", Author.HARNESS)], "release"),
        ([("/model", Author.HARNESS), ("Set the model", Author.HARNESS)], ""),
        ([("/cost", Author.PERSON), ("<local-command-stdout>", Author.HARNESS)], ""),
        ([("/tmp is full", Author.PERSON)], ""),
    ],
)
def test_a_prompt_may_load_one(prompts, skill):
    builder = run()
    for text, author in prompts:
        builder.prompt(text, author)
    assert told(builder.reply("Done"), "skill") == [skill]


def test_reading_its_file_loads_one_unless_the_run_is_writing_it():
    assert told(run().bash(f"sed -n 1,200p {FILE}").reply("Done"), "skill") == ["", "release"]
    assert told(run().read(FILE).edit(FILE), "skill") == ["", ""]
    assert told(run(agent="claude-code").read(FILE).reply("Done"), "skill") == ["", ""]


def test_a_call_that_failed_loads_none():
    builder = run().tool("Skill", {"skill": "release"}, "Unknown skill", Outcome.ERROR)
    assert told(builder.reply("Done"), "skill") == ["", ""]


def test_only_a_child_is_a_subagent_and_its_type_names_no_home_folder():
    runs = [run(role="Explore"), run(parent_id="p"), run(parent_id="p", role="/home/dev/agents/check.md")]
    assert [told(each.reply("Done"), "subagent") for each in runs] == [
        [""],
        ["subagent"],
        ["~/agents/check.md"],
    ]
