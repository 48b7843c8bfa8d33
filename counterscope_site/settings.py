"""Django settings, all derived from the environment (docs/settings.md lists the variables)."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from counterscope.core.home import secret_key

HERE = Path(__file__).resolve().parent
ASSETS = HERE / "_assets" if (HERE / "_assets").is_dir() else HERE.parent
FIXTURES = ASSETS / "fixtures"
HOME = Path(os.environ.get("COUNTERSCOPE_HOME") or platformdirs.user_data_dir("counterscope"))
HOME = HOME.expanduser().resolve()


def _seconds(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number of seconds, not “{value}”.")
    return int(value)


def _database() -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "counterscope.sqlite3"}
    if url := os.environ.get("DATABASE_URL"):
        config = {}
        with suppress(ValueError):
            config = dict(dj_database_url.parse(url))
        if not config.get("NAME") or not config["ENGINE"].endswith((".postgresql", ".sqlite3")):
            raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host:5432/name.")
    if config["ENGINE"].endswith("sqlite3"):
        config["OPTIONS"] = {
            # A deferred transaction that starts to write fails at once when another holds the lock.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # FULL flushes each commit, so an answer that was acknowledged survives a power cut.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    else:
        # By default a server that vanishes from the network is waited for, for minutes or hours.
        patience = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10}
        config["OPTIONS"] = patience | config.get("OPTIONS", {})
    return config | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def _redis_url() -> str:
    url = os.environ.get("REDIS_URL", "")
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0):
            return url
    raise ImproperlyConfigured("REDIS_URL must look like redis://:password@host:6379/0.")


DATABASES = {"default": _database()}
REDIS_URL = _redis_url()
TASK_LEASE_SECONDS = _seconds("COUNTERSCOPE_TASK_LEASE", 30 * 60)
JOB_LEASE_SECONDS = _seconds("COUNTERSCOPE_JOB_LEASE", 60)

# Lazy, so that commands which need no database leave the disk alone.
SECRET_KEY = os.environ.get("COUNTERSCOPE_SECRET_KEY") or lazy(secret_key, str)(HOME)
DEBUG = False

PUBLIC_URL = os.environ.get("COUNTERSCOPE_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += [host.strip() for host in os.environ.get("COUNTERSCOPE_HOSTS", "").split(",") if host]
if PUBLIC_URL:
    _address = urlsplit(PUBLIC_URL)
    if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
        raise ImproperlyConfigured("COUNTERSCOPE_URL must look like https://labels.example.org.")
    ALLOWED_HOSTS.append(_address.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if _address.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        # The health check comes from the machine itself, not through the proxy.
        SECURE_SSL_REDIRECT, SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = True, _address.netloc, ["^healthz$"]
        SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 180 * 24 * 3600, True
        # Joining the browsers' HSTS preload list is hard to undo, and for the domain's owner to decide.
        SILENCED_SYSTEM_CHECKS = ["security.W021"]
# The server itself speaks no TLS, so an https address means at least one proxy.
_proxies = os.environ.get("COUNTERSCOPE_PROXIES") or ("1" if PUBLIC_URL.lower().startswith("https:") else "0")
if not _proxies.isdecimal():
    raise ImproperlyConfigured(f"COUNTERSCOPE_PROXIES must be a number of proxies, not “{_proxies}”.")
PROXIES = int(_proxies)
# Nothing is cached, and Django's default cache would unpickle whatever came to be.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}

INSTALLED_APPS = [
    "counterscope_site",
    "evaluation",
    "generation",
    "annotator",
    "counterscope.core",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "counterscope.core.middleware.page_policy",
    "counterscope.core.languages.ChooseLanguage",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "counterscope.core.audit.note_who_acts",
    "django_htmx.middleware.HtmxMiddleware",
    "annotator.crowd.sessions.AdmitParticipants",
    # Before the CSRF check, so that someone whose cookies are gone is asked to sign in, not refused.
    "counterscope.core.middleware.SignInRequired",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "counterscope.core.middleware.ShowInputErrors",
]
ROOT_URLCONF = "counterscope_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "annotator.care.page_tags",
                "counterscope.core.formats",
                "counterscope.core.page_tags",
                "counterscope.core.scripts",
            ],
        },
    }
]
FORM_RENDERER = "counterscope.core.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = Path(os.environ.get("COUNTERSCOPE_FILES") or HOME / "files").expanduser().resolve()

AUTH_USER_MODEL = "core.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "projects"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
# Those of the raters' pages, each under its own name. The catalogues are in locale/.
LANGUAGES = [("en", "English"), ("es", "Español"), ("it", "Italiano")]
LANGUAGE_COOKIE_AGE, LANGUAGE_COOKIE_HTTPONLY, LANGUAGE_COOKIE_SAMESITE = 365 * 24 * 3600, True, "Lax"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["counterscope.core.api.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "counterscope.core.api_paging.Pages",
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "counterscope.core.api.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "counterscope.core.api_schema.AutoSchema",
    "EXCEPTION_HANDLER": "counterscope.core.api.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Counterscope",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATION_PARAMETERS": False,
    # In place of the default, which gives each set of choices a name, and two sets the same one.
    "POSTPROCESSING_HOOKS": ["counterscope.core.api_schema.close_requests"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Refused requests are the user's to see; their addresses can hold one-time links.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
