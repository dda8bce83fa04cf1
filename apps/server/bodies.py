"""The limits on a request's body, and who may send a large one."""

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from apps.accounts.keys import token_authenticate
from ml.results.bundle import MAX_BUNDLE_BYTES

MAX_FORM_BYTES = int(2.5 * 2**20)
"""The limit for every request but a signed-in researcher's upload. It equals Django's for forms."""
MAX_UPLOAD_BYTES = MAX_BUNDLE_BYTES + 2**20
"""The largest upload is a bundle, plus the rest of its form."""


def is_from_a_researcher(request: HttpRequest) -> bool:
    """Return whether a request's headers carry a researcher's session or token."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token_authenticate(token) is not None
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return get_user(request).is_authenticated
