from django.contrib.auth.models import AbstractUser


class Researcher(AbstractUser):
    """Someone who may see studies and their results. Annotators have no account."""
