from django.urls import include, path

urlpatterns = [
    path("", include("apps.annotate.urls")),
    path("", include("apps.results.urls")),
    path("accounts/", include("apps.accounts.urls")),
]
