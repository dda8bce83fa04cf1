"""The rows of one study, or of all the studies in a project."""

from dataclasses import dataclass

from django.db.models import QuerySet

from apps.accounts.models import Project
from apps.annotate.models import Annotator
from apps.studies.models import Draft, ImportedStudy, Study


@dataclass(frozen=True)
class StudySet:
    """A project's study with this slug, or all of its studies if there is no slug.

    One study can have both a draft and a build. Each property queries the database afresh.
    """

    project: Project
    slug: str | None = None

    @property
    def drafts(self) -> QuerySet[Draft]:
        return Draft.objects.filter(**self._filters)

    @property
    def built(self) -> QuerySet[Study]:
        return Study.objects.filter(**self._filters)

    @property
    def imported(self) -> QuerySet[ImportedStudy]:
        return ImportedStudy.objects.defer("bundle").filter(**self._filters)

    @property
    def people(self) -> QuerySet[Annotator]:
        """The annotators who are people, and not scripts."""
        flags = self.built.values_list("pk", "document__simulated")
        return Annotator.objects.filter(study__in=[pk for pk, simulated in flags if not simulated])

    @property
    def has_peoples_answers(self) -> bool:
        return self.people.exists() or self.imported.filter(is_simulated=False).exists()

    @property
    def slugs(self) -> set[str]:
        kinds = (self.drafts, self.built, self.imported)
        return {slug for rows in kinds for slug in rows.values_list("slug", flat=True)}

    def lock(self) -> None:
        """Keep builds, openings and new annotators waiting until the transaction ends."""
        list(Project.objects.select_for_update(no_key=True).filter(pk=self.project.pk))
        for rows in (self.drafts, self.built):
            list(rows.select_for_update(no_key=True).order_by("pk").values_list("pk"))

    def update(self, **fields: object) -> None:
        for rows in (self.drafts, self.built, self.imported):
            rows.update(**fields)

    @property
    def _filters(self) -> dict[str, object]:
        return {"project": self.project} | ({"slug": self.slug} if self.slug else {})
