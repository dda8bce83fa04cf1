from django.urls import path

from . import views

app_name = "rehearsals"
urlpatterns = [
    path("studies/<slug:slug>/rehearsal/", views.rehearsals, name="rehearsals"),
    path("studies/<slug:slug>/rehearsal/delete/", views.delete, name="delete"),
]
