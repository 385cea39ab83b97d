"""Ask the model that the user named, at an OpenAI-compatible endpoint."""

import asyncio
import re
from typing import Annotated, NamedTuple

import httpx
import msgspec
from msgspec import Meta, Struct

from insights.text.phrases import clip

MOST_REPLY_BYTES = 2_000_000  # many times the longest reply that a model writes
_INSTRUCTIONS = (
    "You advise a team on what its AI agents waste. Answer the digest with one JSON object and nothing else: "
    '{"recommendations": [{"title": "...", "text": "...", "estimated_tokens_saved": 0}]}. '
    "In a guardrail for a loop, quote the looped call."
)
_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class AdviceFailed(Exception):
    """The message says why, in one line."""


class Endpoint(NamedTuple):
    url: str
    model: str
    key: str
    seconds: float


class Reply(Struct, frozen=True):
    title: Annotated[str, Meta(min_length=1)]
    text: str
    estimated_tokens_saved: Annotated[float, Meta(ge=0, le=1e15)]


class _Replies(Struct):
    recommendations: list[Reply]


class _Message(Struct):
    content: str


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


def ask(endpoint: Endpoint, brief: str) -> list[Reply]:
    try:
        # A limit on the whole exchange, which a reply that trickles in cannot stretch.
        body = asyncio.run(asyncio.wait_for(_post(endpoint, brief), endpoint.seconds))
    except TimeoutError:
        raise AdviceFailed(
            f"the model did not answer within {endpoint.seconds:g} s (WHEELSPIN_ADVISE_TIMEOUT)"
        ) from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise AdviceFailed("WHEELSPIN_ADVISE_URL must be an address like http://localhost:11434/v1") from None
    except (UnicodeError, httpx.LocalProtocolError):
        raise AdviceFailed(
            "WHEELSPIN_ADVISE_KEY or WHEELSPIN_ADVISE_URL holds a character that cannot be sent"
        ) from None
    except httpx.HTTPError as error:
        raise AdviceFailed(f"cannot reach the model: {str(error) or type(error).__name__}") from None
    return _read(body)


async def _post(endpoint: Endpoint, brief: str) -> bytes:
    url = httpx.URL(endpoint.url)
    url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
    messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": brief}]
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    body = bytearray()
    async with (
        httpx.AsyncClient(timeout=None, headers=headers) as client,
        client.stream("POST", url, json={"model": endpoint.model, "messages": messages}) as response,
    ):
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MOST_REPLY_BYTES:
                raise AdviceFailed(f"the model's reply is over {MOST_REPLY_BYTES:,} bytes")
    if not response.is_success:
        said = body.decode(errors="replace")
        said = said.replace(endpoint.key, "[key]") if endpoint.key else said
        raise AdviceFailed(
            f"the endpoint answered {response.status_code}: {clip(said, 200) or response.reason_phrase}"
        )
    return bytes(body)


def _read(body: bytes) -> list[Reply]:
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise AdviceFailed(f"the endpoint's reply is not a chat completion: {error}") from None
    # Models wrap their JSON in a fence or a sentence, or give the list alone.
    text = _THOUGHT.sub("", choice.message.content)
    start = re.search(r"\{|\[\s*[{\]]", text)
    end = max(text.rfind("}"), text.rfind("]"))
    decoder = msgspec.json.Decoder(_Replies | list[Reply], strict=False)
    try:
        replies: _Replies | list[Reply] = decoder.decode(text[start.start() : end + 1] if start else text)
    except (msgspec.DecodeError, RecursionError) as error:
        why = "it was cut off at the model's limit" if choice.finish_reason == "length" else error
        raise AdviceFailed(f"the model's reply is not a list of recommendations: {why}") from None
    return replies if isinstance(replies, list) else replies.recommendations
