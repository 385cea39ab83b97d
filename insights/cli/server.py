"""The web server, and beside it folder sync and the worker of a store that has no Redis."""

import errno
import signal
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from waitress.channel import HTTPChannel
from waitress.server import MultiSocketServer, create_server

from ingest.imports.running import mark_interrupted
from ingest.jobs.collector import collect_now, keep_freed_memory, share_one_heap
from ingest.jobs.processes import supervised
from ingest.sources.folders import Folder
from ingest.trace import limits
from insights.cli import exposure
from insights.cli.group import Failure
from insights.cli.unread import Refusal
from insights.worker import loop
from insights.worker.children import sync_embedded

THREADS = 8


def serve(host: str, port: int, on_ready: Callable[[str], None], folders: Sequence[Folder] = ()) -> None:
    share_one_heap()
    keep_freed_memory()
    request_started.connect(_collect)
    application, options = _without_head_bodies(get_wsgi_application()), exposure.prepare(host)
    HTTPChannel.error_task_class = Refusal
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            threads=THREADS,
            max_request_body_size=limits.FILE_BYTES,
            ident="",
            **options,
        )
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise Failure(
                f"port {port} is in use, perhaps by Wheelspin: choose another with --port"
            ) from None
        raise Failure(f"cannot listen on {host}, port {port}: {error}") from None
    bound = (
        server.effective_listen[0][1] if isinstance(server, MultiSocketServer) else server.getsockname()[1]
    )
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with the first ignored
        signal.signal(stop, signal.default_int_handler)
    with ExitStack() as children:
        children.callback(mark_interrupted)  # once they have ended
        if not settings.REDIS_URL:
            children.enter_context(supervised(loop.work_embedded))
        settings.WATCHED = [folder.root for folder in folders]
        if folders:
            children.enter_context(supervised(sync_embedded, folders))
        address = f"http://{f'[{host}]' if ':' in host else host}:{bound}/"
        threading.Thread(target=on_ready, args=[address], daemon=True).start()
        server.run()


def _collect(**_: object) -> None:
    collect_now()


def _without_head_bodies(django: WSGIHandler) -> WSGIApplication:
    """Drop the body of an answer to HEAD. Django and waitress each leave that to the other."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = django(environ, start_response)
        if environ["REQUEST_METHOD"] != "HEAD":
            return cast("Iterable[bytes]", response)
        response.close()
        return []

    return application
