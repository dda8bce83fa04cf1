from django.urls import include, path

from .views import links, live, plan, preview, recruiting

app_name = "fieldwork"
_STUDY_PATTERNS = [
    path("live/", live.live, name="live"),
    path("live/<slug:pseudonym>/", live.person, name="person"),
    path("plan/", plan.plan, name="plan"),
    path("plan/preregistration.zip", plan.preregistration, name="preregistration"),
    path("preview/", preview.previews, name="previews"),
    path("preview/<slug:question>/<slug:condition>/<int:page>/", preview.page, name="preview"),
    path("recruiting/", recruiting.recruiting, name="recruiting"),
    path("recruiting/links.csv", links.download_links, name="links"),
    path("recruiting/payments.csv", recruiting.payments, name="payments"),
]
urlpatterns = [path("studies/<slug:slug>/", include(_STUDY_PATTERNS))]
