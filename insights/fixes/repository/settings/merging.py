"""Write an insight's settings, or take them back."""

import json
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path

from insights.detectors.levers import CLAUDE_FILE, CODEX_FILE, GEMINI_FILE, Setting, record_beside
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.settings.overrides import overrides_of
from insights.fixes.repository.settings.record import Record, Written, read_record, write_record
from insights.text.json_text import JsonText, Key
from insights.text.phrases import clip
from insights.text.toml_text import TomlText

_Text = JsonText | TomlText
_QUOTED_CHARACTERS = 40  # of a value, in a message


def installed_ids(draft: Draft) -> set[str]:
    return {each for _, record in _records(draft) for each in record.insights}


def made_folders(draft: Draft) -> set[Path]:
    return {draft.locate(file).parent for file, record in _records(draft) if record.made_folder}


def write(
    draft: Draft, ids: Set[str], insight_id: str, settings: Sequence[Setting], ours: Set[Path], force: bool
) -> None:
    """Set these keys for an insight, which has had all these `ids`. `ours` are the folders that fixes made.

    Its other keys stay: once a setting is in force it saves no more, so it is no longer part of the fix.
    """
    for setting in settings:
        path = draft.locate(setting.file)
        if path == (Path.home() / setting.file).resolve():
            raise Refused(f"{path} holds your own settings, for every project; give a repository with --dir")
        record = read_record(draft, setting.file)
        record.made_file |= draft.read(path) is None
        record.made_folder |= not path.parent.exists() or path.parent in ours
        with _editing(draft, setting.file, record) as text:
            _set(text, record, setting, ids, insight_id, force)
        if overrides := overrides_of(draft, setting):
            draft.warnings += overrides
            draft.overridden.add(insight_id)


def undo(draft: Draft, insight_id: str, force: bool) -> None:
    for file, record in _records(draft):
        if insight_id in record.insights:
            with _editing(draft, file, record) as text:
                for name in [name for name, each in record.keys.items() if insight_id in each.insights]:
                    _take_back(text, record, file, name, insight_id, force)
            if record.made_folder:
                draft.made_folders.add(draft.locate(file).parent)


def _set(text: _Text, record: Record, setting: Setting, ids: Set[str], insight_id: str, force: bool) -> None:
    literal, value = _current(text, setting.key)
    written = record.keys.get(setting.name)
    if literal is None:
        written = Written(setting.value, written.insights if written else {})
    elif written is None or value != written.value:
        if value == setting.value:
            record.keys.pop(setting.name, None)  # someone chose it, so undoing must leave it
            return
        if not force:
            raise Refused(
                f"{setting.file} sets `{setting.name}` to {clip(literal, _QUOTED_CHARACTERS)}, which is not "
                f"ours; --force makes it {json.dumps(setting.value)}, and --undo then puts it back"
            )
        written = Written(setting.value, written.insights if written else {}, was=literal)
    others = {each: wanted for each, wanted in written.insights.items() if each not in ids}
    record.keys[setting.name] = Written(setting.value, others | {insight_id: setting.value}, written.was)
    if value != setting.value:
        text.put(setting.key, json.dumps(setting.value))


def _take_back(text: _Text, record: Record, file: str, name: str, insight_id: str, force: bool) -> None:
    key, written = tuple(name.split(".")), record.keys[name]
    literal, value = _current(text, key)
    del written.insights[insight_id]
    if literal is None:  # someone has taken it out already
        text.remove(key)
        written.insights.clear()
    elif literal == written.was and value != written.value:  # or has put the old value back
        written.insights.clear()
    elif value != written.value and not force:
        raise Refused(f"`{name}` in {file} was edited by hand; --force discards that edit")
    elif written.insights:
        if value != written.value or value not in written.insights.values():
            *_, written.value = written.insights.values()
            text.put(key, json.dumps(written.value))
    elif written.was is None:
        text.remove(key)
    else:
        text.put(key, written.was)
    if not written.insights:
        del record.keys[name]


def _current(text: _Text, key: Key) -> tuple[str | None, object]:
    """Give a key's value as it is written and as it is meant."""
    literal = text.literal(key)
    return literal, None if literal is None else reduce(getitem, key, text.values())


@contextmanager
def _editing(draft: Draft, file: str, record: Record) -> Iterator[_Text]:
    """Give a settings file's text to change, and then put that and its record in the draft."""
    path = draft.locate(file)
    old = draft.read(path)
    text: _Text
    if file == CODEX_FILE:
        text = TomlText(old or "")
    else:
        text = JsonText(old or "", record.opened, comments=file == GEMINI_FILE)
    try:
        yield text
        text.values()
    except (ValueError, RecursionError) as error:
        raise Refused(f"{file} cannot be parsed as settings: {error}") from None
    draft.texts[path] = None if not text.text and (old is None or record.made_file) else text.text
    write_record(draft, file, record)


def _records(draft: Draft) -> Iterator[tuple[str, Record]]:
    """Give the records that can be read. A damaged one must not keep other fixes from being undone."""
    for file in (CLAUDE_FILE, CODEX_FILE, GEMINI_FILE):
        try:
            record = read_record(draft, file)
        except Refused as refusal:
            if (draft.root / record_beside(file)).exists():
                draft.warnings.append(str(refusal))
        else:
            yield file, record
