from django.urls import path

from . import views

app_name = "results"
urlpatterns = [
    path("", views.studies, name="studies"),
    path("studies/<slug:slug>/", views.study, name="study"),
    path("studies/<slug:slug>/<str:name>", views.download, name="download"),
]
