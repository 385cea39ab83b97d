"""SWE-agent's `.traj`: commands as lines of text, with no times and with usage for the whole run only."""

import re
from collections.abc import Iterator
from itertools import takewhile, zip_longest
from pathlib import PurePosixPath
from typing import Any

from ingest.formats.shared.additions import TEMPLATE
from ingest.formats.shared.benchmarks import bare_task, repository_of
from ingest.formats.shared.companions import reported_grade
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.images import with_marks
from ingest.formats.shared.messages import content_text
from ingest.formats.shared.plausible import make_plausible
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars, spread_cost, spread_tokens
from ingest.formats.shared.values import count, dig, hash_of, mapping, mappings, number, parsed, string
from ingest.formats.swe_agent import SOURCE
from ingest.trace import Outcome, Run, Tokens

# The agent's own commands. Any other line goes to the shell.
_COMMAND = re.compile(
    r"(str_replace_editor|open|goto|scroll_up|scroll_down|create|edit|insert|append|filemap|find_file"
    r"|search_dir|search_file|submit)(?:\s|$)"
)
# A failure shows only in how the output begins.
_FAILURE = re.compile(
    r"Traceback \(most recent call last\)|No replacement was performed|Your proposed edit has introduced"
    r"|Your edit was not applied|Your bash command contained syntax errors|EXECUTION TIMED OUT"
    r"|The command '.{0,2000}?' was cancelled|The path \S+ (?:does not exist|is not an absolute)"
    r"|Invalid `\w+` parameter|File already exists at|Parameter `\w+` is required|usage: str_replace_editor"
    r"|(?:File|Directory) \S+ not found|No file open|Error: |(?:/bin/)?bash: "
)
_FORCED_STOP = ("Exit due to", "Exited due to", "Exiting due to")
_ASKED_AGAIN = "[Asked again, since the reply held no command]"
# 0.x names the model nowhere but at the start of its output folder's name.
_MODEL_FOLDER = re.compile(r"([^_]++(?:_[^_]++)*)__.+__")  # Python 3.11.2 mishandles `*+` on this group


def _is_trajectory(record: Any) -> bool:
    return all(isinstance(dig(record, name), list) for name in ("trajectory", "history")) and "info" in record


def _attempts(record: Any) -> list[dict[str, Any]]:
    """The retry agent keeps several runs in one file."""
    return [each for each in mappings(dig(record, "attempts")) or [record] if _is_trajectory(each)]


def _action(turn: dict[str, Any]) -> str:
    return (string(turn.get("action")) or "").strip()


def _is_forced_stop(turn: dict[str, Any]) -> bool:
    action = _action(turn)
    by_harness = not action or action.startswith("exit_")
    return by_harness and (string(turn.get("thought")) or "").startswith(_FORCED_STOP)


def _task(history: list[dict[str, Any]], config: dict[str, Any]) -> str:
    if text := string(dig(config, "problem_statement", "text")):
        return text.replace("\r\n", "\n").strip()
    first = next((entry for entry in history if entry.get("role") == "user"), {})
    template = string(dig(config, "agent", "templates", "instance_template"))
    return bare_task(content_text(first.get("content")), template)


def _mark(turns: list[dict[str, Any]], history: list[dict[str, Any]], task: str) -> str:
    """What tells reruns apart and outlasts the file's growth: the first command's time, to the nanosecond."""
    gists = [(turn.get("response"), _action(turn), turn.get("execution_time")) for turn in turns]
    first = next((gist for gist in gists if gist[1]), None)
    if first and first[2]:
        return hash_of(task, first)
    return hash_of(task, gists, [entry.get("content") for entry in history])


def _complaint(turn: dict[str, Any]) -> str:
    """Give the words with which the harness asked again for this turn. Only 1.1 and later keep them."""
    sent = mappings(turn.get("query"))
    is_kept = sent and sent[-1].get("role") == "user"
    return (content_text(sent[-1].get("content")).strip() if is_kept else "") or _ASKED_AGAIN


def _shown(text: str) -> str:
    """Mark the images that the harness shows to the model. Any other base64 reached it as text."""
    return with_marks(text) if "](data:image/" in text else text


def _add_instructions(talk: Conversation, history: list[dict[str, Any]], task: str) -> None:
    """Note what the first call sent around the task. A demonstration counts as part of the template."""
    around = []
    for entry in takewhile(lambda each: each.get("is_demo") or each.get("role") != "assistant", history):
        text = content_text(entry.get("content"))
        if entry.get("role") == "system":
            talk.instruct(text)
        else:
            around.append(text)
    talk.unsent.add_around(TEMPLATE, _shown("\n".join(around)), _shown(task))


def _add_turn(talk: Conversation, turn: dict[str, Any]) -> None:
    talk.call()
    action = _action(turn)
    talk.say(string(turn.get("thought") if action else turn.get("thought") or turn.get("response")) or "")
    if not action:
        return
    own = _COMMAND.match(action)
    step = talk.tool(own[1] if own else "bash", {"command": action})
    if turn.get("observation") is not None:
        output = _shown(content_text(turn["observation"]).replace("\r\n", "\n"))
        unflagged = Outcome.OK if own else Outcome.UNKNOWN
        talk.result(None, output, Outcome.ERROR if _FAILURE.match(output.lstrip()) else unflagged)
    seconds = number(turn.get("execution_time"))
    step.seconds = seconds if seconds and seconds > 0 else None


def _run(record: dict[str, Any], file: TraceFile, is_only_attempt: bool) -> Run | None:
    config, name = mapping(parsed(record.get("replay_config"))), PurePosixPath(file.name)
    status, stats = string(dig(record, "info", "exit_status")), mapping(dig(record, "info", "model_stats"))
    turns = [turn for turn in mappings(record["trajectory"]) if not _is_forced_stop(turn)]
    if not status and not any(map(_action, turns)):
        file.notes["runs with no reply yet"] += 1
        return None
    history = [entry for entry in mappings(record["history"]) if not entry.get("is_demo")]
    task, instance = _task(history, config), string(dig(config, "problem_statement", "id"))
    mark = _mark(turns, history, task)
    run = Run(SOURCE.name, f"{instance}-{mark}" if instance else mark, exit_status=status)
    run.repository = string(dig(config, "env", "repo", "github_url")) or repository_of(instance or name.stem)
    run.service = None if run.repository else SOURCE.name
    run.cwd = string(dig(parsed(turns[0].get("state")), "working_dir")) if turns else None
    run.passed = reported_grade(file, instance or name.stem) if is_only_attempt else None
    talk = Conversation(run, file.notes)
    folder = name.parent.name != name.stem and _MODEL_FOLDER.match(name.parent.name)
    talk.model = string(dig(config, "agent", "model", "name")) or (folder[1] if folder else None)
    _add_instructions(talk, mappings(record["history"]), task)
    talk.prompt(_shown(task))
    for turn, following in zip_longest(turns, turns[1:]):
        _add_turn(talk, turn)
        if following is not None and not _action(turn):
            talk.nudge(_complaint(following))
    sent, received = count(stats.get("tokens_sent")), count(stats.get("tokens_received"))
    spread_tokens(run, Tokens(input=sent, output=received))
    spread_cost(run, dollars(stats.get("instance_cost")))
    return make_plausible(run)


def recognises(file: TraceFile) -> bool:
    return any(map(_attempts, file.first_entries))


def read(file: TraceFile) -> Iterator[Run]:
    for record in file.entries():
        if not (attempts := _attempts(record)):
            file.notes["unknown records"] += 1
        yield from filter(None, (_run(attempt, file, len(attempts) == 1) for attempt in attempts))
