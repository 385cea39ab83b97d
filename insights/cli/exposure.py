"""Who can reach the server, and whose word it takes for where a request came from."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from insights.accounts.people import FIRST_ADMIN, accounts_exist
from insights.accounts.perimeter import is_loopback

log = logging.getLogger(__name__)


def prepare(host: str) -> dict[str, Any]:
    """Fit the settings to a server on `host`, or refuse to. Gives waitress's options."""
    if (settings.SHARED or not is_loopback(host)) and not accounts_exist():
        raise ImproperlyConfigured(f"a server that others can reach needs accounts. {FIRST_ADMIN}")
    if is_loopback(host):
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
    else:
        if not settings.SHARED:
            # Its names are unknown, and a page that borrows one gets neither cookie nor token.
            settings.SHARED, settings.ALLOWED_HOSTS = True, ["*"]
        if not settings.TLS:
            log.warning("Passwords and traces travel unencrypted. Use a TLS proxy, and set WHEELSPIN_URL.")
    if not settings.URL:
        # Nothing believes these headers, but they must stay to show that a request is not local.
        return {"clear_untrusted_proxy_headers": False}
    return {
        "trusted_proxy": settings.PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
        # Where the proxy does not say, or is not the one named, "http" would redirect for ever.
        "url_scheme": "https" if settings.TLS else "http",
    }
