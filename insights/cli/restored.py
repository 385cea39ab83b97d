"""What `restore` says of who has access."""

from insights.accounts import invitations, people
from insights.cli.output import say
from insights.models import Token
from insights.text.escaping import on_one_line
from insights.text.phrases import plural
from insights.upkeep.revocations import Outcome, describe

_RUNS_NAMED = 20


def show(outcome: Outcome) -> None:
    """List who can get in, what stays revoked, and what to do next."""
    accounts = list(people.everyone())
    if accounts:
        _list("Who has access:", _access() or ["nobody"])
        _list("Kept as they were before the restore:", outcome.kept)
        if outcome.doubt:
            say(
                f"The store could not know what was revoked after this backup, as {outcome.doubt}. "
                "Check the list, and use `wheelspin token revoke ID` or `wheelspin user set NAME --inactive`."
            )
        elif not outcome.kept:
            say("The store knew of nothing that was revoked after this backup.")
    if outcome.gone:
        say(f"These accounts are not in the backup, and are gone: {', '.join(outcome.gone)}.")
    if not accounts:
        say(f"The store has no accounts, so it is open to this machine alone. {people.FIRST_ADMIN}", err=True)
    elif not any(each.is_superuser and each.is_active and each.has_usable_password() for each in accounts):
        say(
            "No admin can sign in. Make one with `wheelspin user add NAME --admin`, or with "
            "`wheelspin user set NAME --admin --active` and `wheelspin user reset NAME`."
        )
    elif outcome.gone:
        say("An admin who lacks the password gets in with `wheelspin user reset NAME`.")
    if runs := outcome.undeleted:
        named = ", ".join(map(str, runs[:_RUNS_NAMED])) + (", …" if len(runs) > _RUNS_NAMED else "")
        say(
            f"The backup brought back {plural(len(runs), 'run')} that had been deleted here: {named}. "
            "`wheelspin delete` deletes a run, a project or a person's runs again."
        )


def _access() -> list[str]:
    lines = []
    for person in people.everyone().filter(is_active=True):
        rights = people.rights_of(person)
        reads = ", reads others' transcripts" if rights.sees_people else ""
        lines.append(f"{person}: {'admin' if rights.admin else 'member'}{reads}")
        tokens = Token.objects.filter(person=person).order_by("id")
        lines += [f"  token {each.id}, {each.scope}: {each.label}" for each in tokens]
    return lines + [f"whoever has the {describe(link)}" for link in invitations.pending().order_by("id")]


def _list(heading: str, lines: list[str]) -> None:
    if lines:
        say(heading)
    for line in lines:
        indent = len(line) - len(line.lstrip())
        say(f"  {' ' * indent}{on_one_line(line.lstrip())}")
