"""What we changed in a settings file. It is kept beside that file, as JSON has no room for a mark."""

import msgspec
from msgspec import Struct

from insights.detectors.levers import Value, record_beside
from insights.fixes.repository.draft import Draft, Refused

_ABOUT = (
    "The settings that Wheelspin wrote in this folder. Commit this with them, for `wheelspin fix --undo`."
)


class Written(Struct, omit_defaults=True):
    value: Value
    insights: dict[str, Value]  # those that want the key, each with its value
    was: str | None = None  # the value that ours replaced, as it was written


class Record(Struct, omit_defaults=True):
    about: str
    keys: dict[str, Written]  # by dotted name
    opened: dict[str, str | None] = {}  # see `JsonText`
    made_file: bool = False
    made_folder: bool = False

    @property
    def insights(self) -> set[str]:
        return {each for written in self.keys.values() for each in written.insights}


def read_record(draft: Draft, file: str) -> Record:
    name = record_beside(file)
    text = (draft.read(draft.locate(name)) or "").removeprefix("\ufeff")
    try:
        return msgspec.json.decode(text, type=Record) if text.strip() else Record(_ABOUT, {})
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(
            f"{name} cannot be read ({error}); mend it, or delete it to keep its settings"
        ) from None


def write_record(draft: Draft, file: str, record: Record) -> None:
    path = draft.locate(record_beside(file))
    if not record.keys:
        draft.texts[path] = None
    elif record == read_record(Draft(draft.root), file):  # whatever its line ends are now
        draft.texts.pop(path, None)
    else:
        draft.texts[path] = msgspec.json.format(msgspec.json.encode(record)).decode() + "\n"
