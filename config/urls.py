from django.urls import include, path

from .health import health

urlpatterns = [
    path("health", health),
    path("", include("apps.annotate.urls")),
    path("", include("apps.accounts.urls")),
    path("", include("apps.builder.urls")),
    path("", include("apps.lifecycle.urls")),
    path("", include("apps.pilots.urls")),
    path("", include("apps.rehearsals.urls")),
    path("", include("apps.results.urls")),
    path("", include("apps.fieldwork.urls")),
    path("api/v1/", include("apps.api.urls")),
]
