"""The health check for containers and monitors."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from apps.server.health import health_problem


@login_not_required
@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Report whether answers can be stored. That needs neither Redis nor the storage."""
    problem = health_problem()
    return HttpResponse(f"{problem or 'ok'}\n", "text/plain", status=503 if problem else 200)
