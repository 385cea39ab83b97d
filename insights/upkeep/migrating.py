"""Apply the migrations that are due. Load it once Django is set up."""

from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState


class _NewStore(ProjectState):
    """The models of a store that is being made. An operation builds only its own model again.

    Django would also build all that are related to it, which is five sixths of the time. Only a change to a
    primary key needs those, and a test compares the schema with the one that Django makes.
    """

    def reload_model(self, app_label: str, model_name: str, delay: bool = False) -> None:
        if "apps" in vars(self):
            self.is_delayed = True  # so that Python code in a migration gets them all anew
            self.apps.unregister_model(app_label, model_name)
            self.apps.render_multiple([self.models[app_label, model_name]])


def migrate() -> bool:
    """Apply what is due, and tell whether the store is new.

    Django's `migrate` command would also fill in permissions, which nothing reads.
    """
    executor = MigrationExecutor(connection, check_foreign_keys)
    graph = executor.loader.graph
    known, applied = set(graph.nodes), set(executor.loader.applied_migrations)
    if any(app in ("ingest", "insights") for app, _ in applied - known):
        raise ImproperlyConfigured("this store was written by a newer Wheelspin: upgrade to open it")
    if known - applied:
        executor.migrate(graph.leaf_nodes(), state=None if applied else _NewStore())
    return ("insights", "0001_initial") not in applied


def check_foreign_keys(action: str, *_: object) -> None:
    """Follow migrations that share a transaction: PostgreSQL alters no table with checks pending."""
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()
