from apps.accounts.models import Membership, Researcher, Role
from apps.accounts.projects import project_get


def member(username, role=Role.OWNER, project=None, **fields):
    """Of the project that built studies go to, unless another is given."""
    researcher = Researcher.objects.create_user(username, **fields)
    Membership.objects.create(project=project or project_get(), researcher=researcher, role=role)
    return researcher
