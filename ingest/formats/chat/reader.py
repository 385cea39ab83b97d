"""Lists of chat messages, in whatever holds them. This is also the way in for any other agent."""

from collections.abc import Iterable, Iterator
from typing import Any

from ingest.formats.chat import tau
from ingest.formats.chat.bodies import body_of, request_messages
from ingest.formats.chat.ids import Names, opening_of, own_id
from ingest.formats.chat.request_log import RequestLog
from ingest.formats.shared.benchmarks import grade, labelled, repository_of
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.messages import add_messages, identifier, role_of, time_of
from ingest.formats.shared.settings import settings_in
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import (
    dollars,
    provider_in,
    spread_cost,
    spread_extras,
    spread_tokens,
    usage_in,
    usage_tokens,
)
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, number, parsed, string
from ingest.trace import Run
from ingest.trace.limits import Unreadable

_LISTS = ("messages", "conversations", "conversation", "trajectory")
_BATCHES = ("batch", "global_step", "training_step", "step")
_REWARDS = ("passed", "resolved", "reward", "score")
# Trainers keep what the model was given apart from what it wrote.
_HALVES = (("prompt", "completion"), ("input", "output"))


def _is_message(value: Any) -> bool:
    fields = ("content", "value", "tool_calls", "function_call", "call_id", "summary")
    return isinstance(value, dict) and role_of(value) is not None and any(name in value for name in fields)


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_message, value))


def _messages(record: dict[str, Any]) -> list[Any]:
    if "responses_create_params" in record:
        return request_messages(record["responses_create_params"]) + mappings(
            dig(record, "response", "output")
        )
    whole: list[Any] = next(
        (found for name in _LISTS if _is_conversation(found := parsed(record.get(name)))), []
    )
    return whole or _halves(record)


def _halves(record: dict[str, Any]) -> list[Any]:
    """Join a record's prompt and completion into messages.

    Two bare strings could be any data set: only a step and a reward show them to be a rollout.
    """
    is_rollout = _batch(record) is not None and any(name in record for name in _REWARDS)
    for given, written in ((record.get(first), record.get(second)) for first, second in _HALVES):
        if _is_conversation(given) and _is_conversation(written):
            return [*mappings(given), *mappings(written)]
        if is_rollout and isinstance(written, str):
            prompt = mappings(given) or [{"role": "user", "content": given}]
            return [*prompt, {"role": "assistant", "content": written}]
    return []


def _records(values: Iterable[Any]) -> Iterator[Any]:
    """Give a file's records. Arrays of them are opened, and a bare conversation gets one of its own."""
    for value in values:
        for item in value if isinstance(value, list) and not _is_conversation(value) else [value]:
            yield {"messages": item} if isinstance(item, list) else item


def _kind(record: Any) -> str | None:
    if not isinstance(record, dict):
        return None
    if isinstance(record.get("traj"), list) and "reward" in record:
        return "tau"
    if isinstance(record.get("simulations"), list) and "info" in record:
        return "tau2"
    if "termination_reason" in record and "task_id" in record and "messages" in record:
        return "simulation"
    if "response" in record and _is_conversation(request_messages(record.get("request"))):
        return "request"
    if _messages(record):
        return "conversation"
    return "message" if _is_message(record) else None


def _batch(record: dict[str, Any]) -> int | None:
    found = (number(record.get(name, dig(record, "metadata", name))) for name in _BATCHES)
    return next((int(batch) for batch in found if batch is not None and 0 <= batch < 1 << 31), None)


def _gym(record: dict[str, Any]) -> str | None:
    is_gym = "responses_create_params" in record
    return (string(dig(record, "agent_ref", "name")) or "NeMo Gym") if is_gym else None


def _conversation_run(
    record: dict[str, Any], messages: Iterable[Any], source_id: str, file: TraceFile
) -> Run:
    response = mapping(record.get("response"))
    run = Run(
        string(record.get("agent")) or "chat",
        source_id,
        title=string(record.get("title")),
        cwd=string(record.get("cwd")),
        repository=string(record.get("repository")) or repository_of(record.get("instance_id")),
        service=string(record.get("project")) or _gym(record),
        branch=string(record.get("branch")),
        exit_status=string(record.get("exit_status")),
        passed=grade(next((record[name] for name in _REWARDS if name in record), None)),
        batch=_batch(record),
    )
    talk = Conversation(run, file.notes)
    talk.model = string(record.get("model") or response.get("model"))
    talk.provider = provider_in(record) or provider_in(response)
    talk.unsent.set_sizes(settings_in(body_of(record.get("responses_create_params")) or record))
    add_messages(talk, messages)
    if run.calls and not any(call.at for call in run.calls):
        run.calls[0].at = time_of(record) or time_of(response)
        if run.steps:
            run.steps[0].at = run.steps[0].at or run.calls[0].at
    usage = usage_in(record) or usage_in(response)
    spread_tokens(run, usage_tokens(usage, talk.model))
    spread_extras(run, usage, response or record)
    spread_cost(run, dollars(record.get("cost")))
    return run


def _logged_run(session: str | None, messages: list[dict[str, Any]], file: TraceFile) -> Iterator[Run]:
    """A log of one message a line. It grows, so its opening names it, and until then it is no run."""
    opening = opening_of(messages)
    if role_of(opening[-1]) == "assistant":
        record = {name: opening[0].get(name) for name in ("agent", "project", "repository", "cwd", "branch")}
        yield labelled(_conversation_run(record, messages, hash_of(opening), file), session)
    else:
        file.notes["messages with no reply yet"] += len(messages)


def recognises(file: TraceFile) -> bool:
    return any(map(_kind, _records(file.head)))


def read(file: TraceFile) -> Iterator[Run]:
    names, requests = Names(), RequestLog(file.notes)
    logs: dict[str | None, list[dict[str, Any]]] = {}
    for record in _records(file.records()):
        match _kind(record):
            case "tau":
                yield tau.trial_run(record, file)
            case "tau2":
                simulations = mappings(record["simulations"])
                if any(each.get("ticks") and not each.get("messages") for each in simulations):
                    raise Unreadable("tau2-bench voice results: only text simulations can be read")
                yield from (tau.simulation_run(each, record["info"], file) for each in simulations)
            case "simulation":
                yield tau.simulation_run(record, tau.info_beside(file), file)
            case "request":
                requests.add(record)
            case "conversation":
                messages = _messages(record)
                run = _conversation_run(record, messages, names.of(record, messages, _batch(record)), file)
                yield labelled(run, own_id(record))
            case "message":
                session = record.get("session_id", record.get("conversation_id", record.get("run_id")))
                logs.setdefault(identifier(session), []).append(record)
            case _:
                file.notes["records with no messages"] += 1
    yield from requests.runs()
    for name, log in logs.items():
        yield from _logged_run(name, log, file)
