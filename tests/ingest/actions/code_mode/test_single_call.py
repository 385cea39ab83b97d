import json
import random

import pytest

from ingest.actions.code_mode import read_script
from ingest.actions.code_mode.single_call import follow_single_call
from ingest.actions.code_mode.statements import follow

OPENINGS = ("const r = ", "const r=", "let{output,...r}=", "", "r.tools = ", "const tools = ", "const = ")
NAMES = ("cmd", '"cmd"', '"a b"', "workdir", "default", '"..."', "é", "'cmd'", "1")
VALUES = (
    *('"ls"', '""', r'"a\"b\n\\"', r'"it\'s"', r'"\ud83d\ude00 \ud83d \u0000"', r'"\d"', '"é})"', '"\ud83d"'),
    *("0", "12", "012", "1.5", "9" * 16, "true", "false", "null", "truer", "r", "[1]", '"a" + "b"', '"\t"'),
)
ENDINGS = (
    *("", "; text(r.output)\n", ";text(JSON.stringify(r));", "; if (r.session_id) text(`${r.session_id}`)"),
    *("; await tools.b({})", "; function tools() {}", "; while (true) text(1)", "; text(", ".output // )"),
)


def test_a_script_read_by_its_form_is_the_script_followed_in_full():
    chance, quick = random.Random(1), 0
    for _ in range(400):
        fields = [
            chance.choice(NAMES) + chance.choice((":", ": ")) + chance.choice(VALUES)
            for _ in range(chance.randint(1, 2))
        ]
        arguments = chance.choice((",", ",\n ", ",,")).join(fields) + chance.choice(("", ",", "\n"))
        text = f"{chance.choice(OPENINGS)}await tools.exec_command({{{arguments}}}){chance.choice(ENDINGS)}"
        if script := follow_single_call(text):
            quick += 1
            assert repr(script) == repr(follow(text)), text
    assert quick > 30


@pytest.mark.parametrize(
    "form",
    [
        "const r = await tools.a({{cmd: {}}}); text(r)",
        "const patch = {};\ntext(await tools.apply_patch(patch));",
    ],
)
def test_scripts_that_differ_only_in_their_arguments_are_followed_once(form, monkeypatch):
    first, second = (form.format(json.dumps(words)) for words in ("one\n", "two"))
    earlier = read_script(first)
    monkeypatch.setattr("ingest.actions.code_mode.statements.parse", None)
    later = read_script(second)
    monkeypatch.undo()
    assert (earlier, later) == (follow(first), follow(second))
