import pytest

from ingest.actions.code_mode import inner_calls, read_script

PRELUDE = "const sh = cmd => tools.exec_command({cmd});\n"


def commands(text):
    script = read_script(PRELUDE + text)
    return [call.fields.get("cmd") for call in script.calls], script.is_plain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"await sh('grep \'a\\b\' \u00e9\x21\n')", ["grep 'a\\b' é!\n"]),
        (r'await sh("echo \ud83d\ude00")', ["echo 😀"]),
        (r"await sh(String.raw`grep '\d' ${'a'}.txt`)", [r"grep '\d' a.txt"]),
        ('// sh("no")\nconst note = `tools.exec_command({cmd: "no"})`; await sh("yes")', ["yes"]),
        ('const base = {cmd: "a", tty: true}; await tools["exec_command"]({...base, ["cmd"]: "b"})', ["b"]),
        ('const {exec_command: run} = tools; await run({"cmd": ["git", "log"].join(" ")})', ["git log"]),
        ('await Promise.all(["a", "b"].map((name, n) => sh(`cat ${name}${n + 1}`)))', ["cat a1", "cat b2"]),
        ('for (const [, cmd] of Object.entries({one: "a", two: "b"})) await sh(cmd)', ["a", "b"]),
        ("for (let n = 0; n < 4; n++) { if (n % 2) continue; await sh('page ' + n) }", ["page 0", "page 2"]),
        ('const all = []; all.push("a", "b"); for (const c of all.filter(c => c !== "a")) sh(c)', ["b"]),
        ('await go(); function go(cmd = "a") { return sh(cmd); sh("never") }', ["a"]),
        ('const [first, ...rest] = " a,b,c ".trim().split(","); sh(rest.slice(1)[0] + first)', ["ca"]),
        ('sh("a").then(() => sh("b c".replace(" ", "-")))', ["a", "b-c"]),
        ('const idle = () => sh("never"); if (!true) sh("never"); else sh("a"); exit(); sh("never")', ["a"]),
        ('try { await sh("a") } catch (error) { text(error) } finally { await sh("b") }', ["a", "b"]),
    ],
)
def test_the_text_alone_tells_these_calls(text, expected):
    assert commands(text) == (expected, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('const r = await sh("a"); if (r.exit_code) await sh("b")', ["a", "b"]),
        ('const r = await sh("a"); if (r.exit_code) exit(); await sh("b")', ["a", "b"]),
        ('const r = await sh("ls"); for (const f of r.output.split("\\n")) sh(`wc ${f}`)', ["ls", "wc …"]),
        ('let cmd = "a"; if (load("x")) cmd = "b"; await sh(cmd)', [None]),
        ('const all = ["b", "a"]; all.sort(); all.map(sh)', [None]),
        ('while (true) { if ((await sh("a")).output) break }', ["a", "a"]),
        ('await sh("a"); const = ;', ["a"]),
    ],
)
def test_what_only_running_would_tell_is_left_open(text, expected):
    assert commands(text) == (expected, False)


def test_a_patch_is_found_in_its_variable_and_a_command_has_no_calls():
    script = 'const patch = "*** Begin Patch\\n"; text(await tools.apply_patch(patch))'
    assert inner_calls(script) == [("apply_patch", {"input": "*** Begin Patch\n"})]
    assert inner_calls("echo 'tools.apply_patch(\"x\")'") == []


HOSTILE = {
    "endless loop": "for (;;) {}",
    "endless calls": "while (1) sh('a')",
    "endless recursion": "function f() { f(); f() } f()",
    "doubling text": "let s = 'ab'; for (;;) s += s",
    "doubling list": "let a = [1]; for (let n = 0; n < 60; n++) a = [a, a]; text(a)",
    "list in itself": "const a = []; a.push(a); text(a)",
    "deep": "[" * 5_000 + "]" * 5_000,
    "slow to parse": "/[" * 100_000,
    "huge": f"text('{'a' * 5_000_000}')",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_code_is_given_up_and_keeps_the_calls_before_it(name):
    found, is_plain = commands("await sh('first');\n" + HOSTILE[name])
    assert (found[0], is_plain) == ("first", False)
    assert len(found) <= 100
