"""Reading and validating the settings that come from environment variables."""

import os
import re
import secrets
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

from ml.errors import InputError

_SQLITE = "django.db.backends.sqlite3"
_POSTGRES = "django.db.backends.postgresql"
# With the system's defaults, a dead connection would go unnoticed for up to two hours.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_TLS_OPTIONS = {"ssl_cert_reqs", "ssl_ca_certs", "ssl_certfile", "ssl_keyfile"}
GENERATED_KEY_PREFIX = "v2."
"""Marks a generated key as newer than any database that keeps no fingerprint of its key."""


def home() -> Path:
    named = os.environ.get("SECONDGUESS_HOME")
    folder = Path(named).expanduser().resolve() if named else user_data_path("secondguess")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"SECONDGUESS_HOME: cannot make {folder}: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    """Return the key that signs annotators' links, and create it on first use."""
    if key := os.environ.get("SECONDGUESS_SECRET_KEY"):
        return key
    path = folder / "secret_key"
    try:
        with FileLock(folder / "secret_key.lock"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(GENERATED_KEY_PREFIX + secrets.token_urlsafe(48))
            return path.read_text().strip()
    except OSError as error:
        raise InputError(f"SECONDGUESS_HOME: cannot write {path}: {error.strerror}.") from None


def database(url: str | None, folder: Path) -> dict[str, Any]:
    embedded: dict[str, Any] = {"ENGINE": _SQLITE, "NAME": folder / "db.sqlite3"}
    config = _parse_database(url) if url else embedded
    if config["ENGINE"] == _SQLITE:
        config["NAME"] = Path(config["NAME"]).resolve()
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            # Overwrite deleted rows, so that withdrawn answers do not linger in free pages.
            "PRAGMA secure_delete=ON",
        }
    else:
        config["OPTIONS"] = _POSTGRES_TIMEOUTS | config.get("OPTIONS", {})
    return config | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def _parse_database(url: str) -> dict[str, Any]:
    try:
        with warnings.catch_warnings(action="ignore"):
            config = environ.Env.db_url_config(url)
    except (ValueError, ImproperlyConfigured):
        config = {}
    if config.get("ENGINE") not in {_SQLITE, _POSTGRES}:
        raise InputError("DATABASE_URL: should look like postgres://user:password@host/database.")
    return config


def url_variable(name: str, schemes: tuple[str, ...], example: str) -> str | None:
    """Return the URL in an environment variable, or None if it is unset."""
    if not (url := os.environ.get(name, "").strip()):
        return None
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    except ValueError:
        pass
    raise InputError(f"{name}: should look like {example}.")


def redis_url() -> str | None:
    """Return REDIS_URL as Celery needs it. Celery accepts fewer options than Redis's own client."""
    example = "redis://localhost:6379/0"
    if not (url := url_variable("REDIS_URL", ("redis", "rediss"), example)):
        return None
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    allowed = _TLS_OPTIONS if parts.scheme == "rediss" else set()
    if not re.fullmatch(r"/?[0-9]{0,9}", parts.path) or options.keys() - allowed:
        raise InputError(
            f"REDIS_URL: should look like {example}. Only rediss takes options: ssl_…."
        )
    if parts.scheme == "rediss":
        # By default Celery does not verify the certificate before it sends the password.
        return parts._replace(query=urlencode({"ssl_cert_reqs": "required"} | options)).geturl()
    return url


def seconds_variable(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or len(value) > 5 or not 1 <= int(value) <= 86_400:
        raise InputError(f"{name}: should be a whole number of seconds, from 1 to 86,400.")
    return int(value)


def count_variable(name: str, default: int, least: int = 1, most: int = 10**12) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or len(value) > 15 or not least <= int(value) <= most:
        raise InputError(f"{name}: should be a whole number from {least} to {most:,}, in digits.")
    return int(value)


def library(folder: Path) -> Path:
    """Return the folder where the operator keeps models, and copies of Hub data sets."""
    named = os.environ.get("SECONDGUESS_LIBRARY", "").strip()
    return Path(os.path.expanduser(named)).resolve() if named else folder / "library"


def mail() -> dict[str, Any]:
    """Return Django's email settings from EMAIL_URL, or an empty dict if it is unset."""
    schemes, example = ("smtp", "smtp+tls", "smtp+ssl"), "smtp+tls://user:password@host:587"
    url = url_variable("EMAIL_URL", schemes, example)
    return environ.Env.email_url_config(url) if url else {}


def storage(folder: Path) -> dict[str, Any]:
    """Return the storage settings for saved models and uploads: a folder or an S3 bucket."""
    location = os.environ.get("SECONDGUESS_STORAGE", "").strip() or str(folder / "files")
    if "://" not in location:
        return {
            "BACKEND": "apps.installation.storage.ReserveKeepingStorage",
            "OPTIONS": {"location": Path(os.path.expanduser(location)).resolve()},
        }
    scheme, _, rest = location.partition("://")
    bucket, _, prefix = rest.partition("/")
    if scheme != "s3" or not bucket:
        raise InputError(
            "SECONDGUESS_STORAGE: should be a folder, or look like s3://bucket/prefix."
        )
    if not (find_spec("storages") and find_spec("boto3")):
        raise InputError("SECONDGUESS_STORAGE: a bucket needs the s3 extra: pip install '.[s3]'")
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": bucket, "location": prefix.strip("/"), "max_memory_size": 2**24},
    }
