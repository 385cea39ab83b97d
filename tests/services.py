"""Real servers on free loopback ports, for as long as a test needs them."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx

from tests.command import wait_for
from tests.needs import need

# For a test that polls. `httpx.get` loads every root certificate at each call.
HTTP = httpx.Client(limits=httpx.Limits(max_keepalive_connections=0), timeout=60)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def redis_server(folder, port=None):
    """Gives its address."""
    program = need(shutil.which("redis-server"), "redis-server is not on PATH")
    port, log = port or free_port(), folder / "redis.log"
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(folder)]
    with log.open("w") as output, subprocess.Popen([program, *options], stdout=output) as process:
        try:
            wait_for(lambda: "Ready to accept" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.kill()


@contextmanager
def postgres_server():
    """A server of the test's own. It has a `url`, and `control("restart")` runs pg_ctl on it."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    program, port = need(found, "PostgreSQL's pg_ctl is not on PATH"), free_port()
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)

        def control(*arguments):
            command = [program, "-D", f"{folder}/data", "-l", f"{folder}/log", "-m", "immediate", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        control("initdb", "-o", "--auth trust --username postgres --encoding UTF8 --no-sync")
        control("start", "-o", f"-p {port} -k {folder} -c listen_addresses=127.0.0.1")
        try:
            yield SimpleNamespace(url=f"postgres://postgres@127.0.0.1:{port}/postgres", control=control)
        finally:
            control("stop")


@contextmanager
def webhook_server(authority=None):
    """It has a `url` and the bodies that it `received`. While it has `refusals`, it answers with those."""
    hook = SimpleNamespace(received=[], refusals=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = hook.refusals.pop(0) if hook.refusals else 200
            if status == 200:
                hook.received.append(body)
            self.send_response(status)
            self.end_headers()

    with _serving(Handler, authority) as url:
        hook.url = f"{url}/hooks/private-path"
        yield hook


@contextmanager
def file_server(body, status=200, headers=None):
    """It has a `url`, and answers every GET with its `body`."""
    served = SimpleNamespace(body=body)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(served.body)

    with _serving(Handler) as served.url:
        yield served


@contextmanager
def _serving(handler, authority=None):
    handler.log_message = lambda *_: None
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        if authority:
            server.socket = authority.server_context().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if authority else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mail_server(scheme="smtp", authority=None, login=None):
    """It has a `port`, the mail that it `received`, each one's `recipients`, and all `logins` tried.

    While it has `refusals`, it answers a mail with those, and an address with what it is `refusing` for that.
    """
    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    box = SimpleNamespace(
        port=free_port(), received=[], recipients=[], logins=[], refusals=[], refusing={}, goodbye="221 Bye"
    )

    async def take_address(server, session, envelope, address, options):
        if login and not session.authenticated:
            return "530 Log in first"
        if box.refusing.get(address):
            return box.refusing[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def take(server, session, envelope):
        if box.refusals:
            return box.refusals.pop(0)
        box.received.append(message_from_bytes(envelope.content, policy=policy.default))
        box.recipients.append(envelope.rcpt_tos)
        return "250 OK"

    async def part(server, session, envelope):
        return box.goodbye

    def check(server, session, envelope, mechanism, given):
        box.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=box.logins[-1] == login, handled=False)

    tls = {}
    if scheme == "smtp+tls":
        tls = {"tls_context": authority.server_context(), "require_starttls": True}
    elif scheme == "smtps":  # where aiosmtpd does not know that it speaks TLS
        tls = {"ssl_context": authority.server_context(), "auth_require_tls": False}
    handler = SimpleNamespace(handle_RCPT=take_address, handle_DATA=take, handle_QUIT=part)
    controller = Controller(
        handler, hostname="127.0.0.1", port=box.port, server_hostname="localhost", authenticator=check, **tls
    )
    controller.start()
    try:
        yield box
    finally:
        controller.stop()


def _system_program(name):
    """Debian keeps these in /usr/sbin, which is only on root's PATH."""
    return need(shutil.which(name) or shutil.which(name, path="/usr/sbin"), f"{name} is not on PATH")


@contextmanager
def _listening(command, port, log, **options):
    def is_up():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output, subprocess.Popen(command, stderr=output, **options) as process:
        try:
            wait_for(is_up)
            yield
        finally:
            process.kill()


@contextmanager
def nginx(folder, server_block, port):
    """One process that serves this block, which listens on `port`, and writes only in `folder`."""
    program = _system_program("nginx")
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch}\n{server_block} }}")
    with _listening([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port, folder / "nginx.log"):
        yield


@contextmanager
def pgbouncer(database_url, mode):
    """Gives the address of the database through it. In turn, a client gets each of the server's sessions."""
    program, port, url = _system_program("pgbouncer"), free_port(), urlsplit(database_url)
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    login = f"user={url.username}" + (f" password={url.password}" if url.password else "")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (file := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\npooled = host={url.hostname} port={url.port or 5432} dbname={url.path[1:]} "
            f"{login}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\nserver_round_robin = 1\nmin_pool_size = 3\n"
        )
        file.chmod(0o644)
        with _listening([program, file], port, Path(folder, "log"), user=user):
            yield f"postgres://wheelspin@127.0.0.1:{port}/pooled"
