"""The authentication backend, which limits the demo's account to the local machine."""

import unicodedata
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from .models import Researcher


class Backend(ModelBackend):
    def authenticate(self, request: HttpRequest | None, *args: Any, **given: Any) -> Any:
        researcher = super().authenticate(request, *args, **given)
        return researcher if researcher and may_authenticate(researcher, request) else None

    def user_can_authenticate(self, user: Any) -> bool:
        return may_authenticate(user, None)


def may_authenticate(researcher: Researcher, request: HttpRequest | None) -> bool:
    if not researcher.is_demo:
        return researcher.is_active
    # Behind a proxy, every request seems to come from this machine.
    is_local = not settings.PUBLIC_URL and (
        request is None or ip_address(request.META.get("REMOTE_ADDR") or "0.0.0.0").is_loopback
    )
    return researcher.is_active and is_local


def username_tried(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the username that failed sign-ins are counted against.

    It is normalised as the form does it, so that another spelling does not get more tries.
    """
    given = (credentials or {}).get("username") or request.POST.get("username", "")
    return unicodedata.normalize("NFKC", given.strip()).replace("\0", "")[:150]
