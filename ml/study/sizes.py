"""The limits on a study's seats and pages, which are checked before any is laid out."""

from ..data.limits import (
    MAX_ANNOTATORS,
    MAX_DISTINCT_PAGES,
    MAX_PAGES_IN_A_SEAT,
    MAX_PAGES_IN_A_STUDY,
    MAX_SEATS,
)
from ..errors import InputError
from .protocols.base import Protocol


def item_pages_in_a_seat(protocol: Protocol) -> int:
    """Return the number of a seat's pages that show an item, to judge or to learn from."""
    return sum(part.count * len(part.steps) for part in protocol.parts)


def questionnaire_count(protocol: Protocol) -> int:
    return len(protocol.design.asked) * len(protocol.groups)


def most_seats_each(protocol: Protocol) -> int:
    """Return the largest number of seats that each of a study's questionnaires may have."""
    seats = min(MAX_SEATS, MAX_PAGES_IN_A_STUDY // item_pages_in_a_seat(protocol))
    return min(MAX_ANNOTATORS, seats // questionnaire_count(protocol))


def check_size(protocol: Protocol) -> None:
    pages, design = item_pages_in_a_seat(protocol), protocol.design
    if pages > MAX_PAGES_IN_A_SEAT:
        raise InputError(
            f"design.items: each person would go through {pages:,} pages of items, and "
            f"{MAX_PAGES_IN_A_SEAT:,} is the most. Lower it, and share the items out with "
            "design.pool."
        )
    distinct = protocol.rows_needed * len(protocol.conditions) * len(design.asked)
    if distinct > MAX_DISTINCT_PAGES:
        raise InputError(
            f"{protocol.pool_key}: {protocol.rows_needed:,} items in each question and condition "
            f"make {distinct:,} different pages, and {MAX_DISTINCT_PAGES:,} is the most. Use fewer "
            "items, questions or conditions."
        )
    if protocol.annotators > (most := most_seats_each(protocol)):
        seats = protocol.annotators * questionnaire_count(protocol)
        raise InputError(
            f"design.{'judgements' if design.judgements else 'annotators'}: the study would have "
            f"{seats:,} seats with {seats * pages:,} pages of items in all. The limits are "
            f"{MAX_SEATS:,} seats and {MAX_PAGES_IN_A_STUDY:,} pages, which allow {most:,} people "
            "in each group."
        )
