"""Runs each short `wheelspin` command in a fork of a process that has loaded the libraries already.

Loading them is most of what such a command costs. None of Wheelspin is loaded before the fork, so a command
still reads its own environment, sets Django up, and exits as any process does.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

_LIBRARIES = (
    "click",
    "django.contrib.auth.hashers",
    "django.core.management.commands.migrate",
    "django.db.backends.sqlite3.base",
    "django.urls",
    "django.utils.log",
    "environ",
    "genai_prices.data",
    "httpx",
    "markdown_it",
    "msgspec",
    "numpy",
    "rich.progress",
    "rich.table",
)
_STREAMS = ("stdin", "stdout", "stderr")


def run(arguments, env, cwd=None, input=""):
    """Run one command to its end, as `subprocess.run` would. Only one thread may call this."""
    server = _server()
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in _STREAMS)
        stdin.write_bytes(input.encode())
        request = [arguments, env, str(Path(cwd or ".").absolute()), folder]
        try:
            print(json.dumps(request), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
        except BaseException:  # after a timeout, the next command would get this one's status
            _server.cache_clear()
            os.killpg(server.pid, signal.SIGKILL)
            raise
        return subprocess.CompletedProcess(
            arguments, status, stdout.read_text("utf-8"), stderr.read_text("utf-8")
        )


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    atexit.register(server.terminate)
    return server


def _serve():
    """Fork for each request and print the exit status. A child returns from here, with its request."""
    gc.disable()
    for library in _LIBRARIES:
        import_module(library)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def _become_command(arguments, env, cwd, folder):
    for number, name in enumerate(_STREAMS):
        with Path(folder, name).open("ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv[1:] = arguments
    runpy.run_module("insights.site", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _become_command(*_serve())
