"""Django's SQLite backend, which also says what to do about a damaged file.

It raises that as an `OperationalError`, like the loss of a database, so that no log or run is blamed for it.
"""

from functools import cached_property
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
    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _Errors(self)
