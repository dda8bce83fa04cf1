"""Invitations and API tokens: random keys, of which only a digest is stored."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from ml.errors import InputError

from .models import Invitation, Membership, Project, Researcher, Role, Token

INVITATION_DAYS = 7


def invitation_create(
    *, project: Project, role: Role, by: Researcher | None, email: str = ""
) -> str:
    """Create an invitation, and return the path of its link."""
    key, expiry = secrets.token_hex(20), timezone.now() + timedelta(days=INVITATION_DAYS)
    Invitation.objects.create(
        project=project, role=role, by=by, email=email, digest=_digest(key), expires_at=expiry
    )
    return reverse("accounts:invitation", args=[key])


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


def token_create(researcher: Researcher, name: str) -> str:
    key = f"sg_{secrets.token_hex(24)}"
    Token.objects.create(researcher=researcher, name=name, digest=_digest(key))
    return key


def token_authenticate(key: str) -> Researcher | None:
    if (token := Token.objects.filter(digest=_digest(key)).first()) is None:
        return None
    if token.used_on != (today := timezone.now().date()):
        Token.objects.filter(pk=token.pk).update(used_on=today)
    return token.researcher


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
