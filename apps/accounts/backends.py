"""Signing in by username or email address. The demo's account works only on the local machine."""

import unicodedata
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from .models import Researcher


class Backend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **given: Any,
    ) -> Any:
        username = username and (username_meant(username) or username)
        researcher = super().authenticate(request, username, password, **given)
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


def username_meant(typed: str) -> str | None:
    """Return the username of the one account that a typed username or email address can mean.

    An exact username always wins. Otherwise case is ignored, and several matches count as none.
    """
    if Researcher.objects.filter(username=typed).exists():
        return typed
    matches = usernames_matching(typed)
    return matches[0] if len(matches) == 1 else None


def usernames_matching(typed: str) -> list[str]:
    """Return the username of each account with this username or email address, in any case."""
    # The names are compared here, because SQLite ignores the case of ASCII letters only.
    accounts = Researcher.objects.filter(is_active=True).values_list("username", "email")
    return [each[0] for each in accounts if typed and typed.casefold() in map(str.casefold, each)]


def username_tried(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the username that failed sign-ins are counted against.

    Every way of naming an account shares its tries. An unknown name is counted in the same way, so
    that a lockout does not reveal whether it has an account.
    """
    given = (credentials or {}).get("username") or request.POST.get("username", "")
    typed = unicodedata.normalize("NFKC", given.strip()).replace("\0", "")
    return username_meant(typed) or typed.casefold()[:150]
