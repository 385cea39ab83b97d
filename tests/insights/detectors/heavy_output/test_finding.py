import pytest

from ingest.trace import Tokens
from ingest.trace.images import UNKNOWN_IMAGE
from insights.detectors.heavy_output import DETECTOR
from tests.builder import RunBuilder, detect


def text(tokens):
    return "row\n" * tokens


def carry(builder, calls=30):
    for n in range(calls):
        builder.read(f"src/part{n}.kt")
    return builder


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("exec_command", {"cmd": "kubectl logs api-7"}, "Output of `kubectl logs`"),
        ("read_file", {"path": "Cargo.lock"}, "Reading `Cargo.lock`"),
        ("shell", {"command": "echo hits; rg -n id vendor"}, "searches with `rg`"),
        ("mcp__crm__list_accounts", {}, "Output of `mcp__crm__list_accounts`"),
    ],
)
def test_names_what_filled_the_context(tool, arguments, named):
    [(wording, [finding])] = detect(DETECTOR, carry(RunBuilder().tool(tool, arguments, text(20_000))))
    assert named in wording.title
    assert (finding.claim.carry, finding.facts.calls) == (((0, 17_500),), 30)


def test_one_command_is_one_insight_whatever_its_arguments():
    builders = [carry(RunBuilder().bash(f"kubectl logs api-{n}", text(20_000))) for n in range(2)]
    [(wording, _)] = detect(DETECTOR, *builders)
    assert "2 such results in 2 runs" in wording.body


@pytest.mark.parametrize(
    ("tool", "arguments", "tokens", "calls"),
    [
        ("shell", {"command": "mvn verify"}, 90_000, 5),
        ("shell", {"command": "mvn verify"}, 5_000, 200),
        ("shell", {"command": "mvn verify"}, 9_000, 12),
        ("shell", {"command": "git diff main"}, 10_000, 60),
        ("read_file", {"path": "Parser.java"}, 10_000, 60),
        ("Task", {"prompt": "Survey the code"}, 20_000, 30),
    ],
)
def test_stays_silent_for_what_is_brief_small_or_needed(tool, arguments, tokens, calls):
    assert detect(DETECTOR, carry(RunBuilder().tool(tool, arguments, text(tokens)), calls)) == []


def test_a_compaction_ends_the_carry():
    assert detect(DETECTOR, carry(carry(RunBuilder().bash("mvn verify", text(40_000)), 4).compact())) == []


def test_a_result_that_the_model_was_not_sent_is_not_carried():
    builder = RunBuilder().bash("mvn verify", text(40_000))
    builder.reply("It passed.", tokens=Tokens(cache_read=10_000, cache_write_5m=900))
    assert detect(DETECTOR, carry(builder)) == []


def test_a_call_beside_the_conversation_neither_carries_a_result_nor_measures_it():
    builder = RunBuilder().bash("mvn verify", text(40_000))
    builder.reply("A title", tokens=Tokens(input=10_900)).run.calls[-1].aside = True
    builder.cached = 50_000
    [(_, [finding])] = detect(DETECTOR, carry(builder))
    assert (finding.facts.tokens, finding.facts.calls) == (39_962, 30)  # the growth, less the call itself


def test_an_edit_that_echoes_its_file_is_not_the_callers_choice():
    builder = RunBuilder().tool("Write", {"file_path": "seed.sh", "content": "…"}, text(40_000))
    assert detect(DETECTOR, carry(builder)) == []


def noisy(agent):
    builder = RunBuilder(agent=agent).bash("kubectl logs api", text(30_000)).bash("npm ls", text(20_000))
    builder.read("yarn.lock", text(20_000)).tool("mcp__crm__export", {}, text(20_000))
    return carry(builder.tool("WebFetch", {"url": "https://example.com/manual"}, text(20_000)))


def test_what_one_limit_would_cure_is_one_insight():
    [(wording, findings)] = detect(DETECTOR, noisy("codex"))
    assert (wording.title, len(findings)) == ("Codex's context fills up with long tool output", 5)
    assert wording.body.startswith("The largest shares come from `kubectl logs` (30%), `npm ls` (18%)")


@pytest.mark.parametrize("agent", ["claude-code", "pi"])
def test_each_limit_has_its_own_insight_and_so_has_a_tool_without_one(agent):
    names = [{each.facts.name for each in findings} for _, findings in detect(DETECTOR, noisy(agent))]
    assert sorted(map(sorted, names)) == [
        ["WebFetch"],
        ["kubectl logs", "npm ls"],
        ["mcp__crm__export"],
        ["yarn.lock"],
    ]


def test_the_commands_of_a_script_are_kept_apart():
    builder = RunBuilder().bash("git status\nmake all", text(20_000))
    [(_, [finding])] = detect(DETECTOR, carry(builder))
    assert finding.detail.startswith("`git status; make all` gave")


def looking(times, builder=None, tool="mcp__ui__capture", tokens=1500):
    builder = builder or RunBuilder()
    for number in range(times):
        builder.tool(tool, {"file_path": f"shots/{number}.png"}, UNKNOWN_IMAGE).fresh += tokens
    return builder


def doing(times, call, tokens=2000):
    builder = RunBuilder()
    for number in range(times):
        call(builder, number, text(tokens))
    return builder


@pytest.mark.parametrize("tool", ["mcp__ui__capture", "Read"])
def test_images_pile_up(tool):
    [(wording, [finding])] = detect(DETECTOR, carry(looking(20, tool=tool)))
    assert wording.title == f"Images from `{tool}` pile up in the context"
    assert finding.steps == tuple(range(20))
    assert 0.4 < sum(tokens for _, tokens in finding.claim.carry) / finding.facts.tokens < 0.7


def test_middling_results_of_one_command_pile_up():
    builder = doing(20, lambda run, n, out: run.bash(f"kubectl describe pod-{n}", out))
    [(wording, _)] = detect(DETECTOR, carry(builder))
    assert wording.title == "Results of `kubectl describe` pile up in the context"


@pytest.mark.parametrize(
    "builder",
    [
        pytest.param(lambda: carry(looking(6), 100), id="a few images"),
        pytest.param(lambda: carry(looking(20), 5), id="the run ends soon"),
        pytest.param(lambda: carry(looking(20).compact()), id="a compaction follows"),
        pytest.param(lambda: carry(looking(9, carry(looking(9), 60).compact()), 60), id="two contexts"),
        pytest.param(lambda: carry(doing(40, lambda run, n, out: run.read(f"a{n}.md", out))), id="reading"),
        pytest.param(lambda: carry(doing(40, lambda run, n, out: run.bash(f"cat {n}.py", out))), id="cat"),
        pytest.param(lambda: carry(doing(40, lambda run, n, out: run.bash(f"rg x{n}", out))), id="searching"),
        pytest.param(lambda: carry(doing(40, lambda run, n, out: run.bash("git diff", out))), id="diffs"),
        pytest.param(
            lambda: carry(doing(40, lambda run, n, out: run.bash(f"job{n}x", out))), id="all differ"
        ),
        pytest.param(lambda: carry(doing(99, lambda run, n, out: run.bash("pytest", out), 300)), id="short"),
    ],
)
def test_ordinary_work_makes_no_pile(builder):
    assert detect(DETECTOR, builder()) == []


def test_one_command_under_two_agents_limits_has_two_titles():
    runs = [carry(RunBuilder(agent=each).bash("npm ls", text(20_000))) for each in ("claude-code", "codex")]
    assert [wording.title for wording, _ in detect(DETECTOR, *runs)] == [
        "Output of `npm ls` fills the context in Claude Code",
        "Output of `npm ls` fills the context in Codex",
    ]


@pytest.mark.parametrize(
    ("announced", "read", "name"),
    [
        ("/out/a1.txt", "/out/a1.txt", "git diff"),
        ("/out/REDACTED.txt", "/out/REDACTED.txt", "git diff"),
        ("/out/a1.txt", "/out/b2.txt", "/out/b2.txt"),
    ],
)
def test_reading_a_saved_result_is_put_down_to_the_call_that_gave_it(announced, read, name):
    notice = "Output too large (80KB). Full output saved to: {}\n\nPreview (first 2KB):\n{}\n"
    builder = RunBuilder().bash("git diff main", notice.format(announced, "diff --git a/x"))
    builder.bash("make all", notice.format("/out/REDACTED.txt", "compiling"))
    [(_, [finding])] = detect(DETECTOR, carry(builder.read(read, "1→diff --git a/x\n" + text(20_000))))
    assert (finding.facts.name, finding.steps) == (name, (2,))


def reading(path, **arguments):
    return carry(RunBuilder().tool("Read", {"file_path": path, **arguments}, text(20_000)))


def test_a_source_file_that_run_after_run_reads_whole_is_a_habit():
    [(_, findings)] = detect(DETECTOR, *(reading("Parser.java") for _ in range(5)), reading("Lexer.java"))
    assert [each.claim.carry for each in findings] == [((0, 13_000),)] * 5


def test_few_reads_or_reads_of_ranges_are_no_habit():
    assert detect(DETECTOR, *(reading("Parser.java") for _ in range(4))) == []
    assert detect(DETECTOR, *(reading("Parser.java", offset=900, limit=900) for _ in range(5))) == []


@pytest.mark.parametrize(
    ("options", "echoes"),
    [
        ("-f body=Done", True),
        ("-X PATCH --input a.json", True),
        ("-X GET -f state=open", False),
        ("graphql -f query=x", False),
        ("-f body=Done --jq .body", False),
    ],
)
def test_only_posts_that_print_everything_back_are_told_to_be_silent(options, echoes):
    builder = doing(20, lambda run, n, out: run.bash(f"gh api repos/a/b/issues/{n} {options}", out))
    [(wording, _)] = detect(DETECTOR, carry(builder))
    assert ("--silent" in wording.suggestion) is echoes
