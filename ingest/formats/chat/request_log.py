"""Join recorded requests to a model into runs. Each request repeats the conversation so far.

Windows of a log join if each has two times or more, and the later one's history repeats the earlier one's
replies.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ingest.formats.chat.bodies import body_of, facts_of, reply_of, request_messages
from ingest.formats.shared.additions import HISTORY
from ingest.formats.shared.benchmarks import labelled
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.messages import add_messages, add_response, role_of, time_of
from ingest.formats.shared.provider_tools import ARGUMENTS, HOLDERS, is_hosted_output, is_setting
from ingest.formats.shared.settings import settings_in
from ingest.formats.shared.usage import usage_in, usage_tokens
from ingest.formats.shared.values import dig, hash_of, string
from ingest.trace import Run

_IMAGES = ("image", "image_url", "input_image")
_READ_SINCE = (*HOLDERS, *ARGUMENTS, "refusal")


def _as_first_read(message: dict[str, Any]) -> dict[str, Any]:
    """Leave out what release 0.1.0 did not read, since the ids of stored runs are made from a gist."""
    message = {name: value for name, value in message.items() if name not in _READ_SINCE}
    if not isinstance(content := message.get("content"), list):
        return message
    named = [f"[{part['type']}]" if dig(part, "type") in _IMAGES else part for part in content]
    return {**message, "content": named}


def gist(messages: list[dict[str, Any]]) -> list[Any]:
    """What these messages say, however it is spelled: clients move cache marks and drop empty fields."""
    talk = Conversation(Run("", ""), Counter())
    add_messages(talk, map(_as_first_read, messages))
    return [(step.text, step.tool, step.arguments) for step in talk.run.steps if step.kind != "thought"]


def _prefix_marks(messages: list[dict[str, Any]]) -> list[str]:
    """Hash each beginning of a list of messages, from none to all."""
    marks = [""]
    for message in messages:
        role = role_of(message)
        marks.append(hash_of(marks[-1], role, gist([message])))
    return marks


class RequestLog:
    def __init__(self, notes: Counter[str]) -> None:
        self._runs: list[tuple[Run, str]] = []  # each with the mark of what it was first asked
        self._notes = notes
        self._openings: Counter[str] = Counter()
        # By the mark of their latest request, and then by what the model answered to it.
        self._open: dict[str, dict[str, list[Conversation]]] = {}
        self._by_response: dict[str, Conversation] = {}
        self._hosted: set[str | None] = set()  # the ids of results that came within a response

    def add(self, record: dict[str, Any]) -> None:
        request, response = body_of(record.get("request")), body_of(record.get("response"))
        messages, reply = request_messages(request), reply_of(response)
        if not reply and not usage_tokens(usage_in(response)):
            self._notes["requests with no reply"] += 1
            return
        marks = _prefix_marks(messages)
        if talk := self._by_response.pop(string(request.get("previous_response_id")) or "", None):
            known = 0
        else:
            talk, known = self._continued(messages, marks) or (
                self._begin(record, response, messages, marks),
                0,
            )
        talk.model = string(request.get("model") or request.get("modelId") or record.get("model"))
        talk.unsent.set_sizes(settings_in(request))
        if request.get("previous_response_id") and not talk.run.calls:
            talk.unsent.add_tokens(HISTORY)
        add_messages(talk, messages[known:])
        add_response(talk, facts_of(record, response), reply)
        self._hosted.update(string(item.get("id")) for item in reply if role_of(item) == "tool")
        self._open.setdefault(marks[-1], {}).setdefault(hash_of(gist(reply)), []).append(talk)
        if response_id := string(response.get("id")):
            self._by_response[response_id] = talk

    def runs(self) -> Iterator[Run]:
        """Give the runs. The label lets a log that begins in mid-conversation join the one before it.

        Only times tell that from another attempt at the same task, so a run without them gets none.
        """
        for run, asked in self._runs:
            is_timed = len({step.at for step in run.steps if step.at}) > 1
            yield labelled(run, asked, is_shared=True) if is_timed else run

    def _continued(self, messages: list[dict[str, Any]], marks: list[str]) -> tuple[Conversation, int] | None:
        """The conversation that this request goes on with, and how many of its messages that holds."""
        # An opening request sent again is a new attempt; a later one sent again is a retry.
        has_history = any(role_of(message) == "assistant" for message in messages)
        for length in range(len(messages) - (not has_history), 0, -1):
            if answers := self._open.get(marks[length]):
                end = length
                while end < len(messages) and self._is_from_provider(messages[end]):
                    end += 1
                echoed = hash_of(gist(messages[length:end]))
                answer = echoed if echoed in answers else next(reversed(answers))
                talk = answers[answer].pop()
                if not answers[answer]:
                    del answers[answer]
                return talk, end
        return None

    def _is_from_provider(self, message: dict[str, Any]) -> bool:
        """Whether a message of a request can have been part of a response."""
        is_hosted = is_hosted_output(message) or (string(message.get("id")) or "") in self._hosted
        return (
            is_hosted
            or is_setting(message)
            or role_of(message) == "assistant"
            or message.get("type") == "program"
        )

    def _begin(
        self,
        record: dict[str, Any],
        response: dict[str, Any],
        messages: list[dict[str, Any]],
        marks: list[str],
    ) -> Conversation:
        asked = next((n for n, message in enumerate(messages) if role_of(message) == "assistant"), -1)
        opening = hash_of(marks[-1], response.get("id"), reply_of(response), time_of(record))
        self._openings[opening] += 1
        project = string(record.get("project") or dig(record, "metadata", "project"))
        run = Run("chat", hash_of(opening, self._openings[opening]), service=project)
        self._runs.append((run, marks[asked]))
        return Conversation(run, self._notes)
