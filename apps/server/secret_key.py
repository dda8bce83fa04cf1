"""Checking that the secret key is the one that signed this database's links."""

import os

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import signing
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.crypto import salted_hmac

from apps.installation.models import InstallationState
from apps.studies.models import Study
from config.environment import GENERATED_KEY_PREFIX


def key_fingerprint(key: str) -> str:
    return salted_hmac("secret key fingerprint", "", secret=key, algorithm="sha256").hexdigest()


def key_remember(key: str) -> None:
    InstallationState.store(key_fingerprint=key_fingerprint(key))


def key_problem(remembered: str) -> str:
    """Return what is wrong with the secret key and how to fix it, or an empty string."""
    is_wrong = remembered != key_fingerprint(settings.SECRET_KEY) if remembered else _seems_wrong()
    if not is_wrong:
        return ""
    source = str(settings.HOME / "secret_key")
    if os.environ.get("SECONDGUESS_SECRET_KEY"):
        source = "SECONDGUESS_SECRET_KEY"
    return (
        f"The secret key in {source} is not the one that this database has been used with, so "
        "annotators' links would stop working. Point SECONDGUESS_HOME at the earlier home, or set "
        "SECONDGUESS_SECRET_KEY to the earlier key, which is the file secret_key in that home and "
        "in every backup. To change the key on purpose, run: secondguess accept key"
    )


def _seems_wrong() -> bool:
    """Judge the key of a database that has studies from before fingerprints were kept.

    A key that was generated since then cannot have signed their links. Any other key must fit the
    signature of the latest session, if there is one.
    """
    upgrade = MigrationRecorder(connection).migration_qs.filter(app="installation").earliest("pk")
    if not Study.objects.filter(opened_at__lt=upgrade.applied).exists():
        return False
    if settings.SECRET_KEY.startswith(GENERATED_KEY_PREFIX):
        return True
    if session := Session.objects.order_by("expire_date").last():
        try:
            signing.loads(session.session_data, salt=SessionStore().key_salt)
        except signing.BadSignature:
            return True
    return False
