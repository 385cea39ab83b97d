"""Records as each coding agent writes them, and for each agent one log that has a little of everything."""

import json

from ingest.formats import recognise
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Kind
from tests.builder import START
from tests.logs import REFUSAL, iso, json_lines

CWD = "/home/dev/shop"


def read(path, content=None):
    """The runs in a file, which is first given this content (records, text or bytes), and its notes."""
    if content is not None:
        content = json_lines(content) if isinstance(content, list) else content
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = TraceFile(path, path.as_posix())
    return list(recognise(file).read(file)), file.notes


def only_run(folder, records):
    [run], notes = read(folder / "log.jsonl", records)
    assert not notes
    return run


def prompts(run):
    return [(step.author, step.text) for step in run.steps if step.kind is Kind.PROMPT]


def tools(run):
    return [step for step in run.steps if step.kind is Kind.TOOL]


def added(run):
    """For each model call, the tokens of its additions by name."""
    return [{each.name: each.tokens for each in call.added} for call in run.calls]


def words(tokens):
    """A text of this many estimated tokens."""
    return "word" * tokens


def endings(run):
    return [(step.outcome, step.exit_code, step.result) for step in tools(run)]


def timed(*records):
    return [{"timestamp": iso(START + second), **record} for second, record in enumerate(records)]


def claude(*records, **common):
    common = {"sessionId": "s1", "cwd": CWD, **common}
    links = ({"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None} for n in range(len(records)))
    return timed(*(common | link | record for link, record in zip(links, records, strict=True)))


def claude_user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def claude_says(call, block, output=5, model="claude-sonnet-4-5", usage=None, **fields):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": output, **(usage or {})}
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    message = {"id": call, "model": model, "usage": usage, "content": [block]}
    return {"type": "assistant", "message": message, **fields}


def claude_uses(call, tool_id, name="Bash", **arguments):
    return claude_says(call, {"type": "tool_use", "id": tool_id, "name": name, "input": arguments})


def claude_result(tool_id, content, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": tool_id, "content": content, "is_error": is_error}
    return claude_user([block], **fields)


def uuid7(millisecond):
    return f"019e0000-{millisecond:04x}-7000-8000-000000000000"


def codex(*records, thread=100, **header):
    return timed(codex_header(thread, **header), codex_line("turn_context", model="gpt-5"), *records)


def codex_header(thread, **fields):
    return codex_line("session_meta", id=uuid7(thread), cwd=CWD, **fields)


def codex_line(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_event(kind, **fields):
    return codex_line("event_msg", type=kind, **fields)


def codex_message(role, *texts):
    return codex_line("response_item", type="message", role=role, content=[{"text": text} for text in texts])


def codex_turn(millisecond, text):
    started = codex_event("task_started", turn_id=uuid7(millisecond))
    return started, codex_message("user", text), codex_event("user_message", message=text)


def codex_tool(call_id, name, arguments, output):
    return (
        codex_line(
            "response_item", type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments)
        ),
        codex_line("response_item", type="function_call_output", call_id=call_id, output=output),
    )


def codex_usage(output):
    return {
        "input_tokens": 100,
        "cached_input_tokens": 60,
        "output_tokens": output,
        "reasoning_output_tokens": 1,
    }


def codex_count(output, total):
    info = {"last_token_usage": codex_usage(output), "total_token_usage": {"total_tokens": total}}
    return codex_event("token_count", info=info)


def gemini(*records, **header):
    return timed({"sessionId": "s1", "projectHash": "0123456789ab", **header}, *records)


def gemini_user(key, text, **fields):
    return {"id": key, "type": "user", "content": [{"text": text}], **fields}


def gemini_says(key, text, *calls, **fields):
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 7, "tool": 2}
    message = {"id": key, "type": "gemini", "content": text, "model": "gemini-2.5-pro", "tokens": tokens}
    return message | {"toolCalls": list(calls), **fields}


def gemini_tool(tool_id, status="success", name="run_shell_command", args=None, **response):
    result = [{"functionResponse": {"id": tool_id, "response": response}}] if response else None
    return {
        "id": tool_id,
        "name": name,
        "args": args or {"command": "make"},
        "status": status,
        "result": result,
    }


def copilot(*events):
    start = copilot_event("session.start", sessionId="s1", context={"cwd": CWD, "repository": "acme/shop"})
    return timed(*({"id": f"e{n}", **event} for n, event in enumerate([start, *events])))


def copilot_event(kind, agent=None, **data):
    return {"type": kind, "data": data} | ({"agentId": agent} if agent else {})


def copilot_says(text, output=5, model="gpt-5", **data):
    return copilot_event("assistant.message", content=text, outputTokens=output, model=model, **data)


def copilot_tool(tool_id, name="bash", **ending):
    arguments = {"command": "make"}
    return (
        copilot_says("", toolRequests=[{"toolCallId": tool_id, "name": name, "arguments": arguments}]),
        copilot_event("tool.execution_start", toolCallId=tool_id, toolName=name, arguments=arguments),
        copilot_event("tool.execution_complete", toolCallId=tool_id, **ending),
    )


def copilot_shutdown(sent, output, read=0, written=0):
    usage = {
        "inputTokens": sent,
        "outputTokens": output,
        "cacheReadTokens": read,
        "cacheWriteTokens": written,
    }
    return copilot_event("session.shutdown", modelMetrics={"gpt-5": {"usage": usage}})


def pi(*entries, **header):
    return timed({"type": "session", "id": "s1", "cwd": CWD, **header}, *entries)


def pi_message(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def pi_says(*blocks, stop="stop"):
    usage = {
        "input": 3,
        "cacheRead": 100,
        "cacheWrite": 20,
        "output": 5,
        "reasoning": 2,
        "cost": {"total": 0.5},
    }
    return pi_message(
        "assistant", list(blocks), model="gpt-5", provider="openai", usage=usage, stopReason=stop
    )


def pi_tool(tool_id, result, is_error=False):
    return (
        pi_says({"type": "toolCall", "id": tool_id, "name": "bash", "arguments": {"command": "make"}}),
        pi_message("toolResult", [{"type": "text", "text": result}], toolCallId=tool_id, isError=is_error),
    )


def opencode(*messages, **about):
    info = {
        "id": "ses_1",
        "directory": CWD,
        "title": "Mend the build",
        "version": "1.14.0",
        "time": {},
        **about,
    }
    numbered = [
        {
            "info": {"id": f"msg_{info['id']}_{n}", "time": {"created": int(START + n) * 1000}, **fields},
            "parts": parts,
        }
        for n, (fields, parts) in enumerate(messages)
    ]
    return {"info": info, "messages": numbered}


def opencode_text(text, **fields):
    return {"type": "text", "text": text, **fields}


def opencode_user(*parts):
    return {"role": "user"}, list(parts)


def opencode_tokens(**fields):
    return {"input": 3, "output": 10, "reasoning": 4, "cache": {"read": 100, "write": 20}, **fields}


def opencode_says(*parts, **fields):
    message = {"role": "assistant", "modelID": "gpt-5", "providerID": "openai", "tokens": opencode_tokens()}
    return message | {"cost": 0, **fields}, list(parts)


def opencode_tool(tool="bash", status="completed", **state):
    return {"type": "tool", "tool": tool, "state": {"status": status, "input": {"command": "make"}, **state}}


ASK = "Mend the café's build 🙂"
_PROGRESS = {"type": "agent_progress", "agentId": "a1", "message": claude_says("m9", "Looked.", uuid="c1")}
_CONTEXT = f"<session_context>Workspace Directories:**\n  - {CWD}\n</session_context>"
_EXITED = "Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nno rule"

LOGS = {
    "claude-code": claude(
        {"type": "ai-title", "aiTitle": "Mend the build"},
        claude_user(ASK, origin={"kind": "human"}, gitBranch="main"),
        claude_says("m1", {"type": "thinking", "thinking": "Try make."}, 1),
        claude_uses("m1", "t1", command="make"),
        claude_result("t1", "Exit code 2\nno rule", True),
        claude_result("t2", [{"type": "text", "text": "Done"}], toolUseResult={"agentId": "a1"}),
        claude_uses("m2", "t2", "Task", prompt="Look"),
        {"type": "progress", "data": _PROGRESS},
        claude_user("Look", isSidechain=True, parentUuid=None),
        claude_uses("m3", "t3", command="rm -r out"),
        claude_result("t3", f"{REFUSAL} the user said:\nKeep it", True),
        {"type": "system", "subtype": "compact_boundary"},
        claude_user("So far.", isCompactSummary=True),
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "Go"},
        },
        claude_says("m4", "Mended.", usage={"iterations": [{"type": "advisor_message", "output_tokens": 2}]}),
    ),
    "codex": codex(
        codex_header(50),
        *codex_turn(60, "Inherited"),
        codex_count(9, 109),
        *codex_turn(110, ASK),
        codex_line("response_item", type="reasoning", summary=[{"text": "Try make."}]),
        *codex_tool("t1", "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n"),
        codex_count(5, 214),
        *codex_tool("t2", "write_stdin", {"session_id": 7, "chars": ""}, _EXITED),
        *codex_tool("t3", "shell", {"command": ["ls"]}, '{"output":"a","metadata":{"exit_code":0}}'),
        codex_event("patch_apply_end", call_id="t3", success=True),
        codex_line("compacted", message="So far."),
        codex_message("assistant", "Mended."),
        codex_line("token_usage_record", response_id="r1", usage=codex_usage(6)),
        forked_from_id=uuid7(50),
    ),
    "gemini-cli": gemini(
        {"$set": {"messages": [gemini_user("c", _CONTEXT)]}},
        gemini_user("u1", ASK),
        gemini_says("g1", "", tokens=None, thoughts=[{"subject": "Plan", "description": "Try make."}]),
        gemini_says("g1", "", gemini_tool("t1", output="Output: no rule\nExit Code: 2"), gemini_tool("t2")),
        {"id": "u2", "type": "user", "content": gemini_tool("t2", output="Output: fine")["result"]},
        {"$rewindTo": "u1"},
        {"id": "i1", "type": "info", "content": "Request cancelled."},
        gemini_says("g2", "Mended."),
        {"$set": {"summary": "Mend the build", "messages": [gemini_user("u3", "<scratchpad>So far.")]}},
    ),
    "copilot-cli": copilot(
        copilot_event("session.model_change", newModel="gpt-5"),
        copilot_event("user.message", content=ASK),
        *copilot_tool("t1", success=True, result={"content": "no rule\n<exited with exit code 2>"}),
        copilot_shutdown(100, 5),
        *copilot_tool("t2", "task", success=False, error={"message": "No.", "code": "denied"}),
        copilot_event("subagent.started", "t2", toolCallId="t2", model="gpt-5"),
        copilot_says("Looked.", agent="t2", reasoningText="Look first."),
        copilot_event("permission.completed", toolCallId="t2", result={"kind": "approved"}),
        copilot_event("session.compaction_complete", compactionTokensUsed={"inputTokens": 9}),
        copilot_event("abort"),
        copilot_shutdown(400, 15, read=50),
    ),
    "pi": pi(
        pi_message("user", ASK, timestamp=int(START) * 1000),
        *pi_tool("t|1", "no rule\n\nCommand exited with code 2", True),
        {"type": "compaction", "summary": "So far."},
        pi_message("bashExecution", None, command="ls"),
        {"type": "session_info", "name": "Mend the build"},
        pi_says(
            {"type": "thinking", "thinking": "Done?"}, {"type": "text", "text": "Mended."}, stop="aborted"
        ),
    ),
    "opencode": [
        opencode(
            opencode_user(opencode_text(ASK), opencode_text("A file.", synthetic=True)),
            opencode_says(
                {"type": "reasoning", "text": "Try make.", "time": {"start": int(START) * 1000}},
                opencode_tool(output="no rule", metadata={"exit": 2}),
                opencode_tool(
                    "task", "error", error="Tool execution aborted", metadata={"sessionId": "ses_2"}
                ),
                {"type": "step-finish", "tokens": opencode_tokens(total=137), "cost": 0.5},
            ),
            opencode_says(opencode_text("So far."), summary=True),
            opencode_says(opencode_text("Mended."), error={"name": "MessageAbortedError"}),
        )
    ],
}
