import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.redact import redact_run, redact_text, redact_value
from ingest.trace import Kind, ModelCall, Run, Step, limits
from tests.ingest.planted_secrets import planted

PLANTED = planted()
KEY = PLANTED["github"][1]
WORD = PLANTED["yaml"][1]


@pytest.mark.parametrize("kind", PLANTED)
def test_a_secret_is_removed_once_and_for_all(kind):
    text, secret = PLANTED[kind]
    redacted = redact_text(f"é before\n{text}\n\nafter é")
    assert secret[:10] not in redacted
    assert secret[-10:] not in redacted
    assert redacted.startswith("é before\n")
    assert redacted.endswith("\nafter é")
    assert redact_text(redacted) == redacted


@pytest.mark.parametrize("kind", PLANTED)
def test_a_secret_is_found_inside_json_text_too(kind):
    text, secret = PLANTED[kind]
    assert secret not in redact_text(json.dumps({"output": f"first\n{text}\n"}, ensure_ascii=False))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("PGPASSWORD={} psql", "swordfish"),
        ("password: {}", "swordfish"),
        ("password = {}", "hunter2"),
        ('password = "{}"', "four plain words here"),
        ("DB_PASSWORD={}", "a(b)&c;d,e9"),
        ("redis://:{}@cache", "p@ss#word"),
        ("login --password={}", "swordfish"),
    ],
)
def test_a_password_that_a_person_chose_is_removed_whole(form, secret):
    before, after = form.split("{}")
    redacted = redact_text(form.format(secret))
    assert len(redacted.removeprefix(before).removesuffix(after)) == len("[redacted-0000]")
    assert secret not in redacted


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "id: 550e8400-e29b-41d4-a716-446655440000 toolu_01A09q90qw90lq917835lq9",
        "integrity sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6",
        "password = get_password()",
        "password = os.environ['DB_PASSWORD']",
        "connect(password=password, token=self.token2)",
        "def login(password: str, token: Optional[str] = None):",
        "const apiKey = process.env.API_KEY;",
        "token: ${{ secrets.DEPLOY_TOKEN }}",
        'export API_KEY="$API_KEY" TOKEN=$(cat token) SECRET=<your-secret>',
        'curl -H "Authorization: Bearer $TOKEN" https://example.com:8080/a@b',
        "postgres://shop:${PASSWORD}@db/shop git@example.com:acme/shop.git",
        '{"max_tokens": 40960000, "next_page_token": "Cg8xMjM0NTY3ODkw"}',
        "task-runner-configuration-2024 sk-learn-example-notebooks-v2",
        "mkdir -p build && docker run -p 8080:80 -u 1000:1000 mysql",
        "Use the --password option. PWD=/home/ann/shop",
        "--- PASS: TestLogin2 (0.01s)",
    ],
)
def test_hashes_ids_and_code_survive(text):
    assert redact_text(text) == text


def test_calls_that_differ_only_in_a_secret_stay_different():
    assert redact_text(f"login {KEY}a") != redact_text(f"login {KEY}b")


@pytest.mark.parametrize(
    "value",
    [
        {"password": WORD},
        {"headers": {"Authorization": f"Bearer {WORD}"}},
        {"env": [{"name": "DB_PASSWORD", "value": WORD}]},
        ["deploy", "--password", WORD],
        ["mysql", "-u", "root", f"-p{WORD}"],
        {KEY: [[KEY], 1]},
    ],
)
def test_a_value_is_judged_by_what_stands_beside_it(value):
    redacted = redact_value(value)
    assert WORD not in str(redacted)
    assert KEY not in str(redacted)
    assert redact_value(redacted) == redacted


def test_every_text_field_of_a_run_is_covered():
    def filled(kind, **fields):
        texts = [each.name for each in msgspec.structs.fields(kind) if each.type in (str, str | None)]
        return kind(**dict.fromkeys(texts, KEY), **fields)

    steps = [Step("1", Kind.REPLY), msgspec.structs.replace(Step(KEY, Kind.TOOL, text=KEY), arguments=[KEY])]
    steps[0].result = steps[0].tool = steps[0].child = steps[0].call = KEY
    run = filled(Run, steps=steps, calls=[filled(ModelCall)])
    redact_run(run)
    assert KEY.encode() not in msgspec.json.encode(run)
    assert run.steps[0].call == run.calls[0].key
    assert run.steps[0].kind is Kind.REPLY


def test_what_a_store_refuses_is_replaced():
    assert redact_value({"a\0": ["\ud83d!", "😀", 1 << 70]}) == {"a\ufffd": ["\ufffd!", "😀", str(1 << 70)]}


def test_deep_nesting_is_kept_as_text():
    value = {"password": WORD, "n": 1}
    for _ in range(5000):
        value = [value]
    value = redact_value(value)
    for _ in range(limits.NESTING):
        (value,) = value
    assert '"n":1}]]' in value
    assert WORD not in value


@pytest.mark.parametrize("unit", ["password=", "a", "://a:", "mysql ", "curl -u ", 'token:"', "eyJ", "sk-a-"])
def test_a_long_repetitive_text_does_not_hide_what_follows_it(unit):
    assert KEY not in redact_text(f"{unit * 100_000}\n{KEY}")


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([text for text, _ in PLANTED.values()]) | st.text(" \n\"'=:\0é\\", max_size=2),
        max_size=4,
    )
)
def test_redacting_twice_is_redacting_once(parts):
    once = redact_text("".join(parts))
    assert redact_text(once) == once
