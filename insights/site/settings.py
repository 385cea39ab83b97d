"""Django's settings, all from `WHEELSPIN_*` variables."""

import logging
import os
from pathlib import Path
from typing import Any

import environ
from django.conf import global_settings

from ingest.trace import limits
from insights.disk.home import data_folder, secret_key
from insights.site import environment
from insights.site.environment import setting

env = environ.Env()
env.prefix = "WHEELSPIN_"

DATA_FOLDER = data_folder()
# A wheel holds templates and static files beside this module, and a checkout at its top.
_HERE = Path(__file__).parent
_ASSETS = _HERE if (_HERE / "templates").is_dir() else _HERE.parent.parent

SECRET_KEY = env.str("SECRET_KEY", "") or secret_key()
DEBUG = False

URL = setting("URL", environment.origin, "", "an address with no path, such as https://wheelspin.example.com")
PROXY = setting("PROXY", environment.proxy, "127.0.0.1", "one IP address, or *")
_MORE_HOSTS: list[str] = setting("ALLOWED_HOSTS", environment.hosts, [], "a list of host names")
_HOSTS = environment.hosts(URL) + _MORE_HOSTS
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_HOSTS]
SHARED = bool(_HOSTS)  # others are meant to reach it, so nobody goes without a login
WATCHED: list[Path] = []  # the folders that this process follows, which `serve` fills in
RATE_LIMIT = setting("RATE_LIMIT", environment.count, 6000, "a number of requests a minute")

TLS = SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = URL.startswith("https://")
SECURE_SSL_HOST = URL.partition("://")[2]
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if TLS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Browsers' preload list binds a company's whole domain, which is not for one dashboard to ask.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
CSRF_TRUSTED_ORIGINS = [URL] if URL else []
CSRF_FAILURE_VIEW = "insights.web.accounts.entry.csrf_failure"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular_sidecar",
    "ingest",
    "insights",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "insights.accounts.perimeter.middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "insights.accounts.middleware.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "insights.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {name: f"insights.web.templatetags.{name}" for name in ("fixes", "wheelspin")},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "insights.accounts.access.context",
            ],
        },
    }
]

_DATABASE_URL = setting(
    "DATABASE_URL",
    environment.url_of("postgres", "postgresql", "sqlite"),
    "",
    "like postgres://user:password@host:5432/name, with signs in the password percent-encoded",
)
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(_DATABASE_URL)
    if _DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "wheelspin.sqlite3"}
}
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["ENGINE"] = "insights.site.sqlite"
    # Readers never wait, and writers queue as they begin, where a late lock would fail.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "cached_statements": 512,  # saving and analysing one run takes over 300 distinct ones
        "init_command": "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA cache_size=-32000; "
        "PRAGMA wal_autocheckpoint=16000; PRAGMA journal_size_limit=4000000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = setting("REDIS_URL", environment.url_of("redis", "rediss"), "", "like redis://host:6379/0")
# A running job whose worker has been silent for this long is given to another.
JOB_LEASE_SECONDS = setting("JOB_LEASE_SECONDS", environment.positive, 30.0, "a number above 0")

RETENTION_DAYS = setting("RETENTION_DAYS", environment.days, None, "a number of days, from 1 to 36500")

NOTIFY_WEBHOOK = setting("NOTIFY_WEBHOOK", environment.url_of("https", "http"), "", "a web address")
NOTIFY_EMAILS: list[str] = setting(
    "NOTIFY_EMAILS", environment.addresses, [], "e-mail addresses, with commas between"
)
NOTIFY_TIMEOUT = EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = setting(
    "EMAIL_FROM", environment.address, f"wheelspin@{environment.host_of(URL) or 'localhost'}", "one address"
)
EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = setting(
    "EMAIL_URL",
    environment.mail_server,
    environment.mail_server("smtp://localhost"),
    "like smtp+tls://user:password@host:587",
)

DATA_UPLOAD_MAX_NUMBER_FILES = limits.UPLOAD_FILES
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "insights.site.spooling.SpoolingHandler",
]
MEDIA_ROOT = DATA_FOLDER / "uploads"
if REDIS_URL:  # workers may be on other machines
    STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": "insights.upkeep.storage.DatabaseStorage"}}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Named as text, so that commands start without them. The middleware says who may call what.
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "insights.api.protocol.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "insights.api.openapi.TypedSchema",
    "EXCEPTION_HANDLER": "insights.api.protocol.answer_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Wheelspin",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["insights.api.openapi.describe_errors"],
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"token": []}],
}

CHOSEN_TIME_ZONE = setting("TIME_ZONE", environment.time_zone, "", "a time zone, such as Europe/Paris")
TIME_ZONE = CHOSEN_TIME_ZONE or "UTC"  # until the store is opened, and has its own
MACHINE_TZ = os.environ.get("TZ")  # which Django is about to replace
USE_I18N = False

_LOG_LEVEL = setting("LOG_LEVEL", environment.log_level, logging.INFO, "debug, info, warning or error")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "insights.site.logs.Redacting",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": _LOG_LEVEL} for name in ("ingest", "insights")},
}
