"""The real commands and server, from a first admin to a proxy. Every server here is on loopback."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from django.core.exceptions import ImproperlyConfigured

from insights.cli import exposure
from tests.people import person

MANAGE = next(top for top in Path(__file__).parents if (top / "manage.py").exists()) / "manage.py"
PASSWORD = "three-green-lanterns"
URL = "https://wheelspin.example.com"
PROXIED = {"Host": "wheelspin.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}


def manage(wheelspin, *arguments):
    done = subprocess.run(
        [sys.executable, MANAGE, *arguments], env=wheelspin.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "wheelspin.example.com"])
def test_any_address_but_loopback_needs_accounts(db, settings, host):
    settings.SHARED, settings.ALLOWED_HOSTS = False, []  # so that they are put back afterwards
    with pytest.raises(ImproperlyConfigured, match="wheelspin user add"):
        exposure.prepare(host)
    person("ada")
    exposure.prepare(host)
    assert settings.SHARED


def test_a_laptops_server_tells_a_proxy_from_a_script_and_notices_its_first_admin(wheelspin):
    with (
        wheelspin.serving() as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client,
    ):
        assert client.get("/api/v1/runs/").status_code == 200
        assert client.get("/api/v1/runs/", headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 403

        link = wheelspin("user", "add", "ada").stdout.strip()
        assert client.get("/api/v1/runs/").status_code == 401
        assert "password for ada" in client.get(httpx.URL(link).raw_path.decode()).text

        secret = wheelspin("token", "create", "ada", "--scope", "read").stdout.strip()
        client.headers["Authorization"] = f"Bearer {secret}"
        assert client.get("/api/v1/runs/").status_code == 200
        wheelspin("token", "revoke", wheelspin("token", "list").stdout.split()[0])
        assert client.get("/api/v1/runs/").status_code == 401
        assert secret not in server.log.read_text()


def test_one_setting_makes_a_server_safe_behind_a_tls_proxy(wheelspin):
    wheelspin.env["WHEELSPIN_URL"] = f"{URL}/"
    refusal = wheelspin("serve", "--port", 0, "--no-browser", status=2, timeout=120).stderr
    assert "wheelspin user add" in refusal and refusal.count("\n") == 1
    manage(wheelspin, "check", "--deploy", "--fail-level", "WARNING")
    wheelspin("user", "add", "ada", "--password-stdin", input=f"{PASSWORD}\r\n")

    with (
        wheelspin.serving() as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client,
    ):
        assert client.get("/healthz").json()["status"] == "ok"
        assert (
            client.get("/", headers=PROXIED | {"X-Forwarded-Proto": "http"}).headers["Location"] == f"{URL}/"
        )
        form = client.get("/login/", headers=PROXIED)
        assert "max-age=31536000" in form.headers["Strict-Transport-Security"]
        token = re.search(r"csrftoken=(\w+)", form.headers["Set-Cookie"])[1]
        signed_in = client.post(
            "/login/",
            data={"username": "ada", "password": PASSWORD, "csrfmiddlewaretoken": token},
            headers=PROXIED | {"Origin": URL, "Cookie": f"csrftoken={token}"},
        )
        assert signed_in.status_code == 302
        assert ["Secure" in cookie for cookie in signed_in.headers.get_list("Set-Cookie")] == [True, True]
        assert "ada signed in from 192.0.2.7" in server.log.read_text()


def test_createsuperuser_works_on_a_new_store_and_commands_manage_the_rest(new_wheelspin):
    manage(new_wheelspin, "createsuperuser", "--noinput", "--username", "ada", "--email", "ada@example.com")
    assert (
        "too common"
        in new_wheelspin("user", "add", "bob", "--password-stdin", input="password", status=2).stderr
    )
    new_wheelspin("user", "add", "bob", "--sees-people")
    new_wheelspin("user", "set", "bob", "--inactive")
    assert "only admin" in new_wheelspin("user", "set", "ada", "--no-admin", status=2).stderr
    assert new_wheelspin("user", "list").stdout == "ada\tadmin\nbob\tmember\tsees-people\tinactive\n"
