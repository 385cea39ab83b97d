"""A made-up conversation, written down as Claude Code or Codex would log it."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from ingest.trace import Tokens
from insights.demo.repositories import WAREHOUSE, Repository

_CACHE_SECONDS = 300
_BYTES_PER_TOKEN = 4


class Log(ABC):
    """Keeps the clock, and bills each model call for a context that grows and a cache that expires."""

    def __init__(self, chance: Random, repository: Repository, branch: str, model: str, at: float) -> None:
        self.chance, self.repository, self.branch, self.model, self.now = (
            chance,
            repository,
            branch,
            model,
            at,
        )
        self.id = self.new_id()
        self.cwd = f"/home/dev/src/{repository.name}"
        self.records: list[dict[str, Any]] = []
        self.children: list[Log] = []
        self.cached, self.fresh, self.called_at = 0, self.prefix() + chance.randrange(18_001) // 6, at

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))

    def timestamp(self) -> str:
        return datetime.fromtimestamp(self.now, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def wait(self, seconds: float) -> None:
        self.now += seconds

    def bill(self, least_output: int, most_output: int) -> Tokens:
        output = self.chance.randint(least_output, most_output)
        if self.now - self.called_at > _CACHE_SECONDS:
            self.cached, self.fresh = 0, self.cached + self.fresh
        self.now = self.called_at = self.now + 1.5 + output / 70
        tokens = Tokens(input=3, cache_read=self.cached, cache_write_5m=self.fresh, output=output)
        self.cached, self.fresh = self.cached + self.fresh, output
        return tokens

    def hear(self, text: str, seconds: float = 0) -> None:
        self.fresh += len(text) // _BYTES_PER_TOKEN + 20
        self.wait(seconds)

    def files(self) -> Iterator[tuple[Path, bytes]]:
        yield self.path(), b"".join(msgspec.json.encode(record) + b"\n" for record in self.records)
        for child in self.children:
            yield from child.files()

    @abstractmethod
    def prefix(self) -> int: ...
    @abstractmethod
    def path(self) -> Path: ...
    @abstractmethod
    def prompt(self, text: str) -> None: ...
    @abstractmethod
    def reply(self, text: str) -> None: ...
    @abstractmethod
    def shell(self, command: str, output: str = "", code: int = 0, seconds: float = 0.4) -> None: ...
    @abstractmethod
    def read(self, path: str, lines: list[str]) -> None: ...
    @abstractmethod
    def search(self, word: str, output: str) -> None: ...
    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> None: ...


class ClaudeCodeLog(Log):
    parent: "ClaudeCodeLog | None" = None

    def prefix(self) -> int:
        return 46_000 if self.repository is WAREHOUSE else 27_000  # that one has many MCP servers

    def path(self) -> Path:
        folder = Path("claude/projects", self.cwd.replace("/", "-"))
        if self.parent:
            return folder / self.parent.id / "subagents" / f"agent-{self.id[:8]}.jsonl"
        return folder / f"{self.id}.jsonl"

    def prompt(self, text: str) -> None:
        self.hear(text)
        self._write("user", text)

    def reply(self, text: str) -> None:
        self._respond({"type": "text", "text": text}, self.bill(200, 900))

    def shell(self, command: str, output: str = "", code: int = 0, seconds: float = 0.4) -> None:
        result = f"Exit code {code}\n{output}" if code else output
        self._tool("Bash", {"command": command}, result, seconds, failed=bool(code))

    def read(self, path: str, lines: list[str]) -> None:
        numbered = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, 1))
        self._tool("Read", {"file_path": f"{self.cwd}/{path}"}, numbered)

    def search(self, word: str, output: str) -> None:
        self._tool("Grep", {"pattern": word, "output_mode": "content"}, output)

    def edit(self, path: str, old: str, new: str) -> None:
        arguments = {"file_path": f"{self.cwd}/{path}", "old_string": old, "new_string": new}
        self._tool("Edit", arguments, f"The file {self.cwd}/{path} has been updated.", most_output=2600)

    def subagent(self, task: str) -> "ClaudeCodeLog":
        child = ClaudeCodeLog(self.chance, self.repository, self.branch, "claude-haiku-4-5", self.now + 15)
        child.parent, child.fresh = self, 14_000
        child.prompt(task)
        self.children.append(child)
        return child

    def take_report(self, child: "ClaudeCodeLog", task: str, report: str) -> None:
        child.reply(report)
        arguments = {"subagent_type": "Explore", "description": "Explore the code", "prompt": task}
        self._tool("Task", arguments, report, child.now - self.now)
        self.records[-1]["toolUseResult"] = {"agentId": child.id[:8]}

    def _tool(
        self,
        name: str,
        arguments: dict[str, str],
        result: str,
        seconds: float = 0.1,
        failed: bool = False,
        most_output: int = 600,
    ) -> None:
        key = f"toolu_{self.new_id()[:8]}"
        self._respond(
            {"type": "tool_use", "id": key, "name": name, "input": arguments}, self.bill(90, most_output)
        )
        self.hear(result, seconds)
        self._write(
            "user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}]
        )

    def _respond(self, block: dict[str, Any], tokens: Tokens) -> None:
        usage = {
            "input_tokens": tokens.input,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
        }
        self._write("assistant", [block], id=f"msg_{self.new_id()[:13]}", model=self.model, usage=usage)

    def _write(self, role: str, content: object, **message: object) -> None:
        self.records.append(
            {
                "type": role,
                "uuid": self.new_id(),
                "parentUuid": self.records[-1]["uuid"] if self.records else None,
                "sessionId": (self.parent or self).id,
                "timestamp": self.timestamp(),
                "cwd": self.cwd,
                "gitBranch": self.branch,
                "message": {"role": role, "content": content, **message},
                **({"isSidechain": True, "agentId": self.id[:8]} if self.parent else {}),
            }
        )


class CodexLog(Log):
    def prefix(self) -> int:
        return 17_000

    def path(self) -> Path:
        return Path("codex/sessions", self.timestamp()[:10].replace("-", "/"), f"rollout-{self.id}.jsonl")

    def prompt(self, text: str) -> None:
        if not self.records:
            git = {
                "branch": self.branch,
                "repository_url": f"git@example.com:team/{self.repository.name}.git",
            }
            self._write("session_meta", id=self.id, cwd=self.cwd, model_provider="openai", git=git)
        self.hear(text)
        self._write("event_msg", type="task_started")
        self._write("turn_context", cwd=self.cwd, model=self.model)
        self._write("event_msg", type="user_message", message=text)

    def reply(self, text: str) -> None:
        content = [{"type": "output_text", "text": text}]
        self._respond(self.bill(200, 900), type="message", role="assistant", content=content)

    def shell(self, command: str, output: str = "", code: int = 0, seconds: float = 0.4) -> None:
        key, arguments = f"call_{self.new_id()[:8]}", msgspec.json.encode({"cmd": command}).decode()
        self._respond(
            self.bill(90, 1100), type="function_call", name="exec_command", call_id=key, arguments=arguments
        )
        self.hear(output, seconds)
        header = f"Wall time: {seconds:.4f} seconds\nProcess exited with code {code}\nOutput:\n"
        self._write("response_item", type="function_call_output", call_id=key, output=header + output)

    def read(self, path: str, lines: list[str]) -> None:
        self.shell(f"sed -n '1,220p' {path}", "\n".join(lines))

    def search(self, word: str, output: str) -> None:
        self.shell(f"rg -n {word}", output)

    def edit(self, path: str, old: str, new: str) -> None:
        key = f"call_{self.new_id()[:8]}"
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        self._respond(
            self.bill(300, 3200), type="custom_tool_call", name="apply_patch", call_id=key, input=patch
        )
        output = f"Success. Updated the following files:\nM {path}"
        self.hear(output, 0.1)
        self._write("response_item", type="custom_tool_call_output", call_id=key, output=output)

    def _respond(self, tokens: Tokens, **item: object) -> None:
        self._write("response_item", **item)
        usage = {
            "input_tokens": tokens.context,
            "cached_input_tokens": tokens.cache_read,
            "output_tokens": tokens.output,
        }
        self._write("event_msg", type="token_count", info={"last_token_usage": usage})

    def _write(self, kind: str, **payload: object) -> None:
        self.records.append({"timestamp": self.timestamp(), "type": kind, "payload": payload})
