import msgspec
import pytest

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


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("PGPASSWORD={} psql", "swordfish"),
        ("password: {}", "swordfish"),
        ("password = {}", "hunter2"),
        ("curl -b 'sessionid={}' example.com", "tarelonise"),
        ("password: {}", "x(1)tarelonise"),
        ('password = "{}"', "four plain words here"),
        ("DB_PASSWORD={}", "a(b)&c;d,e9"),
        ("redis://:{}@cache", "p@ss#word"),
        ("login --password={}", "swordfish"),
        ("ENV DB_PASSWORD {}", "hunter2"),
        ('getenv("DB_PASSWORD", "{}")', "postgres"),
        ("password: |\n  {}\nport: 1", "four plain words here"),
        ("mysql -u root -p{}", "swordfish"),
        ("const apiKey = `{}`", "tarelonise"),
        ("aws configure set aws_secret_access_key {}", "tarelonise"),
    ],
)
def test_a_password_that_a_person_chose_is_removed_whole(form, secret):
    before, after = form.split("{}")
    redacted = redact_text(form.format(secret))
    assert len(redacted.removeprefix(before).removesuffix(after)) == len("[redacted-0000]")
    assert secret not in redacted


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
        {"DB_PASSWORD_PROD": f'a"b\\ {WORD}'},
        {"password": f"[redacted-1a2b];{WORD}"},
        {"Value": WORD, "Name": "/shop/db/password"},
        {"headers": {"Cookie": f"sid={WORD}"}},
        ["gh", "secret", "set", "SENTRY", "--body", f"it's {WORD}"],
        ["docker", "run", "-e", f"DB_PASSWORD=a b;{WORD}", "shop"],
        ["curl", "-u", f"ann:{WORD}", "https://example.com"],
        ["setx", "API_TOKEN", WORD],
        {"api_keys": [WORD], "auth": ["ann", WORD]},
        {"db_password": {"sensitive": True, "value": WORD}},
        {"element": "Password field", "ref": "e5", "text": WORD},
        {"selector": "input[type=password]", "value": WORD},
    ],
)
def test_a_value_is_judged_by_what_stands_beside_it(value):
    redacted = redact_value(value)
    assert WORD not in str(redacted)
    assert KEY not in str(redacted)
    assert redact_value(redacted) == redacted


@pytest.mark.parametrize(
    "value",
    [
        {"max_token": "100000000", "token": "$TOKEN", "key": "Enter", "password_file": "db.txt"},
        {"name": "REGION", "value": WORD},
        {"secrets": ["DB_PASSWORD"], "password": {"type": "string", "default": None}},
        {"element": "Search field", "text": WORD},
        {"name": "Reset password", "text": "Click here"},
        ["docker", "run", "--name", "mongo", "-p", "27017:27017", "mongo:7"],
        ["password", "username", "token", "email"],
    ],
)
def test_other_arguments_stay(value):
    assert redact_value(value) == value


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
