from typing import Any, cast

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from ninja import NinjaAPI
from ninja.errors import ValidationError
from ninja.security import HttpBearer

from apps.accounts.backends import may_authenticate
from apps.accounts.keys import token_authenticate
from apps.results.downloads import ExportNotReady
from ml.errors import InputError

from . import fieldwork, members, pilots, projects, rehearsals, studies
from .reference import reference


class BearerTokenAuth(HttpBearer):
    """The API's only authentication. Session cookies are ignored, which rules out CSRF."""

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        if (researcher := token_authenticate(token)) is None or not may_authenticate(
            researcher, request
        ):
            return None
        request.user = researcher
        return researcher


api = NinjaAPI(
    title="secondguess", version="1", auth=BearerTokenAuth(), docs_url=None, urls_namespace="api"
)
api.add_router("", projects.router)
api.add_router("", members.router)
# These routes come first, because the studies' last route matches any action.
api.add_router("", fieldwork.router)
api.add_router("", pilots.router)
api.add_router("", rehearsals.router)
api.add_router("", studies.router)


def _error_response(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        first = error.errors[0]
        status, detail = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    elif isinstance(error, Http404):
        status, detail = 404, "There is no such thing in your projects."
    elif isinstance(error, ExportNotReady):
        status, detail = error.status, str(error)
    else:
        status, detail = 403 if isinstance(error, PermissionDenied) else 400, str(error)
    return api.create_response(request, {"detail": detail}, status=status)


for _error_type in (InputError, PermissionDenied, Http404, ValidationError, ExportNotReady):
    api.add_exception_handler(_error_type, _error_response)

_routes, _, app_name = api.urls
for _route in _routes:
    _route.callback = login_not_required(never_cache(cast(Any, _route.callback)))
urlpatterns = [path("", reference, {"api": api}, name="reference"), *_routes]
