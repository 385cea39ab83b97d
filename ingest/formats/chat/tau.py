"""Results of tau-bench and tau2-bench, in which a model plays the customer."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any

from ingest.formats.shared.benchmarks import grade, labelled
from ingest.formats.shared.companions import document, folders
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.messages import add_messages, content_text, identifier
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars, spread_cost
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, string
from ingest.trace import Author, Kind, Outcome, Run

_POLICY = re.compile(r"# (\w+) agent policy", re.IGNORECASE)
# tau-bench names the model nowhere but in its file's name.
_MODEL = re.compile(
    r"(?:tool-calling|act|react|few-shot)-(.+?)-\d\.\d+_range_|(.+)-(?:airline|retail)\.json$"
)
_SIGN_OFF = re.compile(r"###[A-Z-]+###")


def _mark_sign_offs(run: Run) -> Run:
    for step in run.steps:
        if step.kind is Kind.PROMPT and _SIGN_OFF.search(step.text):
            step.author = Author.HARNESS
    return run


def _ending(info: dict[str, Any]) -> str | None:
    """A trial that used up its turns is never graded."""
    if info.get("error"):
        return "error"
    return "no_reward_info" if info.get("reward_info", {}) is None else None


def trial_run(trial: dict[str, Any], file: TraceFile) -> Run:
    """One element of a tau-bench file, which is written only when the trial is over."""
    messages = mappings(trial.get("traj"))
    domain = _POLICY.match(content_text(messages[0].get("content"))) if messages else None
    task, attempt = identifier(trial.get("task_id")), identifier(trial.get("trial"))
    run = Run(
        "tau-bench",
        f"{task}/{attempt}-{hash_of(messages)}",
        service=f"tau-bench {domain[1].lower()}" if domain else "tau-bench",
        exit_status=_ending(mapping(trial.get("info"))),
        passed=grade(trial.get("reward")),
    )
    talk = Conversation(run, file.notes)
    if named := _MODEL.match(PurePath(file.name).name):
        talk.model = named[1] or named[2]
    add_messages(talk, messages)
    for step in run.steps:
        if step.result is not None:
            step.outcome = Outcome.ERROR if step.result.startswith("Error") else Outcome.OK
    return _mark_sign_offs(run)


def _agent_side(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Give the messages without the fixed greeting and the results of the customer's own tools."""
    for position, message in enumerate(messages):
        if position == 0 and message.get("role") == "assistant" and not message.get("usage"):
            continue
        for each in mappings(message.get("tool_messages")) or [message]:
            if each.get("requestor") != "user":
                # Only the provider's own reply tells cached tokens apart.
                raw = mapping(each.get("raw_data"))
                usage = raw.get("usage") or each.get("usage")
                yield {**each, "usage": usage, "service_tier": raw.get("service_tier")}


def info_beside(file: TraceFile) -> Any:
    """What `results.json` says of a run that was saved by itself, in `simulations/`."""
    above = list(islice(folders(file), 2))
    is_apart = len(above) == 2 and above[0].name == "simulations"
    return document(above[1] / "results.json").get("info") if is_apart else None


def simulation_run(simulation: dict[str, Any], info: Any, file: TraceFile) -> Run:
    """One simulation of a tau2-bench file, whose `info` names the model and the domain."""
    messages = mappings(simulation.get("messages"))
    domain = string(dig(info, "environment_info", "domain_name"))
    run = Run(
        "tau2-bench",
        identifier(simulation.get("id")) or hash_of(messages),
        service=f"tau2-bench {domain}" if domain else "tau2-bench",
        exit_status=string(simulation.get("termination_reason")),
        passed=grade(dig(simulation, "reward_info", "reward")),
    )
    talk = Conversation(run, file.notes)
    talk.model = string(dig(info, "agent_info", "llm"))
    talk.instruct(string(simulation.get("policy") or dig(info, "environment_info", "policy")) or "")
    add_messages(talk, _agent_side(messages))
    spread_cost(run, dollars(simulation.get("agent_cost")))
    labelled(run, identifier(simulation.get("id")))
    return _mark_sign_offs(run)
