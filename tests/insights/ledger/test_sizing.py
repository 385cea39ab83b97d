import pytest
from hypothesis import given, settings

from ingest.trace import Author, Kind, Sort, Tokens
from insights.ledger.segments import Source
from tests.insights.ledger.samples import Talk, any_run, context_at, profile_of, text, usage


def by_step(segment):
    return segment.origin.source.value, segment.step


def by_part(segment):
    return segment.origin.source.value, segment.origin.part


def begun(result=1000):
    """A prefix of 10,000 tokens, a prompt of 100, and a command of 20 whose result is still to be sent."""
    return Talk().prompt(text(100)).bash("make", text(result), tokens=usage(0, 10_100, 20))


def test_the_prefix_is_the_first_context_less_its_prompt():
    assert context_at(begun(), 0) == {"prefix": 10_000, "prompt": 100}


def test_a_result_is_as_large_as_the_context_grew_beyond_the_output():
    run = begun().reply("Done.", tokens=usage(10_100, 1520))
    assert context_at(run, 1) == {"prefix": 10_000, "prompt": 100, "own": 20, "result": 1500}


def test_parallel_results_share_the_growth_by_their_text():
    run = begun().also("ls", text(3000)).reply("Done.", tokens=usage(10_100, 6020))
    sent = context_at(run, 1, by_step)
    assert (sent["result", 1], sent["result", 2]) == (1500, 4500)


def test_an_agent_may_send_less_of_a_result_than_it_logs():
    assert context_at(begun(50_000).reply("Done.", tokens=usage(10_100, 2020)), 1)["result"] == 2000


def test_growth_that_the_text_cannot_have_been_is_unlogged():
    sent = context_at(begun().reply("Done.", tokens=usage(10_100, 31_020)), 1)
    assert (sent["result"], sent["unlogged"]) == (1000, 30_000)


def test_beside_unlogged_growth_a_result_is_as_dense_as_the_runs_others():
    run = (
        begun()
        .bash("ls", text(2000), tokens=usage(10_100, 1520, 20))
        .reply("So.", tokens=usage(11_620, 33_020))
    )
    sent = context_at(run, 2, by_step)
    assert (sent["result", 2], sent["unlogged", None]) == (3000, 30_000)


def test_a_result_that_was_not_recorded_is_not_guessed():
    run = Talk().bash("make", None, tokens=usage(0, 10_000, 20)).reply("Done.", tokens=usage(10_000, 5020))
    assert context_at(run, 1) == {"prefix": 10_000, "own": 20, "unlogged": 5000}


@pytest.mark.parametrize("mark", ["[image]", "[image abcdefghijkl, 1280x720, 84210 bytes]"])
def test_an_image_has_a_size(mark):
    run = Talk()
    run.tool("Read", {"file_path": "a.png"}, mark, tokens=usage(0, 10_000, 20))
    assert context_at(run.reply("A cat.", tokens=usage(10_000, 2420)), 1)["result"] == 2400


def test_a_count_of_output_that_was_never_final_gives_way_to_the_text():
    run = Talk().tool("Write", {"file_path": "a", "content": text(3000)}, "ok", tokens=usage(0, 10_000, 2))
    assert context_at(run.reply("Done.", tokens=usage(10_000, 4000)), 1)["own"] > 3990


def test_a_compaction_ends_all_but_the_prefix_and_its_summary_begins():
    run = begun().reply("So.", tokens=usage(10_100, 1020, 5)).summary(text(500))
    assert context_at(run.reply("On.", tokens=usage(10_000, 600)), 2) == {"prefix": 10_000, "summary": 600}


def test_a_summary_that_the_log_does_not_hold_is_what_the_prefix_leaves():
    run = begun(40_000).reply("So.", tokens=usage(10_100, 40_020, 5)).summary("")
    assert context_at(run.reply("On.", tokens=usage(10_000, 3000)), 2) == {"prefix": 10_000, "summary": 3000}


def two_results():
    run = begun(8000).bash("ls", text(6000), tokens=usage(10_100, 8020, 20))
    return run.reply("So.", tokens=usage(18_120, 6020, 10))


def test_clearing_ends_the_results_that_the_log_names():
    run = two_results()
    run.summary("", cleared=[run.run.steps[2].key]).reply("On.", tokens=usage(10_000, 8150))
    assert context_at(run, 3, by_step) == {
        **{("prefix", None): 10_000, ("prompt", 0): 100, ("result", 1): 8000},
        **{("own", 1): 20, ("own", 2): 20, ("own", 3): 10},
    }


@pytest.mark.parametrize("marked", [{"cleared": []}, None], ids=["marked", "silent"])
def test_clearing_that_names_none_ends_the_oldest_results(marked):
    run = two_results().summary("", **marked) if marked else two_results()
    sent = context_at(run.reply("On.", tokens=usage(10_000, 6150)), 3, by_step)
    assert (("result", 1) in sent, sent["result", 2], sent["prompt", 0]) == (False, 6000, 100)


def test_a_rewind_ends_the_newest_segments():
    run = two_results().prompt(text(50)).reply("Again.", tokens=usage(18_120, 60))
    sent = context_at(run, 3, by_step)
    assert (sent["result", 1], ("result", 2) in sent, sent["prompt", 4]) == (8000, False, 50)


def test_thinking_that_is_dropped_when_a_turn_ends_takes_no_result_with_it():
    run = Talk().prompt(text(100)).bash("make", text(1000), tokens=usage(0, 10_100, 3000))
    run.reply("Done.", tokens=usage(10_100, 4000, 2)).prompt(text(200))
    thinking = context_at(run, 1, by_part)["own", "thinking"]
    sent = context_at(run.reply("Yes.", tokens=usage(10_100, 4202 - thinking)), 2, by_part)
    assert thinking > 2900
    assert (("own", "thinking") in sent, sent["result", "Bash"], sent["prompt", ""]) == (False, 1000, 300)


def test_thinking_that_is_never_sent_again_leaves_the_growth_to_the_results():
    run = Talk()
    for call in range(4):
        run.bash("make", text(1000), tokens=Tokens(input=10_000 + 1040 * call, output=3000))
    assert context_at(run, 3) == pytest.approx({"prefix": 10_000, "own": 120, "result": 3000}, abs=10)


def test_parts_of_the_prefix_are_named_and_later_instructions_are_injected():
    run = begun().added(Sort.INSTRUCTIONS, "CLAUDE.md", 3000).reply("Done.", tokens=usage(10_100, 1520))
    sent = context_at(run.added(Sort.INSTRUCTIONS, "CLAUDE.md", 500), 1, by_part)
    assert (sent["prefix", "CLAUDE.md"], sent["prefix", "system and tools"]) == (3000, 7000)
    assert sent["injected", "CLAUDE.md"] == 500


def test_what_the_harness_writes_is_injected():
    run = begun().prompt(text(400), Author.HARNESS).reply("Done.", tokens=usage(10_100, 1420))
    assert context_at(run, 1)["injected"] == 400


@pytest.mark.parametrize(("told", "prefix"), [(75_000, 15_000), (0, 20_000)])
def test_history_that_a_run_brings_along_is_not_prefix(told, prefix):
    run = (
        Talk().prompt(text(100)).reply("On.", tokens=usage(90_000, 100)).added(Sort.HISTORY, "history", told)
    )
    assert context_at(run, 0) == {"prefix": prefix, "unlogged": 90_000 - prefix, "prompt": 100}


def test_a_later_compaction_shows_how_much_of_the_first_context_was_history():
    run = (
        Talk().reply("On.", tokens=usage(0, 90_000)).summary(text(500)).reply("So.", tokens=usage(0, 12_500))
    )
    assert context_at(run, 0) == {"prefix": 12_000, "unlogged": 78_000}
    assert context_at(run, 1) == {"prefix": 12_000, "summary": 500}


@pytest.mark.parametrize("how", ["marked", "small", "another model"])
def test_a_side_call_neither_ends_nor_measures_a_segment(how):
    run = begun().reply("A title", tokens=Tokens(input=10_500 if how == "marked" else 300, output=5))
    run.run.calls[1].aside = how == "marked"
    if how == "another model":
        run.run.calls[1].model = "claude-haiku-4-5"
    run.reply("Done.", tokens=usage(10_100, 1520))
    assert context_at(run, 2) == {"prefix": 10_000, "prompt": 100, "own": 20, "result": 1500}
    assert [send.call for send in profile_of(run).layout.sends] == [0, 2]


@pytest.mark.parametrize(("context", "sends"), [(11_620, [0, 1]), (300, [0])])
def test_a_last_call_on_another_model_goes_on_from_a_result_unless_it_is_far_smaller(context, sends):
    run = begun().reply("Done.", tokens=usage(0, context))
    run.run.calls[1].model = "claude-opus-4-5"
    assert [send.call for send in profile_of(run).layout.sends] == sends


def test_a_reminder_at_the_end_of_a_result_is_injected():
    reminder = f"<system-reminder>{text(991)}a</system-reminder>"
    run = Talk().bash("make", text(3000) + reminder, tokens=usage(0, 10_000, 20))
    sent = context_at(run.reply("Done.", tokens=usage(10_000, 4020)), 1)
    assert (sent["result"], sent["injected"]) == (3000, 1000)


def test_a_run_with_no_usage_is_as_large_as_its_text():
    run = begun().reply(text(30), Kind.REPLY)
    for call in run.run.calls:
        call.tokens = None
    assert context_at(run, 1) == {"prompt": 100, "own": 5, "result": 1000}


def test_keys_have_no_home_folder():
    run = Talk().read("/home/dev/shop/src/cart.py", text(100)).read("/Users/ada/notes.md", text(100))
    run.bash("sed -n 1,9p /home/ada/.claude/projects/-home-ada-shop/a.txt", text(100))
    run.tool("mcp__tracker__get_issue", {"id": 4}, text(100)).reply("Done.")
    results = [each.origin for each in profile_of(run).layout.context if each.origin.source is Source.RESULT]
    assert [(each.command, each.files, each.server) for each in results] == [
        ("", ("src/cart.py",), ""),
        ("", ("~/notes.md",), ""),
        ("sed", ("~/.claude/projects/…/a.txt",), ""),
        ("", (), "tracker"),
    ]


@settings(max_examples=300)
@given(any_run())
def test_at_every_call_the_segments_add_up_to_the_bill(run):
    profile = profile_of(run)
    layout, sending = profile.layout, {send.call for send in profile.layout.sends}
    assert all(each.tokens > 0 and each.first <= each.last for each in layout.context + layout.apart)
    for index, call in enumerate(profile.calls):
        own = [each for each in layout.apart if each.first == index]
        own += [each for each in layout.context if index in sending and each.first <= index <= each.last]
        output = sum(each.tokens for each in own if each.origin.source is Source.OUTPUT)
        billed = run.calls[index].tokens or call.tokens
        assert (sum(each.tokens for each in own) - output, output) == (billed.context, billed.output)


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("cd web && npm test -- --watch=false | tail -20", "npm test"),
        ("nl -ba src/cart.py | sed -n 1,80p", "nl"),
        ("sed -n 1,80p src/cart.py; echo ---; rg total src | head", "rg && sed"),
        ("git ls-files | grep cart", "git ls-files"),
    ],
)
def test_a_command_is_named_for_all_that_brought_its_result(command, key):
    context = profile_of(Talk().bash(command, text(100)).reply("So.")).layout.context
    assert context[-1].origin.command == key


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("//wsl.localhost/Ubuntu/home/ada/a.md", "~/a.md"),
        ("/System/Volumes/Data/Users/ada/a.md", "~/a.md"),
        ("D:\\Users\\Ada Byron\\a.md", "~/a.md"),
        ("/home/ada/.pi/agent/sessions/--home-ada-shop--/a.jsonl", "~/.pi/agent/sessions/…/a.jsonl"),
        ("c:/work/shop/src/home/page.tsx", "src/home/page.tsx"),
        ("a\x1b[31m\u202e.md", "a�[31m�.md"),
    ],
)
def test_a_file_has_one_key_that_is_safe_to_show(path, key):
    context = profile_of(Talk(cwd="C:\\Work\\shop").read(path, text(100)).reply("So.")).layout.context
    assert context[-1].origin.files == (key,)
