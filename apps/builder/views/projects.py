from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.access import project_or_404, projects_of, researcher_of
from apps.accounts.pages import read_only

from ..selectors import studies_in


@read_only
def home(request: HttpRequest) -> HttpResponse:
    projects = [(each, studies_in(each)) for each in projects_of(researcher_of(request))]
    context = {"projects": projects, "has_studies": any(studies for _, studies in projects)}
    return render(request, "builder/home.html", context)


@read_only
def project(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project)
    context = {
        "project": found,
        "studies": studies_in(found),
        "has_data": found.uploads.exclude(columns=None).exists(),
        "has_model": found.project_models.exclude(accuracy=None).exists(),
    }
    return render(request, "builder/project.html", context)
