"""Finding a study's rehearsals."""

from django.db.models import QuerySet

from apps.accounts.models import Project
from apps.studies.models import Study

from .models import Rehearsal


def rehearsals_of(study: Study) -> QuerySet[Rehearsal]:
    """Return the rehearsals of this build of a study and of earlier ones, the latest first."""
    own = Rehearsal.objects.filter(original_slug=study.slug, study__project=study.project_id)
    return own.select_related("study")


def simulated_slugs_in(project: Project) -> set[str]:
    """Return the slugs of a project's simulated studies, whether or not they are rehearsals."""
    built = project.studies.filter(document__simulated=True)
    imported = project.imported_studies.filter(is_simulated=True)
    return {slug for each in (built, imported) for slug in each.values_list("slug", flat=True)}
