from django.urls import path

from . import views

app_name = "annotate"
urlpatterns = [
    path("join/<slug:code>/", views.join, name="join"),
    path("take/<slug:token>/", views.current, name="current"),
    path("take/<slug:token>/start/", views.start, name="start"),
    path("take/<slug:token>/comment/", views.comment, name="comment"),
    path("take/<slug:token>/debrief/", views.debrief, name="debrief"),
    path("take/<slug:token>/withdraw/", views.withdraw, name="withdraw"),
    path("take/<slug:token>/<int:position>/", views.answer, name="answer"),
]
