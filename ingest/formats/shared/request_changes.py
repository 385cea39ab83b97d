"""What a log shows to have changed in a conversation's requests, from one model call to the next."""

from collections.abc import Iterable

from ingest.trace import Change, ModelCall, Setting

_LONGEST_VALUE = 40  # values are levels and version numbers


class Settings:
    """Follows the settings of one run, and puts each change on the first call that was made with it."""

    def __init__(self) -> None:
        self._sent: dict[Setting, str] = {}
        self._waiting: dict[Setting, str | None] = {}

    def set(self, setting: Setting, value: str | None) -> None:
        """Take a value for later calls. A record that gives none changes nothing."""
        if value:
            self._waiting[setting] = value

    def touch(self, setting: Setting) -> None:
        """Note a change of something that has no short value, such as the tools."""
        self._waiting[setting] = None

    def called(self, call: ModelCall) -> None:
        for setting, value in self._waiting.items():
            if value is None:
                add_change(call, Change(setting))
            elif value != (before := self._sent.setdefault(setting, value)):
                add_change(call, Change(setting, before, value))
                self._sent[setting] = value
        self._waiting.clear()


def add_change(call: ModelCall, change: Change) -> None:
    call.changed = one_each((*call.changed, change))


def one_each(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Keep one change of each setting, the same in any order. A value too long to be one is left out."""
    told = sorted((each.setting, _short(each.before), _short(each.after)) for each in changes)
    return tuple({each[0]: Change(*each) for each in told}.values())


def _short(value: str) -> str:
    return value if len(value) <= _LONGEST_VALUE else ""
