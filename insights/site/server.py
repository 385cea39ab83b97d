"""The web server, and beside it the worker of a store that has no Redis."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import MultiSocketServer, create_server

from ingest import limits
from insights.site import exposure, worker
from insights.site.processes import supervised

THREADS = 8


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    server = create_server(
        get_wsgi_application(),
        host=host,
        port=port,
        threads=THREADS,
        max_request_body_size=limits.FILE_BYTES,
        ident="",
        **exposure.prepare(host),
    )
    bound = server.effective_listen[0][1] if isinstance(server, MultiSocketServer) else server.effective_port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as children:
        if not settings.REDIS_URL:
            children.enter_context(supervised(worker.work_embedded))
        # A browser that runs in the terminal would otherwise hold up the page that it is waiting for.
        address = f"http://{f'[{host}]' if ':' in host else host}:{bound}/"
        threading.Thread(target=on_ready, args=[address], daemon=True).start()
        server.run()
