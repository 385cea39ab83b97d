"""Small files in the shapes that benchmark harnesses write, and ways to read them."""

import base64
import json

from tests.ingest.reading import read_runs

TASK = "Dates before 1970 are parsed wrongly."
SECRET = "settings-that-must-not-be-kept"


def write(folder, name, *records):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def runs_in(folder, *records, name="trace.json"):
    return read_runs([write(folder, name, *records)])


def tools(run):
    return [step for step in run.steps if step.tool]


def outline(run):
    return [step.tool or step.kind.value for step in run.steps]


def cost(run):
    return sum(call.recorded_cost or 0 for call in run.calls)


def tokens(run, bucket="total"):
    return sum(getattr(call.tokens, bucket) for call in run.calls if call.tokens)


def user(text):
    return {"role": "user", "content": text}


def calling(call_id, name="lookup", arguments='{"id": 7}', **fields):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call], **fields}


def answer(call_id, text, **fields):
    return {"role": "tool", "tool_call_id": call_id, "content": text, **fields}


def chat():
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {**user(TASK), "timestamp": "2026-03-01T10:00:00Z"},
        calling("a", usage=usage, timestamp="2026-03-01T10:00:02Z"),
        answer("a", "no such row", is_error=True, timestamp="2026-03-01T10:00:05Z"),
        {"role": "assistant", "content": "It is missing."},
    ]
    return {"id": "r1", "agent": "helpdesk", "project": "billing", "model": "gpt-4o", "messages": messages}


def request_log():
    use = {"type": "tool_use", "id": "t1", "name": "lookup", "input": {"id": 7}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "gone", "is_error": True}
    history = [user(TASK), {"role": "assistant", "content": [use]}, user([result])]
    usage = {"input_tokens": 5, "cache_read_input_tokens": 50, "output_tokens": 2}
    return [
        {
            "request": {"headers": {"x-api-key": SECRET}, "body": {"model": "m", "messages": history[:sent]}},
            "response": {"body": {"id": f"m{sent}", "role": "assistant", "content": [said], "usage": usage}},
        }
        for sent, said in ((1, use), (3, {"type": "text", "text": "Gone."}))
    ]


def gym():
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]},
        {"type": "function_call", "id": "fc1", "call_id": "c1", "name": "lookup", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "found"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]
    response = {"model": "m", "output": output, "usage": {"input_tokens": 90, "output_tokens": 11}}
    return {
        "responses_create_params": {"input": [user(TASK)]},
        "response": response,
        "reward": 1.0,
        "step": 4,
    }


def tau():
    policy = {"role": "system", "content": "# Rail agent policy"}
    traj = [policy, user(TASK), calling("a"), answer("a", "Error: no seat"), user("###STOP###")]
    return [{"task_id": 3, "trial": 0, "reward": 0.0, "info": {"reward_info": None}, "traj": traj}]


def tau2():
    usage = {"prompt_tokens": 40, "completion_tokens": 4}
    own, theirs = ({"id": who, "name": f"{who}_tool", "arguments": {}} for who in ("agent", "phone"))
    messages = [
        {"role": "assistant", "content": "Hello!", "cost": 0},
        {**user(TASK), "usage": usage, "cost": 9},
        {"role": "assistant", "tool_calls": [own], "usage": usage, "cost": 0.25},
        {"role": "tool", "id": "agent", "content": "denied", "requestor": "assistant", "error": True},
        {"role": "user", "content": None, "tool_calls": [theirs]},
        {"role": "tool", "id": "phone", "content": "on", "requestor": "user", "error": False},
    ]
    simulation = {"id": "sim-1", "task_id": "1", "termination_reason": "max_steps", "messages": messages}
    info = {
        "agent_info": {"llm": "m", "llm_args": {"api_key": SECRET}},
        "environment_info": {"domain_name": "rail"},
    }
    return {"info": info, "simulations": [{**simulation, "agent_cost": 0.25, "reward_info": {"reward": 0}}]}


def _mini(messages, status="Submitted"):
    config = {
        "agent": {"instance_template": "Our rules.\nTask: {{task}}\nWork in {{cwd}} and be careful."},
        "model": {"model_name": "m", "model_kwargs": {"api_key": SECRET}},
    }
    opening = [
        {"role": "system", "content": "Use bash."},
        user(f"Our rules.\nTask: {TASK}\nWork in /x and be careful."),
    ]
    return {
        "info": {"exit_status": status, "config": config, "model_stats": {"instance_cost": 0.3}},
        "messages": opening + messages,
        "trajectory_format": "mini-swe-agent-1",
        "instance_id": "acme__dates-12",
    }


def mini_1(response_id="first"):
    extra = {"response": {"id": response_id, "usage": {"prompt_tokens": 50, "completion_tokens": 5}}}
    return _mini(
        [
            {"role": "assistant", "content": "THOUGHT: Test.\n\n```bash\npytest\n```", "extra": extra},
            user("<returncode>1</returncode>\n<output>\n1 failed\n</output>"),
            {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```", "extra": extra},
            user("Please always provide EXACTLY ONE action."),
            {"role": "assistant", "content": "```bash\necho done\n```", "extra": extra},
            user("diff --git a b"),
        ]
    )


def mini_2():
    """With the Responses API, whose turns have no role."""
    actions = [{"command": "ls", "tool_call_id": "a"}, {"command": "sleep 999", "tool_call_id": "b"}]
    usage = {"input_tokens": 50, "output_tokens": 5}
    result = {"type": "function_call_output", "output": "a.py"}
    complaint = {"interrupt_type": "FormatError", "cost": 0.2, "response": {"usage": usage}}
    return _mini(
        [
            {
                "object": "response",
                "usage": usage,
                "extra": {"actions": actions, "cost": 0.1, "timestamp": 1e9},
            },
            {**result, "call_id": "a", "extra": {"returncode": 0, "timestamp": 1e9 + 2}},
            {**result, "call_id": "b", "extra": {"returncode": -1, "exception_info": "timed out"}},
            {**user("No tool calls found."), "extra": complaint},
            {"role": "exit", "content": "", "extra": {}},
        ],
        "LimitsExceeded",
    )


def swe_agent(seconds=0.1234):
    config = {
        "problem_statement": {"id": "acme__dates-12", "text": TASK},
        "agent": {"model": {"name": "m", "api_key": SECRET}},
    }
    first = {"action": "str_replace_editor view /repo/a.py\n", "observation": "1\r\n2", "thought": "Look."}
    turns = [
        {**first, "execution_time": seconds, "state": {"working_dir": "/repo"}},
        {"action": "", "observation": "", "thought": "", "response": "I forgot the command."},
        {"action": "python a.py", "observation": "Traceback (most recent call last):", "thought": ""},
        {"action": "", "observation": "Exited (autosubmitted)", "thought": "Exit due to cost limit"},
    ]
    stats = {"instance_cost": 0.5, "total_cost": 40, "tokens_sent": 1001, "tokens_received": 70}
    info = {"exit_status": "submitted (exit_cost)", "model_stats": stats}
    return {"trajectory": turns, "history": [], "info": info, "replay_config": json.dumps(config)}


def classic_events(start="2026-03-01T10:00:00.123456"):
    def act(action, response, **args):
        reply = {"id": response, "model": "m", "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        return {
            "source": "agent",
            "action": action,
            "args": args,
            "tool_call_metadata": {"model_response": reply},
        }

    def saw(observation, cause, content, **extras):
        return {
            "source": "agent",
            "observation": observation,
            "cause": cause,
            "content": content,
            "extras": extras,
        }

    framed = f"Fix this.\n<issue_description>\n{TASK}\n</issue_description>\nSee <issue_description>."
    events = [
        {"source": "user", "action": "message", "args": {"content": framed}},
        {"source": "user", "action": "recall", "args": {"query": framed}},
        act("run", "r1", command="pytest", thought="Test first.", hidden=False),
        saw("run", 2, "1 failed", metadata={"exit_code": 1, "working_dir": "/repo"}),
        act("edit", "r1", path="a.py", command="create", file_text="x", impl_source="oh_aci"),
        saw("edit", 4, "ERROR:\nFile exists"),
        {"source": "agent", "action": "message", "args": {"content": "May I go on?"}},
        {"source": "user", "action": "message", "args": {"content": "Please continue working on the task."}},
        act("think", "r3", thought="Hmm."),
        saw("think", 8, "Logged."),
        act("finish", "r4", final_thought="Done."),
    ]
    return [{"id": n, "timestamp": start, **event} for n, event in enumerate(events)]


def metrics(*responses):
    usages = [{"response_id": name, "prompt_tokens": 200, "completion_tokens": 20} for name in responses]
    costs = [{"model": "default", "cost": 0.25} for _ in responses]
    return {"accumulated_cost": len(responses) / 4, "token_usages": usages, "costs": costs}


def classic_output():
    return {
        "instance_id": "acme__dates-12",
        "instruction": TASK,
        "history": classic_events(),
        "metrics": metrics("r1", "r2", "r3", "r4"),
        "metadata": {"llm_config": {"model": "m", "api_key": SECRET}},
        "report": {"resolved": True},
    }


def sdk_events():
    action = {"kind": "TerminalAction", "command": "pytest", "is_input": False}
    acting = {"kind": "ActionEvent", "tool_name": "terminal", "action": action, "summary": "Run the tests"}
    seen = {
        "content": [{"type": "text", "text": "1 failed"}],
        "is_error": False,
        "metadata": {"exit_code": 1},
    }
    events = [
        {"kind": "ConversationStateUpdateEvent", "value": {"api_key": SECRET}},
        {"kind": "MessageEvent", "source": "user", "llm_message": user([{"type": "text", "text": TASK}])},
        {**acting, "tool_call_id": "a", "llm_response_id": "r1"},
        {"kind": "ObservationEvent", "tool_call_id": "a", "observation": seen},
        {"kind": "Condensation", "summary": "So far."},
        {**acting, "tool_call_id": "b", "llm_response_id": "r2"},
        {"kind": "UserRejectObservation", "tool_call_id": "b", "rejection_reason": "No."},
    ]
    stamp = "2026-03-01T10:00:0{}"
    return [
        {"id": f"e-{n}", "timestamp": stamp.format(n), "source": "agent", **e} for n, e in enumerate(events)
    ]


def sdk_state():
    return {
        "id": "0a1b2c3d-0000-4000-8000-0123456789ab",
        "agent": {"llm": {"model": "m", "api_key": SECRET}},
        "execution_status": "stuck",
        "stats": {"usage_to_metrics": {"agent": metrics("r1", "r2"), "condenser": metrics("s1")}},
    }


def atif_step(source, message, *calls, results=(), **fields):
    made = [
        {"tool_call_id": f"t{n}", "function_name": name, "arguments": a} for n, (name, a) in enumerate(calls)
    ]
    return {
        "source": source,
        "message": message,
        "tool_calls": made,
        "observation": {"results": results},
        **fields,
    }


def atif(*steps, **fields):
    used = {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 10, "cost_usd": 0.5}
    failure = {
        "source_call_id": "t0",
        "content": "Exit code 2\nno such file\n\n[error] tool reported failure",
    }
    listing = {"source_call_id": "t0", "content": 'a.py\n\n[metadata] {"interrupted": false}'}
    steps = steps or (
        atif_step("user", TASK, timestamp="2026-03-01T10:00:00.123456789Z"),
        atif_step("agent", "Looking.", metrics=used, reasoning_content="Hmm."),
        atif_step("agent", "Executed Bash t0", ("Bash", {"command": "cat b"}), results=[failure]),
        atif_step("agent", "Executed Bash t0", ("Bash", {"command": "ls"}), results=[listing]),
    )
    agent = {"name": "coder", "model_name": "m"}
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": list(steps), **fields}


def trial_result():
    return {
        "task_name": "dates",
        "trial_name": "dates__Ab3dEf9",
        "source": "shell-bench",
        "config": {"agent": {"env": {"KEY": SECRET}}},
        "verifier_result": {"rewards": {"reward": 0.0}},
        "exception_info": {"exception_type": "AgentTimeoutError"},
    }


# Each makes a file that is whole by itself.
SAMPLES = (
    chat,
    request_log,
    gym,
    tau,
    tau2,
    mini_1,
    mini_2,
    swe_agent,
    classic_events,
    classic_output,
    sdk_events,
    atif,
)


def picture(shade):
    """A PNG's header for 64 by 48 pixels in base64, and then bytes that differ by shade."""
    header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x40\0\0\0\x30"
    return base64.b64encode(header + bytes([shade]) * 90).decode()


def authors(run):
    return [step.author.value for step in run.steps if step.author]
