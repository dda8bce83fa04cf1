from django.urls import include, path

from .views import models, projects, studies, uploads

app_name = "lifecycle"
_PROJECT_PATTERNS = [
    path("settings/", projects.settings, name="project_settings"),
    path("settings/delete/", projects.delete, name="project_delete"),
    path("data/<int:pk>/rename/", uploads.rename, name="upload_rename"),
    path("data/<int:pk>/delete/", uploads.delete, name="upload_delete"),
    path("models/<int:pk>/rename/", models.rename, name="model_rename"),
    path("models/<int:pk>/delete/", models.delete, name="model_delete"),
]
_STUDY_PATTERNS = [
    path("settings/", studies.settings, name="study_settings"),
    path("settings/delete/", studies.delete, name="study_delete"),
]
urlpatterns = [
    path("projects/<slug:project>/", include(_PROJECT_PATTERNS)),
    path("studies/<slug:slug>/", include(_STUDY_PATTERNS)),
]
