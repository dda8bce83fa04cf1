"""The page that says what a deletion removes, and asks for confirmation."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from apps.accounts.pages import bind_form
from ml.errors import InputError

from ..deleting import NotConfirmed
from ..forms import DeletionForm
from ..inventories import Inventory
from ..obstacles import Obstacle


def confirm_deletion(
    request: HttpRequest,
    *,
    what: str,
    delete: Callable[..., None],
    obstacles: Iterable[Obstacle],
    inventory: Callable[[], Inventory],
    back: str,
    onward: str,
    name_to_type: str = "",
    unrecorded_payments: int = 0,
    **context: Any,
) -> HttpResponse:
    """Show the page, or call `delete` with its form's values and go to `onward`."""
    form = bind_form(
        request, DeletionForm, name=name_to_type, asks_about_pay=bool(unrecorded_payments)
    )
    if form.is_valid():
        try:
            delete(**form.cleaned_data)
        except NotConfirmed as error:
            form.add_error(error.field if error.field in form.fields else None, str(error))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"The {what} has been deleted.")
            return HttpResponseRedirect(onward)
    context |= {
        "what": what,
        "form": form,
        "inventory": inventory(),
        "obstacles": list(obstacles),
        "back": back,
        "unrecorded_payments": unrecorded_payments,
    }
    return render(request, "lifecycle/delete.html", context)
