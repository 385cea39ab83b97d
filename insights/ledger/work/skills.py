"""Which skill each model call followed."""

from collections.abc import Iterator

from ingest.actions import Action
from ingest.actions.vocabulary import plain
from ingest.lazy import lazy
from ingest.trace import Author, Outcome
from insights.ledger.work.calls import Calls, calls_of
from insights.timeline.timeline import Timeline, remembered

_TOOLS = frozenset({"skill", "activateskill", "invokeskill", "useskill", "loadskill", "slashcommand"})
_FIELDS = ("skill", "name", "skill_name", "command")
_NAME = r"[\w.:@-]{1,100}"
_IS_NAME = lazy(rf"/?({_NAME})(?:\s|$)")
_SLASH = lazy(rf"/({_NAME})(?:\s|$)")
_NOTICE = lazy(rf"""<skill(?:>\s*<name>|(?:-context)? name=["'])({_NAME})""")
_FILE = lazy(rf"(?:^|/)skills/(?:[^/]+/){{0,2}}({_NAME})/SKILL\.md$")
# What follows a slash command that has no text of its own to load.
_NO_BODY = ("<", "[", "/", "! ", "Caveat:", "Stop hook", "A session-scoped")
_SURVEY = 3  # whoever reads more skills at once is looking them over
_LOADS_BY_TOOL = "claude-code"  # so where it reads a skill's file, it is working on that file


@remembered
def skills_of(timeline: Timeline) -> list[str]:
    """Give each call's skill: as logged, or in a turn with none logged, the last that the turn loaded."""
    calls = calls_of(timeline)
    logged = [call.skill or "" for call in timeline.run.calls]
    told_turns = {calls.turn_start[number] for number, skill in enumerate(logged) if skill}
    loaded = _loaded(timeline, calls)
    return [
        told if start in told_turns else skill
        for told, skill, start in zip(logged, loaded, calls.turn_start, strict=True)
    ]


def _loaded(timeline: Timeline, calls: Calls) -> Iterator[str]:
    edited = {path for act in timeline.acts if act.changes for path in act.paths}
    skill = ""
    for number, start in enumerate(calls.turn_start):
        if number == start:
            skill = ""
        for index in calls.prompts[number]:
            skill = _in_prompt(timeline, index) or skill
        yield skill
        for index in calls.tool_steps[number]:
            skill = _in_call(timeline, index, edited) or skill


def _in_prompt(timeline: Timeline, index: int) -> str:
    step = timeline.steps[index]
    if found := _NOTICE.match(step.text):
        return found[1]
    if step.author is Author.HARNESS or not (found := _SLASH.match(step.text)):
        return ""
    following = timeline.steps[index + 1 : index + 2]
    is_loaded = any(
        each.author is Author.HARNESS and not each.text.startswith(_NO_BODY) for each in following
    )
    return found[1] if is_loaded else ""


def _in_call(timeline: Timeline, index: int, edited: set[str]) -> str:
    step, act = timeline.steps[index], timeline.acts[index]
    if step.outcome in (Outcome.ERROR, Outcome.DECLINED):
        return ""
    if plain(step.tool) in _TOOLS and isinstance(step.arguments, dict):
        given = (step.arguments.get(field) for field in _FIELDS)
        found = _IS_NAME.match(next((each for each in given if isinstance(each, str)), ""))
        return found[1] if found else ""
    if act.action not in (Action.READ, Action.RUN, Action.SEARCH) or timeline.run.agent == _LOADS_BY_TOOL:
        return ""
    files = [path for path in act.paths if path.endswith("/SKILL.md") and path not in edited]
    found = _FILE.search(files[-1]) if 0 < len(files) <= _SURVEY else None
    return found[1] if found else ""
