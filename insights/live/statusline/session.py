"""A session's logs and its bill, kept in one file between one status line and the next.

The file is replaced whole and is true of the logs up to the places that it names. So whichever of two
parallel commands writes last, and wherever one is killed, the next can go on from it.
"""

import json
import os
import re
import time

from insights.live.hashing import digest
from insights.live.logs import kept
from insights.live.logs.context import Context
from insights.live.logs.prices import DAY, Prices
from insights.live.logs.values import record_in, string
from insights.live.statusline.bill import Bill
from insights.live.statusline.followed import Followed

_VERSION = 1  # raise it when the file's fields change, or a log is read otherwise
_KEPT_SECONDS = 7 * DAY  # a session that is resumed later is only read again
_ENDING = ".session"
_LOGS = (".jsonl", ".jsonl.record")


class Session:
    def __init__(self, path: str, home: str, prices: Prices) -> None:
        self._path, self._prices = path, prices
        name = digest(path) + _ENDING
        self._file = os.path.join(home, "statusline"), name, f"{_VERSION} {prices.edition}"
        head, *rest = kept.load(*self._file).split(b"\n")
        self._chosen: str  # the model that the status named when the latest call was first seen
        self._others: list[str]  # the subagents' logs beside this one that belong to other sessions
        self._chosen, self._others, logs = json.loads(head) if head else ("", [], {})
        self._logs = {each: Followed(each, saved) for each, saved in logs.items()}
        self.bill = Bill(rest)
        self.next_model = ""  # where the person has chosen another since the latest call

    @property
    def context(self) -> Context:
        return self._logs[self._path].log.context

    def catch_up(self, chosen: str) -> None:
        """Read what is new in the session's log and its subagents'. `chosen` is the model that is now set."""
        if not self._logs:
            _sweep(self._file[0])
        if not all(map(self._stands, self._logs)):
            self._logs, self.bill = {}, Bill()
        main = self._logs.setdefault(self._path, Followed(self._path))
        latest, changed = main.log.context.used_at, self._read(self._path)
        for path in self._subagents():
            changed |= self._read(path)
        ours, called = _release_of(chosen), _release_of(main.log.context.model)
        if main.log.context.used_at != latest:
            was_resumed_on_another = not latest and ours and called and ours != called
            self._chosen = called if was_resumed_on_another else chosen
        is_back = ours and ours == called
        self.next_model = chosen if self._chosen not in ("", chosen) and not is_back else ""
        if changed:
            head = json.dumps(
                [self._chosen, self._others, {path: log.saved() for path, log in self._logs.items()}]
            )
            kept.save(*self._file, b"\n".join([head.encode(), *self.bill.lines()]))

    def _stands(self, path: str) -> bool:
        log = self._logs[path]
        return os.path.isfile(path) and (not log.has_changed() or log.has_only_grown())

    def _read(self, path: str) -> bool:
        log = self._logs[path] = self._logs.get(path) or Followed(path)
        if not log.has_changed():
            return False
        for key, call in log.new_calls():
            self.bill.add(key, call, self._prices)
        return True

    def _subagents(self) -> list[str]:
        """Find their logs: in the folder named after the session, or up to version 2.0 beside its log."""
        own = os.path.splitext(self._path)[0]
        project, session = os.path.split(own)
        found = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(own)
            for name in names
            if name.endswith(_LOGS) and not folder.endswith("tool-results")
        ]
        for name in set(os.listdir(project)).difference(self._others):
            if name.startswith("agent-") and name.endswith(_LOGS):
                path = os.path.join(project, name)
                if (owner := session if path in self._logs else _session_of(path)) == session:
                    found.append(path)
                elif owner:
                    self._others.append(name)
        return sorted(filter(os.path.isfile, found))


def _release_of(model: str) -> str:
    """Give a Claude model's name without its date or a cloud's marks. It is empty for an alias."""
    found = re.search(r"claude-[a-z]+-\d+(?:-[1-9]\d?(?!\d))?", model)
    return found[0] if found else ""


def _session_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return next(filter(None, (string(record_in(line).get("sessionId")) for line in file)), "")


def _sweep(folder: str) -> None:
    """Remove the files of sessions that are over, and what a killed command left."""
    try:
        for entry in list(os.scandir(folder)):
            if (
                entry.name.endswith((_ENDING, ".draft"))
                and entry.stat().st_mtime < time.time() - _KEPT_SECONDS
            ):
                os.remove(entry.path)
    except OSError:  # there is none yet, or another command is sweeping too
        pass
