"""The links by which annotators enter a study."""

from collections.abc import Sequence

from apps.annotate.arrivals import ID_RULE, is_an_id, personal_path
from apps.studies.models import Study
from ml.data.writing import csv_bytes
from ml.errors import InputError

MAX_LINKS = 10_000
LINK_COLUMNS = ("id", "link")

_PROLIFIC_QUERY = "&".join(
    f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
)


def entry_link(study: Study, origin: str) -> str | None:
    """Return the study's shared link, with a platform's placeholders, or None if links are
    personal.
    """
    link, recruiting = origin + study.join_path, study.recruiting
    if recruiting.platform == "personal":
        return None
    if recruiting.platform == "prolific":
        return f"{link}?{_PROLIFIC_QUERY}"
    return f"{link}?{recruiting.id_parameter}={{ID}}" if recruiting.id_parameter else link


def numbered_ids(study: Study, count: int) -> list[str]:
    """Generate participant ids. Each starts with the slug, so that it is unique across studies."""
    if not 1 <= count <= MAX_LINKS:
        raise InputError(f"Ask for 1 to {MAX_LINKS:,} links, not {count}.")
    return [f"{study.slug}-{number:03}" for number in range(1, count + 1)]


def personal_links_csv(study: Study, ids: Sequence[str], origin: str) -> bytes:
    """Return a CSV file of personal links.

    They are not stored: an id always gives the same link.
    """
    if study.recruiting.platform != "personal":
        raise InputError(
            f"The study {study.slug!r} has one link for everyone. Personal links need "
            'platform = "personal" in its [recruiting] table.'
        )
    seen = set()
    for each in ids:
        if not is_an_id(each):
            raise InputError(f"{each[:40]!r} cannot be an id. Use {ID_RULE}")
        if each.lower() in seen:
            raise InputError(f"The id {each!r} is listed twice. Case makes no difference.")
        seen.add(each.lower())
    return csv_bytes(LINK_COLUMNS, ((each, origin + personal_path(study, each)) for each in ids))
