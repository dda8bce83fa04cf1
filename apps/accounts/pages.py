"""Decorators and helpers for the researchers' views."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.contrib import messages
from django.forms import BaseForm
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from ml.errors import InputError

V = TypeVar("V", bound=Callable[..., Any])
F = TypeVar("F", bound=BaseForm)


def page(view: V) -> V:
    """Decorate a view that has a form: it accepts GET, HEAD and POST, and is never cached."""
    return require_http_methods(["GET", "HEAD", "POST"])(never_cache(view))


def read_only(view: V) -> V:
    return require_safe(never_cache(view))


def bind_form(request: HttpRequest, form: type[F], action: str | None = None, **options: Any) -> F:
    """Return the form, bound to the POST data if this request submitted it.

    On a page with several forms, `action` names the one that is meant.
    """
    is_sent = request.method == "POST" and action in (None, request.POST.get("action"))
    if action:
        options["auto_id"] = f"{action}_%s"
    if is_sent:
        options |= {"data": request.POST, "files": request.FILES}
    return form(**options)


@contextmanager
def errors_on_form(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Catch an InputError in the block, and add its message to the form's errors."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))


def run_and_redirect(request: HttpRequest, action: Callable[[], str]) -> HttpResponse:
    """Run `action`, flash the message that it returns or raises, and redirect to the same page."""
    try:
        messages.success(request, action())
    except InputError as error:
        messages.error(request, str(error))
    return HttpResponseRedirect(request.path)


def show_secret_once(request: HttpRequest, explanation: str, secret: str) -> HttpResponse:
    """Redirect to the same page, which shows a new link or token once. A reload makes no other."""
    messages.success(request, f"{explanation}\n{secret}", extra_tags="secret")
    return HttpResponseRedirect(request.path)


def posted_int(request: HttpRequest, name: str) -> int:
    value = request.POST.get(name, "").strip()
    if not value.isdecimal() or len(value) > 9:
        raise InputError(f"{value[:40]!r} is not a whole number.")
    return int(value)


def download(name: str, content: bytes) -> FileResponse:
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)
