from typing import Any

from django.db import migrations

_OWNER = 3


def into_a_project(apps: Any, schema_editor: Any) -> None:
    """Every researcher could see and run every study, and still can."""
    researchers = apps.get_model("accounts.Researcher").objects
    studies = [apps.get_model("studies", name).objects for name in ("Study", "ImportedStudy")]
    if not any(rows.exists() for rows in [researchers, *studies]):
        return
    projects = apps.get_model("accounts.Project").objects
    project, _ = projects.get_or_create(slug="lab", defaults={"name": "Lab"})
    for rows in studies:
        rows.filter(project=None).update(project=project)
    for researcher in researchers.all():
        project.memberships.get_or_create(researcher=researcher, defaults={"role": _OWNER})
    researchers.filter(username="demo", is_superuser=False).update(is_demo=True)


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_projects_and_drafts")]

    operations = [migrations.RunPython(into_a_project, migrations.RunPython.noop)]
