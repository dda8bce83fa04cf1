from django.urls import include, path

from . import views

app_name = "pilots"
_STUDY_PATTERNS = [
    path("", views.pilots, name="pilots"),
    path("<int:pilot_id>/", views.pilot, name="pilot"),
    path("<int:pilot_id>/<str:name>", views.download, name="download"),
]
urlpatterns = [path("studies/<slug:slug>/pilots/", include(_STUDY_PATTERNS))]
