"""Each agent's hook payloads, and an agent that sends them."""

import itertools
import json
import subprocess

from insights.live.guard import copies, hook, knowledge

CWD = "/home/dev/shop"
_ids = itertools.count()


def payloads(agent, command, output="", code=0, **fields):
    """What is sent before a shell command, and after it."""
    common = {"session_id": "session-1", "transcript_path": "/nowhere.jsonl", "cwd": CWD}
    common["tool_input"] = {"command": command}
    if agent == "gemini-cli":
        common |= {"tool_name": "run_shell_command", "timestamp": "2026-03-02T09:00:00Z"}
        status = f"\nExit Code: {code}" if code else ""
        said = f"Output: {output or '(empty)'}{status}\nProcess Group PGID: {next(_ids)}"
        after = {
            "hook_event_name": "AfterTool",
            "tool_response": {"llmContent": said, "returnDisplay": output},
        }
        return common | {"hook_event_name": "BeforeTool"} | fields, common | after | fields
    common |= {"tool_name": "Bash", "tool_use_id": f"call_{next(_ids)}", "permission_mode": "default"}
    after = {"hook_event_name": "PostToolUse"}
    if agent == "codex":
        common |= {"turn_id": "turn-1", "model": "gpt-5"}
        after["tool_response"] = f"Exit code: {code}\nWall time: 0.{next(_ids)} seconds\nOutput:\n{output}"
    elif code:
        after = {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {code}\n{output}"}
    else:
        after["tool_response"] = {"stdout": output, "stderr": "", "interrupted": False}
    return common | {"hook_event_name": "PreToolUse"} | fields, common | after | fields


class Agent:
    """Calls the hook in this process."""

    def __init__(self, name, folder, on_trip="nudge"):
        self.name, self.folder, self.on_trip = name, folder, on_trip

    def send(self, payload):
        return hook.answer(self.name, payload, str(self.folder), self.on_trip)

    def run(self, *call, **fields):
        """Gives the hook's refusal, or else its answer after the call."""
        before, after = payloads(self.name, *call, **fields)
        return self.send(before) or self.send(after)


class InstalledAgent(Agent):
    """Runs the command that its settings hold for each event, through a shell."""

    def __init__(self, name, settings, env):
        self.name, self.env = name, env
        self.hooks = json.loads(settings.read_text())["hooks"]

    def send(self, payload):
        (group,) = self.hooks[payload["hook_event_name"]]
        command = group["hooks"][0]["command"]
        done = subprocess.run(
            command, shell=True, input=json.dumps(payload), env=self.env, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else None


def project(*addresses, thresholds=None, ignore=(), **ways_out):
    """What a store knows of a project. `ways_out` has, by a missing command, the call that worked."""
    return {
        "addresses": addresses or ["shop"],
        "thresholds": thresholds or {},
        "ignore": [{"kind": kind, "text": text} for kind, text in ignore],
        "errors": [
            {"fingerprint": f"command:{name}", "program": "", "worked": worked, "first": []}
            for name, worked in ways_out.items()
        ],
    }


def teach(folder, *projects, server=None):
    """Leave knowledge for the hook, as a push to this server does, or else as the local analysis does."""
    name = copies.name_for(server) if server else knowledge.LOCAL
    copies.save(folder, name, {"projects": projects, "left_out": 0})
    return folder / name


def told(reply):
    return reply["hookSpecificOutput"]["additionalContext"]
