import pytest

from insights.models import Insight
from insights.pipeline.fixing import fix_for
from tests.builder import RunBuilder
from tests.insights.fixes.samples import fix_of, insight_of

pytestmark = pytest.mark.django_db


def test_a_standing_request_becomes_a_skill_with_what_varies_left_open():
    runs = [
        RunBuilder()
        .prompt(f"Draft the weekly changelog entry for the team {team} and sort it by area")
        .bash("make notes")
        for team in ("red", "blue", "green")
    ]
    (skill,) = fix_of("repeated-ask", *runs).files
    assert "for the team <value> and" in skill.text
    assert "1. Run `make notes`." in skill.text


def test_a_standing_question_becomes_a_note_of_where_to_look():
    question = "Where are the invoice numbers generated in this codebase?"
    runs = [RunBuilder().prompt(question).read("/home/dev/shop/billing/numbers.py") for _ in range(3)]
    assert fix_of("repeated-ask", *runs).rule.endswith("start with `billing/numbers.py`.")


@pytest.mark.parametrize(
    ("servers", "kept"), [(["a", "a", "a"], True), (["a", "b c d e f g", "h i j k l m"], False)]
)
def test_an_answer_is_kept_only_where_runs_agree_on_it(servers, kept):
    question = "Which server builds the nightly packages for the shop?"
    runs = [
        RunBuilder().prompt(question).reply(f"Builder {name} makes nightly packages.") for name in servers
    ]
    assert ("Builder a makes" in fix_of("repeated-ask", *runs).rule) is kept


def releases():
    runs = [RunBuilder().prompt("Cut a new release of the shop and publish it") for _ in range(3)]
    for number, run in enumerate(runs):
        run.bash(f"make dist VERSION=1.{number}").bash(f"git tag v1.{number}").bash(
            f"git push up v1.{number}"
        )
    return runs


def test_a_request_s_skill_lists_the_routine_that_is_part_of_it():
    (skill,) = fix_of("repeated-ask", *(run.edit(f"notes{n}.md") for n, run in enumerate(releases()))).files
    assert "Go through `make dist`, `git tag`, `git push`." in skill.text


def test_a_request_that_a_script_answers_gets_no_second_skill():
    fix = fix_of("repeated-ask", *releases())
    assert not fix.installable
    assert f"`wheelspin fix {Insight.objects.get(kind='routine', listed=True).id}`" in fix.summary


def test_the_title_and_the_skill_quote_one_request_and_the_skill_leaves_its_number_open():
    task = "the changelog of version 2.{}.0 for the shop and sort it by area"
    starts = ("Draft", "Please draft", "Now please draft")
    runs = [
        RunBuilder().prompt(f"{start} {task.format(n)}").bash("make notes") for n, start in enumerate(starts)
    ]
    insight = insight_of("repeated-ask", *runs)
    quoted = insight.title.partition("“")[2].partition(" 2.")[0]
    assert f"`{quoted} <value> for the shop" in fix_for(insight).files[0].text
