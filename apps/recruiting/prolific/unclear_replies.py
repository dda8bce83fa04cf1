"""Finding out what became of a listing when Prolific's reply to a purchase is unclear."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.studies.models import Study

from ..models import Listing
from .admission import admission_recheck, describe_status
from .client import MAY_HAVE_ACTED, ProlificClient, ProlificError
from .syncing import listing_refresh

_REFRESH_SECONDS = 5


@contextmanager
def refresh_if_unclear(study: Study, listing: Listing) -> Iterator[None]:
    """If a request in the block fails but may have had an effect, add how the listing stands."""
    try:
        yield
    except ProlificError as error:
        if error.had_no_effect:
            raise
        cause = str(error).removesuffix(MAY_HAVE_ACTED) + MAY_HAVE_ACTED
        raise ProlificError(f"{cause} {_refresh(study, listing)}", error.status) from None


def _refresh(study: Study, listing: Listing) -> str:
    try:
        # The failed request may have used up its own client's time.
        listing_refresh(listing, ProlificClient(time_limit=_REFRESH_SECONDS))
    except ProlificError:
        return "The listing could not be read afterwards, so look at it on Prolific's website."
    found = (
        f"Prolific now says that it is {describe_status(listing)}, with {listing.places} places."
    )
    return f"{found} {admission_recheck(study)}".strip()
