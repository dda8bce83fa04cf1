"""Django's settings. docs/deploying.md lists the environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from . import environment

ROOT = Path(__file__).resolve().parent.parent
HOME = environment.home()
REDIS_URL = environment.redis_url()
PUBLIC_URL = environment.url_variable(
    "SECONDGUESS_URL", ("http", "https"), "https://study.example.org"
)
LIBRARY = environment.library(HOME)
JOB_LEASE_SECONDS = environment.seconds_variable("SECONDGUESS_LEASE_SECONDS", default=30)
PROLIFIC_TOKEN = os.environ.get("PROLIFIC_TOKEN", "").strip()
PROLIFIC_PROJECTS = os.environ.get("SECONDGUESS_PROLIFIC_PROJECTS", "").replace(",", " ").split()
_PROLIFIC = "https://api.prolific.com/api/v1"
PROLIFIC_API_URL = (
    environment.url_variable("PROLIFIC_API_URL", ("http", "https"), _PROLIFIC) or _PROLIFIC
)
LLM_URL = environment.url_variable(
    "SECONDGUESS_LLM_URL", ("http", "https"), "http://localhost:8080/v1"
)
LLM_KEY = os.environ.get("SECONDGUESS_LLM_KEY", "").strip()
LLM_MODEL = os.environ.get("SECONDGUESS_LLM_MODEL", "").strip()
LLM_TIMEOUT = environment.seconds_variable("SECONDGUESS_LLM_TIMEOUT", 120)
LLM_CONCURRENCY = environment.count_variable("SECONDGUESS_LLM_CONCURRENCY", 4, most=100)
LLM_REPLY_TOKENS = environment.count_variable("SECONDGUESS_LLM_REPLY_TOKENS", 4096, most=200_000)
LLM_DAILY_CALLS = environment.count_variable("SECONDGUESS_LLM_DAILY_CALLS", 10_000, 0, 10**9)
LLM_DAILY_TOKENS = environment.count_variable("SECONDGUESS_LLM_DAILY_TOKENS", 10_000_000, 0)

SECRET_KEY = environment.secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "[::1]", "localhost"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(_public.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
    SECURE_SSL_HOST = _public.netloc
SECURE_SSL_REDIRECT = urlsplit(PUBLIC_URL or "").scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT
SECURE_REDIRECT_EXEMPT = ["^health$"]
# This is under the year that browsers' preload lists require, since removal takes months.
SECURE_HSTS_SECONDS = 180 * 86_400 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_mail = environment.mail()
SENDS_MAIL = bool(_mail)
EMAIL_HOST, EMAIL_PORT = _mail.get("EMAIL_HOST", ""), _mail.get("EMAIL_PORT") or 25
EMAIL_HOST_USER = _mail.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _mail.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.get("EMAIL_USE_TLS", False), _mail.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM", "").strip() or f"secondguess@{ALLOWED_HOSTS[-1]}"

INSTALLED_APPS = [
    # The console app is first, so that its commands replace Django's of the same name.
    "apps.console",
    "apps.installation",
    "apps.accounts",
    "apps.jobs",
    "apps.corpora",
    "apps.classifiers",
    "apps.studies",
    "apps.annotate",
    "apps.results",
    "apps.recruiting",
    "apps.fieldwork",
    "apps.pilots",
    "apps.rehearsals",
    "apps.builder",
    "apps.lifecycle",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    # Annotators' requests go no further than this.
    "apps.server.annotator_middleware.AnnotatorMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {"default": environment.database(os.environ.get("DATABASE_URL"), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": environment.storage(HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DISK_RESERVE_MB = environment.count_variable("SECONDGUESS_DISK_RESERVE_MB", 500, 0, 10**6)
FILE_UPLOAD_HANDLERS = ["apps.installation.uploads.ReserveKeepingUploadHandler"]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.Researcher"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "apps.accounts.backends.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "builder:home"
PASSWORD_RESET_TIMEOUT = 86_400
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# Lockouts are never by IP address alone, since behind a proxy everyone has the same one.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "apps.accounts.backends.username_tried"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

SECURE_REFERRER_POLICY = "same-origin"
# The study form has a dozen inputs for each of up to 100 questions.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "object-src": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "private": {
            "class": "config.logs.TokenHidingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}},
}
