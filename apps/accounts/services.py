"""The demo's account, and password resets."""

from datetime import timedelta

from axes.utils import reset
from django.contrib.auth.tokens import PasswordResetTokenGenerator, default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from ml.errors import InputError, suggestion

from .mail import send_mail_in_background
from .models import Membership, Researcher, Role
from .projects import project_get

DEMO_USERNAME = "demo"

_MIN_RESET_INTERVAL = timedelta(minutes=5)


@transaction.atomic
def demo_researcher_ensure() -> str | None:
    """Make the demo's account. Return its password, or None if someone has set another."""
    # The password is derived from the secret key, so it differs between installations but not
    # between runs.
    password = salted_hmac("demo researcher", "", algorithm="sha256").hexdigest()[:16]
    researcher = Researcher.objects.filter(username=DEMO_USERNAME).first()
    if researcher is None:
        researcher = Researcher.objects.create_user(DEMO_USERNAME, password=password, is_demo=True)
        Membership.objects.create(project=project_get(), researcher=researcher, role=Role.OWNER)
    elif researcher.is_demo and not (project := project_get()).memberships.exists():
        # The demo's project was deleted, and has been created again.
        Membership.objects.create(project=project, researcher=researcher, role=Role.OWNER)
    return password if researcher.check_password(password) else None


def researcher_get(username: str) -> Researcher:
    if researcher := Researcher.objects.filter(username=username).first():
        return researcher
    names = list(Researcher.objects.values_list("username", flat=True))
    hint = suggestion(username, names) if names else "There are no accounts yet."
    raise InputError(f"There is no account {username!r}. {hint}")


def reset_path(
    researcher: Researcher, tokens: PasswordResetTokenGenerator = default_token_generator
) -> str:
    """Return the path of a password reset link, which works once and expires after a day."""
    uid = urlsafe_base64_encode(str(researcher.pk).encode())
    return reverse("accounts:reset", args=[uid, tokens.make_token(researcher)])


def reset_request(email: str, origin: str) -> None:
    """Mail a link to each account with this address, unless it was sent one just now."""
    now, accounts = timezone.now(), Researcher.objects.filter(email__iexact=email, is_active=True)
    due = accounts.exclude(reset_sent_at__gt=now - _MIN_RESET_INTERVAL)
    for researcher in due:
        if due.filter(pk=researcher.pk).update(reset_sent_at=now):
            send_mail_in_background(
                researcher.email,
                "Choose a new secondguess password",
                f"Someone asked for a new password for your account, {researcher.username}. "
                f"If that was you, choose one within a day:\n\n{origin}{reset_path(researcher)}\n\n"
                "Otherwise, ignore this. Nothing has changed.\n",
            )


def password_reset_complete(researcher: Researcher) -> None:
    """Clear any lockout, and revoke the API tokens in case the account was compromised."""
    reset(username=researcher.username)
    researcher.tokens.all().delete()
