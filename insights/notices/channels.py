"""Send a message by webhook or e-mail. Text from a trace is never markup, a link, a mention or a header."""

import html
import re
from collections.abc import Callable

from django.conf import settings
from django.core.mail import EmailMessage

from insights.notices.messages import Message
from insights.text.escaping import on_one_line

# Chat programs find mentions and addresses even in plain text. A space of no width hides them.
_NOTICED = re.compile(r"@|:(?=//)|\](?=\()|(?<=www)\.", re.IGNORECASE)


class Undelivered(Exception):
    """Says why, and never holds the webhook's address, which is a secret."""


def configured() -> list[str]:
    targets = {"webhook": settings.NOTIFY_WEBHOOK, "e-mail": settings.NOTIFY_EMAILS}
    return [channel for channel, target in targets.items() if target]


def send(channel: str, message: Message) -> None:
    {"webhook": _post, "e-mail": _mail}[channel](message)


def as_text(message: Message, escape: Callable[[str], str] = str) -> str:
    return "\n\n".join(
        "\n".join(f"{escape(on_one_line(text))} {link}".rstrip() for text, link in paragraph)
        for paragraph in message.paragraphs
    )


def _for_chat(text: str) -> str:
    return html.escape(_NOTICED.sub("\\g<0>\u200b", text), quote=False)


def _post(message: Message) -> None:
    import httpx

    body = {
        "text": f"{_for_chat(on_one_line(message.subject))}\n\n{as_text(message, _for_chat)}",
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }
    try:
        answer = httpx.post(settings.NOTIFY_WEBHOOK, json=body, timeout=settings.NOTIFY_TIMEOUT)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Undelivered(f"the webhook could not be reached ({type(error).__name__})") from None
    if not answer.is_success:
        raise Undelivered(f"the webhook answered {answer.status_code}")


def _mail(message: Message) -> None:
    mail = EmailMessage(
        on_one_line(message.subject),
        as_text(message),
        to=settings.NOTIFY_EMAILS,
        headers={"Auto-Submitted": "auto-generated"},
    )
    try:
        mail.send()
    except OSError as error:  # which SMTP's own errors are too
        raise Undelivered(f"the mail was not sent ({error})") from None
