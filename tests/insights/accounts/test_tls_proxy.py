"""The real server behind a real nginx, set up as the manual says, with a private certificate authority."""

import re
import ssl
from pathlib import Path

import httpx

from ingest.trace.limits import MB
from tests.certificates import Authority
from tests.command import Command, wait_for
from tests.logs import claude_code_log
from tests.services import free_port, nginx
from tests.team_history import calm, stuck

MANUAL = Path(__file__).parents[3] / "docs" / "access.md"
PASSWORD = "correct horse battery"


def documented_block(authority, plain_port, tls_port, server):
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    for theirs, ours in {
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "listen 443 ": f"listen 127.0.0.1:{tls_port} ",
        "/etc/wheelspin/certificate.pem": str(authority.server_file),
        "/etc/wheelspin/key.pem": str(authority.server_file),
        "http://127.0.0.1:8765": server,
    }.items():
        assert theirs in block
        block = block.replace(theirs, ours)
    return block


def submit(browser, path, files=None, **fields):
    """Open a page, and send its form as a browser would."""
    page = browser.get(path)
    hidden = dict(
        re.findall(r'type="hidden" name="(csrfmiddlewaretoken|once|next)" value="([^"]*)"', page.text)
    )
    origin = {"Origin": str(browser.base_url).rstrip("/"), "Referer": str(page.url)}
    return browser.post(page.url, data=hidden | fields, files=files, headers=origin)


def sign_in(browser, url, plain_port):
    first = browser.get(f"http://127.0.0.1:{plain_port}/runs/?q=a", follow_redirects=False)
    assert (first.status_code, first.headers["Location"]) == (301, f"{url}/runs/?q=a")
    page = submit(browser, "/imports/", username="ada", password=PASSWORD)
    assert (page.status_code, page.url) == (200, f"{url}/imports/")
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert {each.name for each in browser.cookies.jar if each.secure} >= {"sessionid", "csrftoken"}
    assert f"--server {url}" in page.text


def refuse_forgeries(browser, url):
    form = {"scope": "read", "label": "forged"}
    token = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    for fields, origin in (
        ({}, url),
        (token, "https://other.example"),
        (token, url.replace("https", "http")),
    ):
        assert browser.post("/account/", data=form | fields, headers={"Origin": origin}).status_code == 403


def upload(browser):
    large = claude_code_log(calm()) + "\n" + " " * 4 * MB  # over nginx's own limit, and that of other routes
    assert submit(browser, "/imports/", files={"file": ("large.jsonl", large)}).status_code == 200
    refused = browser.post("/login/", content=large)
    assert refused.status_code == 413 and "nginx" in refused.text


def push(laptop, url, plain_port, authority):
    (log := laptop.home / "run.jsonl").write_text(claude_code_log(stuck()))
    said = laptop("push", log, "--server", url, status=2).stderr
    assert "not trusted" in said and "SSL_CERT_FILE" in said and "Waiting" not in said
    laptop.env["SSL_CERT_FILE"] = str(authority.file)
    assert (
        f"moved to {url}"
        in laptop("push", log, "--server", f"http://127.0.0.1:{plain_port}", status=2).stderr
    )
    laptop("push", log, "--server", url)


def test_signing_in_uploading_and_pushing(wheelspin, tmp_path):
    authority, plain_port, tls_port = Authority(tmp_path), free_port(), free_port()
    url = wheelspin.env["WHEELSPIN_URL"] = f"https://127.0.0.1:{tls_port}"
    wheelspin("user", "add", "ada", "--password-stdin", input=PASSWORD)
    # From an address that is not the proxy's, and claiming a third.
    transport = httpx.HTTPTransport(
        verify=ssl.create_default_context(cafile=authority.file), local_address="127.0.0.2"
    )
    claim = {"X-Forwarded-For": "127.0.0.3"}
    with (
        wheelspin.serving() as server,
        nginx(tmp_path, documented_block(authority, plain_port, tls_port, server.url), tls_port),
        httpx.Client(
            base_url=url, transport=transport, headers=claim, follow_redirects=True, timeout=60
        ) as browser,
    ):
        sign_in(browser, url, plain_port)
        refuse_forgeries(browser, url)
        upload(browser)
        laptop = Command(tmp_path / "laptop")
        made = submit(browser, "/account/", scope="send", label="laptop")
        laptop.env["WHEELSPIN_TOKEN"] = re.search(r'id="secret">([^<]+)', made.text)[1]
        push(laptop, url, plain_port, authority)

        following = wait_for(lambda: browser.get("/api/v1/runs/?limit=1").json()["next"])
        assert following.startswith(f"{url}/api/v1/runs/")
        assert f"{url}/join/" in submit(browser, "/people/").text
    log = server.log.read_text()
    assert "127.0.0.2" in log and "127.0.0.3" not in log and "Traceback" not in log
