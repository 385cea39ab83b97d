"""Django's SQLite backend, which also says what to do about a damaged file, and leaves one set aside.

It raises damage as an `OperationalError`, like the loss of a database, so that no log or run is blamed.
"""

from functools import cached_property
from pathlib import Path
from types import TracebackType

from django.db.backends.sqlite3 import base
from django.db.utils import DatabaseErrorWrapper, OperationalError

from insights.upkeep import damage


class _Errors(DatabaseErrorWrapper):
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            return
        if damage.shows_in(error):
            raise OperationalError(damage.advice(error)) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    _opened: int | None = None

    def connect(self) -> None:
        self._opened = self._file()
        super().connect()

    def is_usable(self) -> bool:
        """Tell whether the open file is still the store. Else a server would write to one set aside."""
        return self._file() in (self._opened, None)

    def _file(self) -> int | None:
        try:
            return Path(self.settings_dict["NAME"]).stat().st_ino
        except OSError:
            return None

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _Errors(self)
