from django.urls import include, path

from .views import audit, combining, details, importing, replies, study

app_name = "results"
_STUDY_PATTERNS = [
    path("", study.results, name="study"),
    path("audit/", audit.audit, name="audit"),
    path("replies/", replies.replies, name="replies"),
    path("subgroups/", study.subgroups, name="subgroups"),
    path("items/", details.items, name="items"),
    path("items/<int:row>/", details.item, name="item"),
    path("annotators/", details.annotators, name="annotators"),
    path("annotators/<slug:pseudonym>/", details.annotator, name="annotator"),
    path("<str:name>", study.download, name="download"),
]
urlpatterns = [
    path("import/", importing.importing, name="import"),
    path("combined/", combining.combined, name="combined"),
    path("combined/<str:name>", combining.combined_download, name="combined_download"),
    path("studies/<slug:slug>/", include(_STUDY_PATTERNS)),
]
