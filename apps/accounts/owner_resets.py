"""Password reset links that a project's owner makes for a member.

Whoever holds such a link can sign in as the member. So an owner gets one only for an account that
reaches no further than the owner does.
"""

from django.contrib.auth.tokens import PasswordResetTokenGenerator, default_token_generator

from ml.errors import InputError

from .access import projects_of
from .models import Membership, Project, Researcher, Role
from .services import reset_path


class OwnerResetTokens(PasswordResetTokenGenerator):
    """Tokens that stop working when the account's projects, or their owners, change."""

    key_salt = "secondguess.accounts.OwnerResetTokens"

    def _make_hash_value(self, user: Researcher, timestamp: int) -> str:
        projects = Project.objects.filter(memberships__researcher=user.pk)
        owners = Membership.objects.filter(project__in=projects, role=Role.OWNER)
        reach = (
            user.is_superuser,
            sorted(projects.values_list("pk", flat=True)),
            sorted(owners.values_list("pk", flat=True)),
        )
        return f"{super()._make_hash_value(user, timestamp)}{reach}"


class AnyResetTokens(PasswordResetTokenGenerator):
    """Accepts the tokens of mailed links, of the command line and of owners."""

    def check_token(self, user: Researcher | None, token: str | None) -> bool:
        generators = (default_token_generator, OwnerResetTokens())
        return any(generator.check_token(user, token) for generator in generators)


def member_reset_path(membership: Membership, *, by: Researcher) -> str:
    """Return the path of a link with which a member chooses a new password, once within a day."""
    member = membership.researcher
    if member == by:
        raise InputError("Change your own password on your account page.")
    # The link is made before the checks, so that a project which is joined meanwhile cancels it.
    path = reset_path(Researcher.objects.get(pk=member.pk), OwnerResetTokens())
    advice = (
        "so you cannot reset their password. Ask whoever runs this server, who can make a link "
        f"with the command: secondguess account reset {member}"
    )
    if member.is_superuser:
        raise InputError(f"{member} is an administrator of this server, {advice}")
    if member.memberships.exclude(project__in=projects_of(by, Role.OWNER)).exists():
        raise InputError(f"{member} also belongs to a project that you do not own, {advice}")
    return path
