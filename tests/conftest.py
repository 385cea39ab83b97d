import gc
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import django
import pytest
from django.core.files import locks
from django.db.models.signals import post_migrate
from django.utils.module_loading import import_string
from hypothesis import settings

from ingest.jobs.collector import collect_seldom
from tests.command import Command
from tests.needs import need
from tests.public import SHARED
from tests.services import redis_server

pytest_plugins = ["pytester", "tests.selection"]

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep every test, and every process that one starts, out of the real home folder."""
    home = Path(tempfile.mkdtemp(prefix="wheelspin-test-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    declared = "".join(path.read_text("utf-8") for path in ROOT.glob("ingest/formats/*/__init__.py"))
    for name in re.findall(r'place\(\s*"(\w+)"', declared):  # each moves a source's usual folder
        os.environ.pop(name, None)
    for name in list(os.environ):
        ours = name.startswith("WHEELSPIN_") and not name.startswith("WHEELSPIN_TEST_")
        if ours or name.startswith(("XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "OPENCODE_", "PI_")):
            del os.environ[name]
    if database := os.environ.get("WHEELSPIN_TEST_DATABASE_URL"):
        os.environ["WHEELSPIN_DATABASE_URL"] = database
    os.environ.update(HOME=str(home), USERPROFILE=str(home), WHEELSPIN_HOME=str(home / "data"))
    os.environ["TZ"] = "UTC"  # a new store would take the machine's zone
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on ignoring it
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    _spare_the_processor()
    django.setup()
    # Nothing reads permissions or content types, which Django would make again for each emptied database.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(import_string("django.contrib.contenttypes.management.create_contenttypes"))


def _spare_the_processor():
    # The tests start hundreds of processes, and without cached bytecode each compiles all that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as numpy loads
    collect_seldom()


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests stay to the end, so no collection need look at them


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, tmp_path_factory):
    """A real file, so that threads share it as they do in a server."""
    from django import conf

    database = conf.settings.DATABASES["default"]
    if "sqlite" in database["ENGINE"]:
        database["TEST"]["NAME"] = str(tmp_path_factory.mktemp("database") / "test.sqlite3")
        database["OPTIONS"]["init_command"] += "; PRAGMA journal_mode=WAL"


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A command whose empty store has run the migrations. Tests get copies, and leave this one alone."""
    with Command.in_folder(tmp_path_factory.mktemp("migrated")) as command:
        command("user", "list")
        yield command


@pytest.fixture
def wheelspin(tmp_path, migrated):
    """Runs the real command on an empty store of its own. See `tests.command`."""
    with Command.in_folder(tmp_path / "home", copy_of=migrated) as command:
        yield command


@pytest.fixture
def new_wheelspin(tmp_path):
    """Runs the real command as on its first day: with no data folder, and each time in a new interpreter."""
    with Command.in_folder(tmp_path / "new-home", fresh=True) as command:
        yield command


@pytest.fixture(scope="session")
def shared():
    """The folder of public traces, cases and prompts."""
    need((SHARED / "traces").is_dir(), "the public test data is absent: set WHEELSPIN_TEST_DATA")
    return SHARED


@pytest.fixture(scope="session")
def traces(shared, tmp_path_factory):
    """`traces("codex")` is that archive's folder, unpacked once for all workers."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "traces"
    root.mkdir(exist_ok=True)

    def unpacked(name):
        with (root / f"{name}.lock").open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)
            if not (root / name).exists():
                shutil.unpack_archive(shared / "traces" / f"{name}.tar.xz", root)
        return root / name

    return unpacked


@pytest.fixture
def redis_url(tmp_path):
    """The address of a real Redis that only this test uses."""
    with redis_server(tmp_path) as url:
        yield url
