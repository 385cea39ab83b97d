"""Child processes that never outlive their parent."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import django
from django.db import connection

from ingest.jobs.collector import collect_seldom, keep_freed_memory
from ingest.jobs.signals import die_on_signals
from ingest.sources.retry import growing_pause

log = logging.getLogger(__name__)

MOST_PROCESSES = 8  # beyond these, they only queue for the database
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30.0
HEALTHY_SECONDS = 20.0  # a child that lived this long was not dying at its start
_LOOK_SECONDS = 0.5  # between looks at whether a child lives. Each costs an idle server a little


def become_child() -> None:
    """Leave Ctrl-C to the parent, and end with it, even when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    die_on_signals()
    gc.freeze()  # a collection would look at all that a fork shares with its parent, and so copy it

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    collect_seldom()
    django.setup()


def _join_pool() -> None:
    become_child()
    keep_freed_memory()


def usual_count() -> int:
    """Give a child for each core, and one to use the core of whichever waits for its turn to write."""
    cores = os.cpu_count() or 1
    return 1 if cores == 1 else min(cores + 1, MOST_PROCESSES)


@contextmanager
def new_pool(processes: int) -> Iterator[ProcessPoolExecutor]:
    """Start children that can use the store. An interruption kills them, and waits for none of their work."""
    connection.close()  # a child must not share it
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context(_start_method()), _join_pool)
    try:
        yield pool
    except BaseException:
        for child in multiprocessing.active_children():
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


class Children(AbstractContextManager["Children"]):
    """Children that start when first needed, and keep what they have loaded for later work."""

    def __init__(self, count: int | None = None) -> None:
        self.count = count or usual_count()
        self._held = ExitStack()
        self._pool: ProcessPoolExecutor | None = None

    @property
    def have_started(self) -> bool:
        return self._pool is not None

    def pool(self) -> ProcessPoolExecutor:
        self._pool = self._pool or self._held.enter_context(new_pool(self.count))
        return self._pool

    def end(self) -> None:
        """End them, as after the death of one. Later work gets new ones."""
        self.__exit__(None, None, None)

    def __exit__(self, *error: Any) -> None:
        self._pool = None
        self._held.__exit__(*error)


def _start_method() -> str:
    """Choose a fork, which starts at once, only where it is safe: on Linux, with no other thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


@contextmanager
def supervised(target: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Keep a child running, and kill it at the end: its work must survive that in any case."""
    stopping = threading.Event()
    # For the process that frees a killed child's locks, which would complain of having to.
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")

    def supervise() -> None:
        if sys.platform != "win32":
            # A child inherits this thread's mask, so Ctrl-C cannot break its start. Starting the tracker
            # would lift the mask, so that comes first.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        deaths = 0
        while not stopping.is_set():
            child = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
            started = time.monotonic()
            child.start()
            while child.is_alive() and not stopping.wait(_LOOK_SECONDS):
                pass
            child.kill()
            child.join()
            deaths = 1 if time.monotonic() - started >= HEALTHY_SECONDS else deaths + 1
            if not stopping.is_set():
                pause = growing_pause(deaths, first=FIRST_PAUSE_SECONDS, longest=LONGEST_PAUSE_SECONDS)
                log.warning("%s ended (%s), and starts again in %g s", target.__name__, child.exitcode, pause)
                stopping.wait(pause)

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
