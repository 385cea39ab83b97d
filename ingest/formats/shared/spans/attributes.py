"""What a span's attributes mean: GenAI, OpenInference, OpenLLMetry, Vercel, ADK and Langfuse, in any mix."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from ingest.formats.shared.messages import identifier
from ingest.formats.shared.spans.content import first, parts, result_of
from ingest.formats.shared.spans.decoding import arguments_of
from ingest.formats.shared.spans.instructions import instructions_in
from ingest.formats.shared.spans.span import Content, Role, Span
from ingest.formats.shared.spans.usage import read_usage, tokens_of
from ingest.formats.shared.values import dig, mapping, mappings, parsed, string
from ingest.trace import Kind

_KIND_KEYS = (
    "langfuse.observation.type",
    "openinference.span.kind",
    "ai.operationId",
    "gen_ai.operation.name",
    "llm.request.type",
    "traceloop.span.kind",
)
_ROLES = {
    **dict.fromkeys(("generation", "llm", "chat", "completion", "text_completion"), Role.MODEL),
    **dict.fromkeys(("generate_content", "call_llm", "dogenerate", "dostream"), Role.MODEL),
    **dict.fromkeys(("tool", "execute_tool", "toolcall"), Role.TOOL),
    # Not turns of the conversation, though they have a model and usage.
    **dict.fromkeys(("embedding", "embeddings", "embed", "embedmany", "doembed"), Role.PLAIN),
    **dict.fromkeys(("rerank", "reranker"), Role.PLAIN),
}
_MODELS = (
    "langfuse.observation.model.name",
    "gen_ai.response.model",
    "ai.response.model",
    "llm.response.model_name",
    "llm.model_name",
    "llm.request.model_name",
    "gen_ai.request.model",
    "ai.model.id",
)
_PROVIDERS = ("gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system", "llm.system")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id")
_ANY_INPUT = ("langfuse.observation.input", "input.value", "traceloop.entity.input")
_ANY_OUTPUT = ("langfuse.observation.output", "output.value", "traceloop.entity.output", "gen_ai.output")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "gcp.vertex.agent.tool_call_args",
    *_ANY_INPUT,
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "gcp.vertex.agent.tool_response",
    *_ANY_OUTPUT,
)
_INPUTS = (
    "gen_ai.input.messages",
    "ai.prompt.messages",
    "llm.input_messages",
    "gen_ai.prompt",
    "gcp.vertex.agent.llm_request",
    "ai.prompt",
    "langfuse.trace.input",
    *_ANY_INPUT,
)
_DEFINITIONS = ("gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools")
_OUTPUTS = (
    "gen_ai.output.messages",
    "llm.output_messages",
    "gen_ai.completion",
    "gcp.vertex.agent.llm_response",
    "ai.response.text",
    "ai.response.object",
    *_ANY_OUTPUT,
)
# Not the trace's name, which is mostly its first span's, such as "chat gpt-4o".
_SERVICES = ("app.name", "gen_ai.agent.name")
# An SDK's stand-in for a name, or a name with an id in it, which would make a project of every trace.
_NO_NAME = re.compile(r"^unknown_service|[0-9a-f]{12}", re.IGNORECASE)
# OpenInference puts each item of a list under one of these names.
_ENVELOPES = ("message", "message_content", "tool_call")
# ADK adds this span beside those of tools that ran at once.
_SUMMARY_TOOLS = ("(merged tools)", "(merged)")


def _role(attributes: dict[str, Any], name: str) -> Role:
    kinds = [kind.rpartition(".")[2].lower() for key in _KIND_KEYS if (kind := string(attributes.get(key)))]
    if role := next((_ROLES[kind] for kind in kinds if kind in _ROLES), None):
        return role
    if name.startswith("execute_tool ") or "gen_ai.tool.name" in attributes:
        return Role.TOOL
    if not kinds and first(attributes, *_MODELS):
        return Role.MODEL
    return Role.WRAPPER if kinds or first(attributes, *_INPUTS) or tokens_of(attributes) else Role.PLAIN


def _nested(tree: dict[Any, Any]) -> Any:
    """Make objects and lists of a tree of names, in which a value lies under None."""
    if None in tree:
        return tree[None]
    if all(map(str.isdecimal, tree)):
        return [_nested(tree[index]) for index in sorted(tree, key=lambda index: (len(index), index))]
    return {name: _nested(branch) for name, branch in tree.items()}


def _value(attributes: dict[str, Any], name: str) -> Any:
    """Read an attribute, whether whole or flattened into dotted names."""
    tree: dict[Any, Any] = {}
    for key in [key for key in attributes if key.startswith(name)]:
        if (rest := key[len(name) + 1 :])[:1].isdecimal():
            branch = tree
            for word in rest.split("."):
                branch = branch if word in _ENVELOPES else branch.setdefault(word, {})
            branch.setdefault(None, attributes[key])
    return parsed(_nested(tree) or attributes.get(name))


def _parts(attributes: dict[str, Any], names: Iterable[str], role: str) -> tuple[Any, list[Content]]:
    """Give the first of these attributes that holds any content, and that content."""
    for name in names:
        if found := list(parts(value := _value(attributes, name), role)):
            return value, found
    return None, []


def _read_input(span: Span, attributes: dict[str, Any]) -> None:
    sent, history = _parts(attributes, _INPUTS, "user")
    new = list(takewhile(lambda part: part.kind is Kind.PROMPT or part.result is not None, reversed(history)))
    prompts = [part.text for part in new if part.kind is Kind.PROMPT]
    span.prompt = next((part.text for part in reversed(history) if part.kind is Kind.PROMPT), None)
    if span.role is Role.MODEL:
        span.follow_up = bool(prompts) and len(new) < len(history)
        span.prompts = sum(part.kind is Kind.PROMPT for part in history)
        span.results = [part for part in reversed(new) if part.result is not None]
        tools = next(filter(None, (_value(attributes, name) for name in _DEFINITIONS)), None)
        span.instructions = instructions_in(sent, attributes.get("gen_ai.system_instructions"), tools)


def _read_model(span: Span, attributes: dict[str, Any]) -> None:
    _, output = _parts(attributes, _OUTPUTS, "assistant")
    span.output = [part for part in output if part.kind is not Kind.PROMPT and part.result is None]
    if not span.requests:
        listed = parts(attributes.get("ai.response.toolCalls"), "assistant")
        span.output += [part for part in listed if part.kind is Kind.TOOL]
    span.response_id = string(first(attributes, "gen_ai.response.id", "ai.response.id"))


def _arguments(value: Any) -> Any:
    """Unwrap a tool's arguments.

    Decorators record a Python call, and Strands a message, around the arguments.
    """
    arguments = arguments_of(value)
    fields = mapping(arguments)
    if "kwargs" in fields and fields.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:
        return fields if fields.get("args") else fields["kwargs"]
    if "input_str" in fields:
        return fields.get("inputs") or arguments_of(fields["input_str"])
    if (messages := mappings(arguments)) and messages[0].get("role") == "tool":
        return parsed(messages[0].get("content"))
    return arguments


def _tool_run(span: Span, attributes: dict[str, Any], name: str) -> Content:
    tool = string(first(attributes, *_TOOL_NAMES))
    tool = tool or name.removeprefix("execute_tool ").removeprefix("running tool: ")
    call_id = identifier(first(attributes, *_CALL_IDS))
    ran = Content(Kind.TOOL, tool=tool, id=call_id, arguments=_arguments(first(attributes, *_ARGUMENTS)))
    if (result := first(attributes, *_RESULTS)) is not None:
        ran.result, ran.failed = result_of(result)
    # With content capture off, ADK writes an empty object for both.
    if attributes.get("gcp.vertex.agent.tool_response") == "{}" and not ran.arguments:
        ran.arguments = ran.result = None
    if span.error is not None:
        ran.result, ran.failed = ran.result or span.error or None, True
    return ran


def read_attributes(span: Span, name: str, attributes: dict[str, Any]) -> Span:
    """Fill in a span whose ids, times and error are known."""
    span.role = _role(attributes, name)
    if span.role is Role.PLAIN or attributes.get("gen_ai.tool.name") in _SUMMARY_TOOLS:
        return Span(Role.PLAIN, span.id, span.parent, span.start, span.end)
    if span.error is None and attributes.get("langfuse.observation.level") == "ERROR":
        span.error = string(attributes.get("langfuse.observation.status_message")) or ""
    if not span.error and (error_type := identifier(attributes.get("error.type"))):
        span.error = error_type
    span.name = string(attributes.get("gen_ai.agent.name")) or name or None
    names = (span.service, *(string(attributes.get(key)) for key in _SERVICES))
    span.service = next((found for found in names if found and not _NO_NAME.search(found)), None)
    if span.role is Role.TOOL:
        span.ran = _tool_run(span, attributes, name)
        return span
    _read_input(span, attributes)
    if span.role is Role.MODEL:
        _read_model(span, attributes)
    settings = parsed(attributes.get("llm.invocation_parameters"))
    span.model = string(first(attributes, *_MODELS)) or string(dig(settings, "model"))
    span.provider = (string(first(attributes, *_PROVIDERS)) or "").lower() or None
    read_usage(span, attributes)
    return span
