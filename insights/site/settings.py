"""Django's settings, all from `WHEELSPIN_*` variables."""

from pathlib import Path

import environ

from insights.home import data_folder, secret_key

env = environ.Env()
env.prefix = "WHEELSPIN_"

DATA_FOLDER = data_folder()
# A wheel holds templates and static files beside this module, and a checkout at its top.
_HERE = Path(__file__).parent
_ASSETS = _HERE if (_HERE / "templates").is_dir() else _HERE.parent.parent

SECRET_KEY = env.str("SECRET_KEY", "") or secret_key()
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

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
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "insights.accounts.middleware.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "insights.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "insights.accounts.access.context",
            ],
        },
    }
]

DATABASES = {
    "default": env.db_url_config(url)
    if (url := env.str("DATABASE_URL", ""))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "wheelspin.sqlite3"}
}
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Readers never wait, and writers queue as they begin, where a late lock would fail.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA cache_size=-32000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
# A running job whose worker has been silent for this long is given to another.
JOB_LEASE_SECONDS = env.float("JOB_LEASE_SECONDS", 30.0)

MEDIA_ROOT = DATA_FOLDER / "uploads"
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
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "insights.api.protocol.answer_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Wheelspin",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["insights.api.protocol.describe_errors"],
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"token": []}],
}

TIME_ZONE = env.str("TIME_ZONE", "UTC")
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": env.str("LOG_LEVEL", "INFO").upper()} for name in ("ingest", "insights")},
}
