"""Finding a study's rehearsals."""

from django.db.models import QuerySet

from apps.studies.models import Study

from .models import Rehearsal


def rehearsals_of(study: Study) -> QuerySet[Rehearsal]:
    """Return the rehearsals of this build of a study and of earlier ones, the latest first."""
    own = Rehearsal.objects.filter(original_slug=study.slug, study__project=study.project_id)
    return own.select_related("study")
