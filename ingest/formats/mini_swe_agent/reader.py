"""mini-swe-agent's `.traj.json`: one shell, driven by fenced commands (1.x) or by tool calls (2.x)."""

from collections.abc import Iterator
from typing import Any

from ingest.formats.mini_swe_agent import FORMAT_ERROR, SOURCE
from ingest.formats.shared.benchmarks import repository_of
from ingest.formats.shared.companions import reported_grade
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.messages import add_reply, content_text, role_of, time_of
from ingest.formats.shared.textual import shell_result, written_calls
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars, spread_cost
from ingest.formats.shared.values import dig, exit_code, hash_of, mapping, mappings, parsed, string
from ingest.trace import Author, Kind, Outcome, Run

_MALFORMED = ("Please always provide EXACTLY", "Format error:", "Invalid tool payload")
_BY_A_PERSON = ("The user added a new task", "Interrupted by user")
_TIMED_OUT = "The last command <command>"
_REJECTED = "Command not executed"
_NOT_RUN = "action was not executed"
_SHOWN = ("output", "output_head", "warning", "output_tail", "exception_info")


def _is_trajectory(record: Any) -> bool:
    named = (string(dig(record, "trajectory_format")) or "").startswith(SOURCE.name)
    # The earliest versions name neither the format nor themselves.
    info = mapping(dig(record, "info"))
    is_early = "mini_version" in info or {"exit_status", "model_stats"} <= info.keys()
    return isinstance(dig(record, "messages"), list) and (named or is_early)


def _is_reply(message: dict[str, Any]) -> bool:
    return message.get("role") == "assistant" or message.get("object") == "response"


def _add_call(talk: Conversation, message: dict[str, Any]) -> None:
    extra = mapping(message.get("extra"))
    response = mapping(extra.get("response")) or message
    talk.at = talk.at or time_of(response)
    cost = dollars(extra.get("cost") or dig(response, "usage", "cost"))
    talk.billed_call(string(response.get("model")), response.get("usage"), cost, response)


def _add_reply(talk: Conversation, message: dict[str, Any]) -> None:
    _add_call(talk, message)
    talk.say(string(message.get("reasoning_content")) or "", Kind.THOUGHT)
    items = [message, *(item for item in mappings(message.get("output")) if item.get("type") == "message")]
    text = "".join(content_text(item.get("content")) for item in items)
    written = written_calls(text)
    # With no command or several, the harness runs nothing.
    only = written[0] if len(written) == 1 else None
    talk.say((text.replace(only.written, "") if only else text).strip().removeprefix("THOUGHT:"))
    if "actions" in mapping(message.get("extra")):
        for action in mappings(message["extra"]["actions"]):
            _add_action(talk, action)
    elif message.get("tool_calls"):
        add_reply(talk, {"role": "assistant", "tool_calls": message["tool_calls"]})
    elif only:
        talk.tool(only.tool, only.arguments)


def _add_action(talk: Conversation, action: dict[str, Any]) -> None:
    call_id = string(action.get("tool_call_id"))
    if "command" in action:
        talk.tool("bash", {"command": action["command"]}, call_id)
    else:  # a fork's own tool
        given = {name: value for name, value in action.items() if name != "tool_call_id"}
        tool = string(given.get("tool") or given.get("name"))
        talk.tool(tool, parsed(given.get("arguments", given.get("args", given))), call_id)


def _shell_result(text: str) -> tuple[str, int | None]:
    """Give the output and the exit code, from the tags or the JSON that the stock templates put them in."""
    fields = mapping(parsed(text))
    if "returncode" not in fields or not fields.keys() & {"output", "output_head"}:
        return shell_result(text)
    shown = (string(fields.get(name)) for name in _SHOWN)
    return "\n".join(filter(None, shown)), exit_code(fields["returncode"])


def _add_answer(talk: Conversation, message: dict[str, Any], is_farewell: bool) -> None:
    """What came back after a reply: a result, a complaint about its form, or a person's words."""
    extra = mapping(message.get("extra"))
    call_id = string(message.get("tool_call_id") or message.get("call_id"))
    text = content_text(message.get("content", message.get("output")))
    output, code = _shell_result(text)
    interrupt = string(extra.get("interrupt_type")) or ""
    if extra.get("response") or "model_response" in extra:
        _add_call(talk, message)
    if interrupt == "UserRejection" or text.startswith(_REJECTED):
        while talk.waits_for(waiting := talk.first_unanswered()):
            talk.result(waiting, text, Outcome.DECLINED)
    elif is_farewell:
        return
    elif interrupt == "FormatError" or text.startswith(_MALFORMED):
        _add_format_error(talk, text, extra)
    elif interrupt.startswith("User") or text.startswith(_BY_A_PERSON):
        talk.prompt(text)
    elif extra.get("exception_info") == _NOT_RUN:
        # A person stopped it, or it is the command that hands the work in.
        talk.result(call_id, _NOT_RUN, Outcome.DECLINED)
    elif call_id or (talk.waits_for(None) and not interrupt):
        failed = extra.get("exception_info") or text.startswith(_TIMED_OUT)
        code = exit_code(extra.get("returncode")) if code is None else code
        talk.result(call_id, output, Outcome.ERROR if failed else Outcome.UNKNOWN, code)
    else:
        talk.prompt(text, Author.HARNESS)


def _add_format_error(talk: Conversation, complaint: str, extra: dict[str, Any]) -> None:
    """Add a failed step for a malformed reply, which was paid for, unless we took a command from it."""
    reply = "".join(step.text for step in talk.run.steps[-1:] if step.kind is Kind.REPLY)
    if not talk.waits_for(None):
        # Since 2.0 such a reply is no message, and only the complaint holds it.
        choices = mappings(dig(extra, "response", "choices"))
        held = extra.get("model_response") or (dig(choices[0], "message", "content") if choices else None)
        talk.tool(FORMAT_ERROR, {"reply": reply or content_text(held)})
    talk.result(None, complaint, Outcome.ERROR)
    # Of several commands, the first is that step, and the rest were cancelled with it.
    for call in written_calls(reply)[1:]:
        talk.tool(call.tool, call.arguments)
        talk.result(None, complaint, Outcome.DECLINED)


def _mark(messages: list[dict[str, Any]], first_reply: int | None) -> str:
    """Hash what is particular to one run.

    Reruns share the instance id and the task. The first response's id and time tell them apart.
    """
    if first_reply is not None:
        extra = mapping(messages[first_reply].get("extra"))
        response = mapping(extra.get("response"))
        stamps = (response.get("id"), time_of(response), time_of(extra))
        if any(stamps):
            return hash_of(stamps, [message.get("content") for message in messages[: first_reply + 1]])
    return hash_of(messages)


def _run(record: dict[str, Any], file: TraceFile) -> Run | None:
    info, messages = mapping(record.get("info")), mappings(record["messages"])
    status, instance = string(info.get("exit_status")), string(record.get("instance_id"))
    first = next(
        (n for n, each in enumerate(messages) if _is_reply(each) or dig(each, "extra", "response")), None
    )
    if first is None and not status:
        file.notes["runs with no reply yet"] += 1
        return None
    mark = _mark(messages, first)
    repository = repository_of(instance)
    run = Run(
        SOURCE.name, f"{instance}-{mark}" if instance else mark, repository=repository, exit_status=status
    )
    run.service = None if repository else SOURCE.name
    run.passed = reported_grade(file, instance)
    run.cwd = string(dig(info, "config", "environment", "cwd"))
    talk = Conversation(run, file.notes)
    talk.model = string(dig(info, "config", "model", "model_name"))
    template = string(dig(info, "config", "agent", "instance_template"))
    for position, message in enumerate(messages):
        talk.at = time_of(mapping(message.get("extra"))) or time_of(message)
        role = role_of(message)
        if _is_reply(message):
            _add_reply(talk, message)
        elif role == "user" and not run.steps:
            talk.prompt(talk.task_in(content_text(message.get("content")), template))
        elif role in ("user", "tool"):
            # 1.x ends on a user message that holds the submission or the reason for stopping.
            is_last = position == len(messages) - 1 and role == "user" and "extra" not in message
            _add_answer(talk, message, is_farewell=is_last and status is not None)
        elif role == "system":
            talk.instruct(content_text(message.get("content")))
        elif message.get("role") != "exit":
            file.notes["unknown messages"] += 1
    spread_cost(run, dollars(dig(info, "model_stats", "instance_cost")))
    return run


def recognises(file: TraceFile) -> bool:
    return any(map(_is_trajectory, file.first_entries))


def read(file: TraceFile) -> Iterator[Run]:
    for record in file.entries():
        if not _is_trajectory(record):
            file.notes["unknown records"] += 1
        elif run := _run(record, file):
            yield run
