"""Restoring an older backup gives nobody back the access that they had lost."""

import io

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from insights.accounts import invitations, people, tokens
from insights.cli import restored
from insights.models import Token
from insights.upkeep import backup, revocations
from insights.upkeep.erase import erase_run
from tests.insights.upkeep.test_backup import backed_up
from tests.people import browser_of, person
from tests.stored import put
from tests.team_history import calm

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_passwords")]
NOTHING = revocations.Known({}, set(), set(), set(), {}, set())  # what an empty store knows


@pytest.fixture
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def restore(capsys):
    def said(data, known=None):
        restored.show(backup.restore(io.BytesIO(data), known))
        return "".join(capsys.readouterr())

    return said


def rights():
    return {each.username: tuple(people.rights_of(each)) for each in people.everyone()}


def test_what_was_revoked_stays_so_and_restoring_twice_gives_the_same(restore):
    ada, bo = person("ada", admin=True, password="old"), person("bo", admin=True, sees_people=True)
    cy = person("cy")
    good, of_cy, leaked = (
        tokens.create(*each) for each in ((ada, "send", "ci"), (cy, "send", "c"), (ada, "read", "lost"))
    )
    links = [
        invitations.invite(ada, "Dee"),
        invitations.invite(ada),
        invitations.invite(bo),
        invitations.reset(cy),
    ]
    browser, data = browser_of(ada), backed_up()
    tokens.revoke(Token.objects.get(label="lost"))
    invitations.spend(invitations.find(links[1].partition("=")[2]))
    people.set_rights(bo, people.Rights(), "ada")
    people.set_rights(cy, people.Rights(admin=True, active=False), "ada")
    ada.set_password("new")
    ada.save()

    said = restore(data)
    assert rights() == {"ada": (True, False, True), "bo": (False, False, True), "cy": (False, False, False)}
    assert [bool(tokens.find(each)) for each in (good, leaked, of_cy)] == [True, False, False]
    assert [each.label for each in invitations.pending()] == ["Dee"]
    assert User.objects.get(username="ada").check_password("new")
    assert browser.get("/").status_code == 302
    access, kept = said.split("Kept")
    assert "ada: admin\n    token" in access and "send: ci" in access and "“Dee”" in access
    assert "cy" not in access and "lost" not in access
    assert "cy is deactivated" in kept and "read token “lost” is revoked" in kept
    assert restore(data) == said


def test_a_later_backup_keeps_its_new_tokens_and_password_and_an_earlier_one_then_revives_none(restore):
    ada = person("ada", admin=True, password="old")
    first, standby = backed_up(), revocations.read()
    new, revoked = tokens.create(ada, "send", "new"), tokens.create(ada, "send", "revoked")
    second = backed_up()
    tokens.revoke(Token.objects.get(label="revoked"))
    ada.set_password("new")
    ada.last_login = timezone.now()
    ada.save()

    assert "knew of nothing" in restore(backed_up(), standby)
    assert tokens.find(new) and User.objects.get().check_password("new")
    restore(first)
    restore(second)
    assert not tokens.find(revoked) and User.objects.get().check_password("new")


def test_it_names_those_whom_the_store_forgot_by_restoring_a_still_older_backup(restore):
    person("ada", admin=True)
    before_bo, bo = revocations.read(), person("bo")
    data = backed_up()
    people.set_rights(bo, people.Rights(active=False), "ada")
    said = restore(data, before_bo)
    assert "it had no account for bo. Check the list" in said and "knew of nothing" not in said


def test_another_teams_accounts_are_not_taken_for_ours(restore):
    token = tokens.create(person("ada", admin=True, password="theirs"), "send", "theirs")
    theirs = backed_up()
    User.objects.all().delete()
    person("ada", password="ours")
    said = restore(theirs)
    assert tokens.find(token).person.check_password("theirs") and rights()["ada"] == (True, False, True)
    assert "it had none of these accounts" in said and "are gone: ada" in said and "user reset" in said
    assert "as it had no accounts" in restore(theirs, NOTHING)


def test_it_says_how_to_get_in_and_which_deleted_runs_are_back(restore):
    [run] = put(calm())
    laptop = backed_up()
    ada = person("ada", admin=True, password="secret")
    team = backed_up()
    person("bo", admin=True)
    people.set_rights(ada, people.Rights(active=False), "bo")
    erase_run(run)
    said = restore(team)
    assert "No admin can sign in" in said and f"1 run that had been deleted here: {run.id}." in said
    assert "The store has no accounts" in restore(laptop)
