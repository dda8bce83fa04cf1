"""Invitations and API tokens: random keys, of which only a digest is stored."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ml.errors import InputError

from .models import Invitation, Membership, Project, Researcher, Role, Token

INVITATION_DAYS = 7


def new_ticket() -> str:
    """Return a random value for a form, so that sending the form twice makes only one key."""
    return secrets.token_hex(24)


def invitation_create(*, project: Project, role: Role, by: Researcher | None) -> str:
    """Create an invitation, and return the path of its link."""
    return invitation_get_or_create(project=project, role=role, by=by)[0]


def invitation_get_or_create(
    *, project: Project, role: Role, by: Researcher | None, email: str = "", ticket: str = ""
) -> tuple[str, bool]:
    """Return the path of an invitation's link, and whether this call has created it."""
    key = _key_from(ticket, project.pk, int(role), by and by.pk, email)[:40]
    expiry = timezone.now() + timedelta(days=INVITATION_DAYS)
    fields = {"project": project, "role": role, "by": by, "email": email, "expires_at": expiry}
    _, is_new = Invitation.objects.get_or_create(fields, digest=_digest(key))
    return reverse("accounts:invitation", args=[key]), is_new


def invitation_find(key: str) -> Invitation | None:
    return Invitation.objects.filter(digest=_digest(key), expires_at__gt=timezone.now()).first()


@transaction.atomic
def invitation_accept(
    invitation: Invitation, get_researcher: Callable[[], Researcher]
) -> Researcher:
    """Use up an invitation, and add its researcher to the project.

    `get_researcher` may create the account. It is called only if the invitation was still unused.
    """
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise InputError("This invitation has just been used.")
    membership, _ = Membership.objects.get_or_create(
        project=invitation.project, researcher=get_researcher(), defaults={"role": invitation.role}
    )
    membership.role = max(membership.role, invitation.role)
    membership.save()
    return membership.researcher


def token_create(researcher: Researcher, name: str, ticket: str = "") -> str:
    key = f"sg_{_key_from(ticket, researcher.pk, name)[:48]}"
    Token.objects.get_or_create(researcher=researcher, name=name, digest=_digest(key))
    return key


def token_authenticate(key: str) -> Researcher | None:
    if (token := Token.objects.filter(digest=_digest(key)).first()) is None:
        return None
    if token.used_on != (today := timezone.now().date()):
        Token.objects.filter(pk=token.pk).update(used_on=today)
    return token.researcher


def _key_from(ticket: str, *request: object) -> str:
    """Return the same key for the same ticket and request, or a random one without a ticket."""
    signed = repr((ticket or new_ticket(), *request))
    return salted_hmac("account key", signed, algorithm="sha256").hexdigest()


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
