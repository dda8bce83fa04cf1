from django.contrib.auth.models import AbstractUser
from django.db import models


class Researcher(AbstractUser):
    """A user who can sign in. Annotators have no account.

    A superuser has an owner's rights in every project.
    """

    is_demo = models.BooleanField(default=False)
    """Whether this is the demo's account, which can sign in only from the local machine."""
    reset_sent_at = models.DateTimeField(null=True, blank=True)


class Role(models.IntegerChoices):
    """A member's rights in a project. Each role includes the rights of the lower ones."""

    VIEWER = 1
    EDITOR = 2
    OWNER = 3


class ExistingProjectManager(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(is_deleted=False)


class Project(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)
    is_archived = models.BooleanField(default=False, db_default=False)
    is_deleted = models.BooleanField(default=False, db_default=False)
    """Whether an owner has deleted the project. Its empty row stays, to reserve the slug."""

    objects = ExistingProjectManager()
    all_objects = models.Manager()  # noqa: DJ012

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    researcher = models.ForeignKey(Researcher, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        ordering = ["-role", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "researcher"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.researcher} in {self.project}"


class Invitation(models.Model):
    """A single-use link for joining a project. Accepting it deletes the row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    email = models.EmailField(default="")
    digest = models.CharField(max_length=64, unique=True)
    """The SHA-256 digest of the link's key. The key itself is not stored."""
    by = models.ForeignKey(Researcher, models.CASCADE, null=True, related_name="invitations")
    """The researcher who sent the invitation, or None if the command line made it."""
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"invitation to {self.project}"


class Token(models.Model):
    """An API token, which has the same rights as its researcher."""

    researcher = models.ForeignKey(Researcher, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
