from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.access import project_or_404, projects_of, researcher_of
from apps.accounts.pages import read_only

from ..selectors import studies_in


@read_only
def home(request: HttpRequest) -> HttpResponse:
    projects, archived, has_studies = [], [], False
    for each in projects_of(researcher_of(request)):
        studies = studies_in(each)
        has_studies |= bool(studies)
        # A study can be reopened after its project was archived, and must not then be overlooked.
        if each.is_archived and not any(study.is_running for study in studies):
            archived.append(each)
        else:
            current = [study for study in studies if not study.is_archived]
            projects.append((each, current, len(studies) - len(current)))
    context = {"projects": projects, "archived": archived, "has_studies": has_studies}
    return render(request, "builder/home.html", context)


@read_only
def project(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project)
    studies = studies_in(found)
    context = {
        "project": found,
        "studies": [study for study in studies if not study.is_archived],
        "archived": [study for study in studies if study.is_archived],
        "has_data": found.uploads.exclude(columns=None).exists(),
        "has_model": found.project_models.exclude(accuracy=None).exists(),
    }
    return render(request, "builder/project.html", context)
