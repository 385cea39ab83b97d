"""Bring a folder of logs into the test database by each way in, all in this process."""

import io
import zipfile
from contextlib import closing, contextmanager
from functools import partial
from unittest.mock import patch

import httpx
from django.test import Client

from ingest.imports import uploads
from ingest.sources.folders import Folder
from ingest.sources.push import Push
from ingest.sources.push.receipts import Receipts
from ingest.sources.push.server import Server
from ingest.sources.walk import walk
from insights import pipeline
from insights.pipeline.importing import import_paths
from insights.worker import syncing
from tests.stored import work


def by_import(folder):
    import_paths([folder])


def by_sync(folder):
    syncing.take_in(Folder(folder), list(Folder(folder).files()), starting=False)
    pipeline.settle()


def by_upload(folder):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in sorted(folder.iterdir()):
            archive.writestr(path.name.encode(errors="replace").decode(), path.read_bytes())
    uploads.receive(packed, "logs.zip", None)
    work()


def by_push(folder, token="", again=False):
    """Gives the summary."""
    with connected(folder, token) as (server, receipts):
        return Push(receipts, (), again).send(walk(folder), server)


@contextmanager
def connected(folder, token=""):
    """Gives this process as a server, and its receipts, which lie beside the folder."""
    with (
        patch("ingest.sources.push.server.trusted", lambda: False),  # loading certificates takes long
        closing(Server("http://127.0.0.1", token, False, lambda _: None)) as server,
        closing(Receipts(folder.parent / "receipts", server.address, token)) as receipts,
    ):
        real, transport = server.client, httpx.MockTransport(partial(_answer, Client()))
        server.client = httpx.Client(base_url=real.base_url, headers=real.headers, transport=transport)
        yield server, receipts


def _answer(client, request):
    work()
    headers = {name: value for name, value in request.headers.items() if not name.startswith("content-")}
    kind = request.headers.get("Content-Type", "")
    response = client.generic(request.method, request.url.path, request.read(), kind, headers=headers)
    return httpx.Response(response.status_code, content=response.content)


WAYS_IN = [by_import, by_sync, by_upload, by_push]
