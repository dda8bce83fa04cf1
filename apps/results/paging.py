"""Pages of a long list."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from .downloads import own_query

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: Any, parameter: str = "page", size: int = 0) -> Page:
    """Return the page that `parameter` names, with a `previous_query` and a `next_query`."""
    page = Paginator(rows, size or PAGE_SIZE).get_page(request.GET.get(parameter))
    for name, number in (("previous_query", page.number - 1), ("next_query", page.number + 1)):
        query = own_query(request)
        query[parameter] = str(number)
        setattr(page, name, f"?{query.urlencode()}")
    return page
