"""A stand-in for Langfuse's public API on loopback, in either generation."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

PUBLIC_KEY, SECRET_KEY = "pk-lf-test", "sk-lf-test"
_GROUPS = {"io": ("input", "output"), "usage": ("usageDetails", "costDetails"), "model": ("model",)}


class Langfuse(HTTPServer):
    """`script` holds (status, body, headers) to answer the next requests with; None answers as usual."""

    def __init__(self, observations, old):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"http://127.0.0.1:{self.server_port}"
        self.observations, self.old = list(observations), old
        self.script, self.requests = [], []
        self.most_rows = 1000  # a larger page is refused as too big

    def answer(self, path, query):
        if path == "/api/public/v2/observations" and not self.old:
            return self._observations(query)
        if path == "/api/public/traces" and self.old:
            return self._traces(query)
        trace = self._by_trace().get(unquote(path.removeprefix("/api/public/traces/")))
        return (200, trace) if trace and self.old else (404, {"message": "Not found"})

    def _observations(self, query):
        offset, limit = int(query.get("cursor", 0)), int(query.get("limit", 50))
        if limit > self.most_rows:
            return 422, {"message": "Response too large"}
        asked = query.get("fields", "core,basic").split(",")
        hidden = [name for group, names in _GROUPS.items() if group not in asked for name in names]
        rows = [
            {name: value for name, value in row.items() if name not in hidden}
            for row in sorted(self.observations, key=lambda row: row["startTime"], reverse=True)
            if query["fromStartTime"] <= row["startTime"] < query["toStartTime"]
        ]
        meta = {"cursor": str(offset + limit)} if offset + limit < len(rows) else {}
        return 200, {"data": rows[offset : offset + limit], "meta": meta}

    def _by_trace(self):
        traces = {}
        for row in sorted(self.observations, key=lambda row: row["startTime"]):
            facts = {"id": row["traceId"], "name": row["traceName"], "timestamp": row["startTime"]}
            traces.setdefault(row["traceId"], facts | {"observations": []})["observations"].append(row)
        return traces

    def _traces(self, query):
        page, limit = int(query["page"]), int(query["limit"])
        if page < 1 or limit > 100:
            return 400, {"message": "Invalid request data"}
        rows = [
            trace | {"observations": [row["id"] for row in trace["observations"]]}
            for trace in self._by_trace().values()
            if query["fromTimestamp"] <= trace["timestamp"] < query["toTimestamp"]
        ]
        meta = {"page": page, "limit": limit, "totalItems": len(rows), "totalPages": -(-len(rows) // limit)}
        return 200, {"data": rows[(page - 1) * limit : page * limit], "meta": meta}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.server.requests.append((url.path, query))
        keys = base64.b64encode(f"{PUBLIC_KEY}:{SECRET_KEY}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {keys}":
            status, body, headers = 401, {"message": "Invalid credentials"}, {}
        else:
            scripted = self.server.script.pop(0) if self.server.script else None
            status, body, headers = scripted or (*self.server.answer(url.path, query), {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def langfuse_server(observations=(), old=False):
    """`old` is a v3 server, which has no /v2/observations."""
    with Langfuse(observations, old) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
