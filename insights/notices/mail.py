"""Hand one mail to the mail server, and find out who did not get it."""

import smtplib
import ssl
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address

from ingest.sources.certificates import distrust
from insights.notices.refusals import Refusal, Undelivered
from insights.text.escaping import on_one_line

_CLOSING = 421  # the server hangs up, so nobody gets the mail, whichever address it was answering
_REPLY_CHARACTERS = 200


def send(subject: str, body: str, to: Sequence[str]) -> None:
    """Send to these of the team's addresses. The mail names them all, so a late copy is like the others."""
    spelt = {each: spelling for each in settings.NOTIFY_EMAILS if (spelling := _spelling(each))}
    mail = EmailMessage(subject, body, to=list(spelt), headers={"Auto-Submitted": "auto-generated"})
    refusals = [Refusal(f"{each} is not an e-mail address", True, [each]) for each in to if each not in spelt]
    if valid := {each: spelt[each] for each in to if each in spelt}:
        refusals += _hand_over(mail, valid)
    if refusals:
        raise Undelivered(*refusals)


def _spelling(address: str) -> str | None:
    """Spell an address as SMTP wants it, if it is one."""
    try:
        return sanitize_address(address, "utf-8")
    except ValueError:
        return None


def _hand_over(mail: EmailMessage, to: dict[str, str]) -> list[Refusal]:
    """Django connects and logs in. Its own `send` would not say which addresses were refused."""

    def for_all(why: str, is_final: bool = False) -> list[Refusal]:
        return [Refusal(f"the mail to {', '.join(to)} was not sent: {why}", is_final, list(to))]

    if not (sender := _spelling(mail.from_email)):
        return for_all("WHEELSPIN_EMAIL_FROM is not an e-mail address", True)
    if not (settings.EMAIL_HOST_USER + settings.EMAIL_HOST_PASSWORD).isascii():
        return for_all("the login in WHEELSPIN_EMAIL_URL may have only ASCII characters", True)
    backend = EmailBackend()
    try:
        backend.open()
        assert backend.connection
        content = mail.message().as_bytes(linesep="\r\n")
        refused = backend.connection.sendmail(sender, list(dict.fromkeys(to.values())), content)
    except smtplib.SMTPRecipientsRefused as error:
        refused = error.recipients
        if closing := next((each for each in refused.values() if each[0] == _CLOSING), None):
            return for_all(f"the mail server answered {_reply(*closing)}")
    except OSError as error:  # which SMTP's own errors are too
        return for_all(
            _why(error), isinstance(error, smtplib.SMTPResponseException) and _is_final(error.smtp_code)
        )
    finally:
        with suppress(OSError):  # a mail that was taken stays taken
            backend.close()
    return [
        Refusal(f"the mail server refused {address} ({_reply(*reply)})", _is_final(reply[0]), [address])
        for address, spelling in to.items()
        if (reply := refused.get(spelling))
    ]


def _is_final(code: int) -> bool:
    return code // 100 == 5


def _why(error: OSError) -> str:
    server = f"the mail server {settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    if problem := distrust(error):
        return f"{server} {problem}"
    match error:
        case smtplib.SMTPAuthenticationError():  # without its words, which may quote the login
            return f"{server} refused the user name or password in WHEELSPIN_EMAIL_URL ({error.smtp_code})"
        case smtplib.SMTPSenderRefused():
            return f"{server} refused the sender {error.sender} ({_reply(error.smtp_code, error.smtp_error)})"
        case smtplib.SMTPResponseException():
            return f"{server} answered {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPNotSupportedError() | smtplib.SMTPServerDisconnected() | ssl.SSLError():
            return (
                f"{server} did not answer as expected ({error}). "
                "See whether WHEELSPIN_EMAIL_URL should begin with smtp://, smtp+tls:// or smtps://"
            )
    return f"{server} could not be used ({error.strerror or error})"


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    if settings.EMAIL_HOST_PASSWORD:
        text = text.replace(settings.EMAIL_HOST_PASSWORD, "…")
    return f"{code} {on_one_line(text)[:_REPLY_CHARACTERS]}".rstrip()
