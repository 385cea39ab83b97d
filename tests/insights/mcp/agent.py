"""An agent's side of MCP: the SDK's own client, for tests that are not async."""

import re
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from insights.mcp.quoting import NOTICE
from insights.mcp.size import size
from tests.builder import RunBuilder
from tests.command import PROGRAM

NO_PYTHON = "bash: python: command not found"
# A call of each tool that is right in itself.
CALLS = {
    "search_runs": {"query": "python"},
    "get_run": {"id": 1},
    "list_insights": {},
    "get_fix": {"id": "0123456789ab"},
    "known_fix": {"error": NO_PYTHON},
    "spend": {},
    "plan": {},
}


def tripping(**fields):
    """Three runs that meet one error, and find one way out."""
    return [
        RunBuilder(**fields)
        .prompt(f"Task {task}")
        .bash(f"python {task}.py", NO_PYTHON, exit_code=127)
        .bash(f"uv run python {task}.py", "done")
        for task in ("seed", "export", "check")
    ]


def outside_quotes(answer):
    lines = [line for line in answer.replace(NOTICE, "").split("\n") if not line.startswith(">")]
    return re.sub("«[^«»\n]*»", "", "\n".join(lines))


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools)

    def call(self, tool, arguments):
        """Gives the text, and whether it is an error. Every answer must be one small text."""
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        assert result.structured_content is None
        assert size(content.text) <= 1650
        return content.text, result.is_error

    def __call__(self, tool, **arguments):
        text, is_error = self.call(tool, arguments)
        assert not is_error, text
        return text

    def refused(self, tool, **arguments):
        text, is_error = self.call(tool, arguments)
        assert is_error, text
        return text

    def pages(self, tool, **arguments):
        """Follows each answer's own word on how to go on."""
        answers = [self(tool, **arguments)]
        while more := re.search(r"^More: (the same call with|get_run) (.*)", answers[-1], re.MULTILINE):
            kept = {} if more[1] == "get_run" else arguments
            answers.append(self(tool, **kept | dict(pair.split("=") for pair in more[2].split())))
            assert len(answers) < 100
        return answers


@contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def started(env, *arguments):
    """The real command, over its standard input and output."""
    program, *words = [*PROGRAM, "mcp", *map(str, arguments)]
    return connected(StdioServerParameters(command=program, args=words, env=env))
