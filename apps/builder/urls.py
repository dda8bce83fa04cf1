from django.urls import include, path

from .views import data, follow_ups, models, preview, projects, starting, studies

app_name = "builder"
_PROJECT_PATTERNS = [
    path("", projects.project, name="project"),
    path("data/", data.data, name="data"),
    path("data/<int:pk>/", data.upload, name="upload"),
    path("data/<int:pk>/content", data.content, name="content"),
    path("models/", models.models, name="models"),
    path("models/new/", models.new_model, name="new_model"),
    path("models/<int:pk>/", models.model, name="model"),
    path("models/<int:pk>/report.zip", models.report, name="report"),
    path("studies/new/", starting.new_study, name="new_study"),
]
_STUDY_PATTERNS = [
    path("edit/", studies.edit, name="edit"),
    path("edit/source/", studies.source, name="source"),
    path("edit/preview/", preview.draft_preview, name="preview"),
    path("edit/study.toml", studies.study_file, name="study_file"),
    path("build/", studies.build, name="build"),
    path("build/time/", studies.build_time, name="build_time"),
    path("follow-ups/", follow_ups.follow_ups, name="follow_ups"),
    path("copy/", studies.copy, name="copy"),
]
urlpatterns = [
    path("", projects.home, name="home"),
    path("projects/<slug:project>/", include(_PROJECT_PATTERNS)),
    path("studies/<slug:slug>/", include(_STUDY_PATTERNS)),
]
