"""What a model's name says by itself: its usual spelling, its family and version, and where it ran."""

import re
from functools import lru_cache
from typing import NamedTuple

LONGEST_NAME = 300  # longer than any ARN or Vertex path; what is longer names no model that we know

# Programs that serve a model from one's own hardware, as a word of a provider's name or of a prefix.
_LOCAL = re.compile(
    r"(?<![a-z])(?:ollama|lm.?studio|llama.?cpp|llama.?(?:file|server|swap)|vllm|sglang|local.?ai|o?mlx|gpt4all"
    r"|kobold.?cpp|oobabooga|docker.model.runner|lemonade|foundry.?local)(?![a-z])|^(?:local|oss|jan)$"
)
_CLOUD = re.compile(r"(?<![a-z])cloud(?![a-z])|ollama.(?:com|turbo)")
# Gateways, clouds and makers. Any other prefix may be all that tells two people's models apart.
_ROUTE = re.compile(
    r"litellm(?:_proxy)?|openrouter|vercel(?:_ai_gateway)?|portkey|helicone|opencode|github.copilot|bedrock(?:_converse)?"
    r"|converse|invoke|azure(?:.ai|.openai)?|vertex(?:.ai(?:_beta)?)?|models|responses|groq|cerebras|deepinfra"
    r"|together(?:.?ai)?|accounts|fireworks(?:.ai)?|huggingface|anthropic|openai|google|gemini|deepseek(?:-ai)?"
    r"|x.?ai|mistral(?:ai)?|moonshot(?:ai)?|z.?ai(?:-org)?|zhipuai|minimax(?:ai)?|qwen|meta(?:-llama)?|cohere"
)
# Nobody else can train these, so whatever stands before one is a route to it.
_CLOSED = re.compile(r"claude-|gpt-[3-9]|o\d(?:-|$)|gemini-|grok-")
_BEDROCK = re.compile(
    r"(?:(?:global|us|us-gov|eu|apac|au|jp|ca|in)\.)?"
    r"(?P<maker>anthropic|amazon|meta|mistral|openai|cohere|deepseek|qwen|google|xai|moonshot(?:ai)?|zai|minimax"
    r"|nvidia|writer|ai21)\.(?P<model>[a-z].*?)(?:-v?1:0|-v1)?(?::\d+k)?"
)
# Some frameworks write `provider:model`. No name here is also a model's, as `mistral` is in `mistral:7b`.
_BEFORE_A_COLON = re.compile(
    r"^(anthropic|openai(?:-chat|-responses)?|azure(?:_openai)?|bedrock(?:_converse)?|google[-_][a-z_]+|xai|groq"
    r"|openrouter|litellm|ollama):"
)
_CONTEXT_SIZE = re.compile(r"\[\d+[km]\]$")
_TIER = re.compile(r"(claude-.*)-(fast)|(.*):(batch)")  # as some gateways sell a tier
_SNAPSHOT = re.compile(
    r"(?:-v\d)?[-@](?P<day>20\d\d-?[01]\d-?[0-3]\d)(?:-v\d(?::\d)?)?$|@default$|[@:]latest$"
)
# These were replaced by another model under the same undated name.
_EARLIER_MODELS = {
    ("gpt-4o", "20240513"): "gpt-4o-2024-05-13",
    ("claude-3-5-sonnet", "20240620"): "claude-3-5-sonnet-20240620",
}
_GEMINI_BUILD = re.compile(r"(gemini-.*?)(?:-00\d|(?<=-preview)-\d\d-\d\d(?:\d\d)?)")
_CLAUDE = re.compile(
    r"claude-(?:(?P<before>[a-z]+)-)?(?P<major>\d\d?)(?:[.-](?P<minor>\d\d?))?(?(before)|-(?P<after>[a-z]+))"
    r"(?:-latest|-1m|-v\d(?::\d)?)?(?P<rest>-.*)?"
)
_DASHED_VERSION = re.compile(r"^((?:gpt|gemini|grok|glm)-\d)-(\d)(?=-|$)")
_VERSIONED = re.compile(r"(?P<head>[a-z-]+)(?P<version>\d\d?(?:[.-]\d\d?)?)(?P<tail>(?:-[a-z]+)*)")
_STAGES = ("preview", "exp")  # of a release: they name no other family
# No version has counted this far, so its digits stand apart: `gpt-41` is 4.1, and Grok 4.20 came before 4.3.
_RUN_TOGETHER = 20


class Release(NamedTuple):
    family: tuple[str, ...]  # the words of the name, without the version
    version: tuple[int, ...]


def is_local(name: str | None, provider: str | None) -> bool:
    """Tell whether the provider or a prefix says that the model ran on the user's own hardware."""
    *prefixes, model = as_requested(name or "").split("/")
    routes = [(provider or "").lower(), *prefixes]
    return any(map(_LOCAL.search, routes)) and not any(map(_CLOUD.search, [*routes, model]))


def is_on_bedrock(name: str) -> bool:
    return bool(_BEDROCK.fullmatch(name))


def as_requested(name: str) -> str:
    """Give a name in lower case, with `/` after its provider, and with no size of context such as `[1m]`."""
    return _BEFORE_A_COLON.sub(r"\1/", _CONTEXT_SIZE.sub("", name.strip().lower()))


@lru_cache(maxsize=4096)
def usual_name(name: str) -> str:
    """Give the one spelling that all of a model's spellings share. It does not depend on the price list."""
    if len(name) > LONGEST_NAME:
        return name.lower()
    *prefixes, model = as_requested(name).split("/")
    if bedrock := _BEDROCK.fullmatch(model):
        prefixes = []
        model = f"deepseek-{bedrock['model']}" if bedrock["maker"] == "deepseek" else bedrock["model"]
    model = model.removeprefix("databricks-")
    if _CLOSED.match(model) or "publishers" in prefixes:
        prefixes = []
    while prefixes and (_ROUTE.fullmatch(prefixes[0]) or _LOCAL.search(prefixes[0])):
        del prefixes[0]
    day = ""
    # A date on a model of one's own is what tells one checkpoint from the next.
    if (snapshot := _SNAPSHOT.search(model)) and (_CLOSED.match(model) or snapshot[0][0] != "-"):
        model, day = model[: snapshot.start()], (snapshot["day"] or "").replace("-", "")
    if build := _GEMINI_BUILD.fullmatch(model):
        model = build[1]
    model = _in_makers_form(model)
    return "/".join([*prefixes, _EARLIER_MODELS.get((model, day), model)]) or name.lower()


def _in_makers_form(model: str) -> str:
    """Write the version where and how the model's maker does."""
    claude = _CLAUDE.fullmatch(model)
    if not claude:
        return _DASHED_VERSION.sub(r"\1.\2", model).replace("gpt-35-", "gpt-3.5-")
    line, major, minor = claude["before"] or claude["after"], claude["major"], claude["minor"]
    version = major if minor in (None, "0") else f"{major}-{minor}"
    words = (version, line) if major == "3" else (line, version)
    return "-".join(("claude", *words)) + (claude["rest"] or "")


def split_tier(usual: str) -> tuple[str, str | None]:
    """Split a usual name into the model's own and the tier that it ends in, if any."""
    parts = _TIER.fullmatch(usual)
    return (parts[1] or parts[3], parts[2] or parts[4]) if parts else (usual, None)


def release_of(usual: str) -> Release | None:
    """Split a usual name into family and version, if it is made of nothing else."""
    parts = _VERSIONED.fullmatch(usual)
    if not parts:
        return None
    words = re.findall("[a-z]+", f"{parts['head']} {parts['tail']}")
    version: list[int] = []
    for number in map(int, re.findall(r"\d+", parts["version"])):
        version += divmod(number, 10) if number >= _RUN_TOGETHER else [number]
    padded = (*version, 0, 0)[:3]
    return Release(tuple(word for word in words if word not in _STAGES), padded)
