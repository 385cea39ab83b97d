"""Send a message by webhook or e-mail. Text from a trace is never markup, a link, a mention or a header."""

import html
import re
from collections.abc import Callable, Sequence

from django.conf import settings

from ingest.sources.certificates import distrust, trusted
from insights.notices import mail
from insights.notices.messages import Message
from insights.notices.refusals import Refusal, Undelivered
from insights.text.escaping import on_one_line

# Chat programs find mentions and addresses even in plain text. A space of no width hides them.
_NOTICED = re.compile(r"@|:(?=//)|\](?=\()|(?<=www)\.", re.IGNORECASE)


def configured() -> list[str]:
    targets = {"webhook": settings.NOTIFY_WEBHOOK, "e-mail": settings.NOTIFY_EMAILS}
    return [channel for channel, target in targets.items() if target]


def send(channel: str, message: Message, to: Sequence[str]) -> None:
    """Send by one channel, which for e-mail is to these addresses. Raises `Undelivered`."""
    if channel == "webhook":
        _post(message)
    else:
        mail.send(on_one_line(message.subject), as_text(message), to)


def reached(channel: str, to: Sequence[str], error: Undelivered) -> str:
    """Name those who got a message that others did not."""
    lacking = {address for refusal in error.refusals for address in refusal.to}
    return "" if channel == "webhook" else ", ".join(each for each in to if each not in lacking)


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
        answer = httpx.post(
            settings.NOTIFY_WEBHOOK, json=body, timeout=settings.NOTIFY_TIMEOUT, verify=trusted()
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # whose words may quote the address
        problem = distrust(error) or f"could not be reached ({type(error).__name__})"
        raise Undelivered(Refusal(f"the webhook {problem}")) from None
    except OSError as error:
        raise Undelivered(Refusal(f"the webhook was not tried: {error}")) from None
    if not answer.is_success:
        raise Undelivered(Refusal(f"the webhook answered {answer.status_code}"))
