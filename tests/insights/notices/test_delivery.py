"""Notices to real mail servers and webhooks that refuse, ask for a login, or speak TLS."""

from datetime import timedelta

import pytest

from ingest.models import Job
from insights.notices import channels, delivery, due
from insights.notices.messages import Bullet, Message
from insights.notices.refusals import Undelivered
from insights.site import environment
from tests.certificates import Authority
from tests.people import browser_of, person
from tests.services import mail_server, webhook_server
from tests.stored import work

pytestmark = pytest.mark.django_db

PAGE = "/settings/notices/"
TEAM = ADA, BOB, EVE = ["ada@example.com", "bob@example.com", "eve@example.com"]
PASSWORD, IN_A_URL = "p@ss/w0rd:+%", "p%40ss%2Fw0rd%3A%2B%25"
UNKNOWN, FULL = "550 5.1.1 No such user", "452 4.2.2 Mailbox full"
HELLO = Message("Hello", [[Bullet("Ünïcode")]])


@pytest.fixture
def team(settings, box):
    settings.NOTIFY_EMAILS = TEAM
    return box


def send_digest():
    delivery.send_soon(week=due.last_week().isoformat())
    work()


def wait_a_week(clock):
    clock.run(7 * 24 * 60, step=24 * 60)


def test_only_a_temporary_refusal_is_tried_again_and_only_for_its_address(team, clock, caplog, client):
    team.refusing = {BOB: [FULL] * 2, EVE: [UNKNOWN] * 9}
    send_digest()
    page = client.get(PAGE).text
    for text in (caplog.text, page):
        assert f"refused {BOB} ({FULL})" in text and f"refused {EVE} ({UNKNOWN})" in text
    assert "Next try" in page
    wait_a_week(clock)
    assert team.recipients == [[ADA], [BOB]] and len(team.refusing[EVE]) == 8
    assert {mail["To"] for mail in team.received} == {", ".join(TEAM)}
    assert f"refused {BOB}" not in client.get(PAGE).text


def test_an_admin_is_told_and_can_try_that_address_again(team):
    admin, member = browser_of(person("ada", admin=True)), browser_of(person("bob"))
    team.refusing = {EVE: [UNKNOWN]}
    send_digest()
    assert PAGE in admin.get("/").text
    assert PAGE not in member.get("/").text and "out of date" not in admin.get("/").text
    assert member.get(PAGE).status_code == member.post(PAGE, {"dismiss": "all"}).status_code == 403
    admin.post(PAGE, {"retry": Job.objects.get().id})
    assert work() == [] and team.recipients == [[ADA, BOB], [EVE]]
    assert PAGE not in admin.get("/").text


def test_when_all_are_refused_each_is_named_and_none_is_tried_for_ever(team, clock, client):
    team.refusing = {ADA: [UNKNOWN] * 9, BOB: [UNKNOWN] * 9, EVE: [FULL] * 9}
    send_digest()
    wait_a_week(clock)
    assert [9 - len(team.refusing[each]) for each in TEAM] == [1, 1, 1 + len(delivery.RETRY_MINUTES)]
    assert all(f"refused {each}" in client.get(PAGE).text for each in TEAM) and team.received == []
    client.post(PAGE, {"dismiss": "all"})
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("refusing", "refusals", "recipients", "given_up"),
    [
        ({BOB: ["421 Closing"]}, [], [TEAM], []),
        ({EVE: [UNKNOWN] * 2}, ["451 Try later"], [[ADA, BOB]], [[EVE]]),
        ({}, ["554 This is spam"], [], [TEAM]),
    ],
)
def test_a_mail_that_is_refused_whole_counts_as_sent_to_nobody(
    team, clock, refusing, refusals, recipients, given_up
):
    team.refusing, team.refusals = refusing, refusals
    send_digest()
    wait_a_week(clock)
    assert team.recipients == recipients
    assert [job.arguments["to"] for job in Job.objects.all()] == given_up


def test_an_address_that_was_taken_off_the_list_is_not_tried_again(team, clock, settings):
    team.refusing = {BOB: [FULL]}
    send_digest()
    settings.NOTIFY_EMAILS = [ADA, "new@example.com"]
    clock.now += timedelta(minutes=1)
    assert work() == [] and team.recipients == [[ADA, EVE]]


def test_a_mistyped_address_or_a_rude_goodbye_keeps_the_mail_from_nobody_else(team, settings):
    settings.NOTIFY_EMAILS = [ADA, "bob@", "Eve <eve@example.com>"]
    team.goodbye = "500 " + "x" * 10_000  # a line that is too long for smtplib
    send_digest()
    assert team.recipients == [[ADA, EVE]]
    assert Job.objects.get().error == "bob@ is not an e-mail address"


def test_a_dead_webhook_is_given_up_while_mail_works_and_its_address_is_kept_secret(
    hook, box, clock, caplog, client
):
    hook.refusals += [503] * 9
    send_digest()
    wait_a_week(clock)
    assert (9 - len(hook.refusals), len(box.received)) == (1 + len(delivery.RETRY_MINUTES), 1)
    for text in (caplog.text, client.get(PAGE).text):
        assert "the webhook answered 503" in text and "private-path" not in text


def test_the_command_names_who_got_it_and_who_did_not(wheelspin, authority):
    with webhook_server() as hook, mail_server("smtp+tls", authority, ("ada", PASSWORD)) as box:
        hook.refusals.append(404)
        box.refusing = {BOB: [UNKNOWN]}
        wheelspin.env |= {
            "SSL_CERT_FILE": str(authority.file),
            "WHEELSPIN_NOTIFY_WEBHOOK": hook.url,
            "WHEELSPIN_NOTIFY_EMAILS": f"{ADA}, {BOB}, {ADA}",
            "WHEELSPIN_EMAIL_URL": f"smtp+tls://ada:{IN_A_URL}@127.0.0.1:{box.port}",
        }
        done = wheelspin("notify", status=2)
    assert done.stdout == f"Sent by e-mail to {ADA} only.\n" and box.recipients == [[ADA]]
    assert done.stderr == f"Error: the webhook answered 404; the mail server refused {BOB} ({UNKNOWN})\n"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def mail_by(settings, monkeypatch, authority):
    """Sends a mail by the server at an address, as `WHEELSPIN_EMAIL_URL` would give it."""
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    settings.NOTIFY_EMAILS = [ADA]

    def send(url):
        names = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS", "USE_SSL")
        for name, value in zip(names, environment.mail_server(url), strict=True):
            setattr(settings, f"EMAIL_{name}", value)
        channels.send("e-mail", HELLO, [ADA])

    return send


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_mail_goes_over_tls_with_a_login_and_only_to_a_trusted_server(
    scheme, mail_by, authority, monkeypatch, tmp_path
):
    def why_not(login, host="127.0.0.1"):
        with pytest.raises(Undelivered) as caught:
            mail_by(f"{scheme}://{login}@{host}:{box.port}")
        assert PASSWORD not in str(caught.value) and "hunter" not in str(caught.value)
        return str(caught.value)

    with mail_server(scheme, authority, ("ada", PASSWORD)) as box:
        mail_by(f"{scheme}://ada:{IN_A_URL}@127.0.0.1:{box.port}")
        assert "refused the user name or password" in why_not("ada:hunter2")
        assert "only ASCII" in why_not("ada:hunter%C3%A9")
        box.logins.clear()
        assert "not valid for 'localhost'" in why_not(f"ada:{IN_A_URL}", host="localhost")
        monkeypatch.setenv("SSL_CERT_FILE", str(Authority(tmp_path).file))
        assert "certificate that is not trusted" in why_not(f"ada:{IN_A_URL}")
    (mail,) = box.received
    assert mail.get_content().strip() == "Ünïcode" and box.logins == []


@pytest.mark.parametrize(("server", "asked"), [("smtp", "smtp+tls"), ("smtp+tls", "smtp"), ("smtp", "smtps")])
def test_the_wrong_kind_of_tls_is_explained_and_no_password_is_sent(server, asked, mail_by, authority):
    explained = pytest.raises(Undelivered, match="WHEELSPIN_EMAIL_URL should begin with")
    with mail_server(server, authority, ("ada", PASSWORD)) as box, explained:
        mail_by(f"{asked}://ada:{IN_A_URL}@127.0.0.1:{box.port}")
    assert box.logins == box.received == []


def test_a_webhook_must_have_a_trusted_certificate(settings, authority, monkeypatch, tmp_path):
    with webhook_server(authority) as hook:
        settings.NOTIFY_WEBHOOK = hook.url
        for file, why in ((Authority(tmp_path).file, "not trusted"), (tmp_path / "none", "must name a file")):
            monkeypatch.setenv("SSL_CERT_FILE", str(file))
            with pytest.raises(Undelivered, match=why) as caught:
                channels.send("webhook", HELLO, [])
            assert "127.0.0.1" not in str(caught.value)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        channels.send("webhook", HELLO, [])
    assert len(hook.received) == 1
