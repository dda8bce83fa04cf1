"""The only addresses that `serve --annotators-only` has."""

from django.urls import include, path

from .health import health

urlpatterns = [path("health", health), path("", include("apps.annotate.urls"))]
