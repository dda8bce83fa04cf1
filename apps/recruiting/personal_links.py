"""Issuing personal links in batches, and finding them again."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from apps.annotate.arrivals import ID_RULE, is_an_id, personal_path
from apps.studies.models import Study
from ml.data.writing import csv_bytes
from ml.errors import InputError, map_rows, quoted
from ml.hashing import digest

from .links import LINK_COLUMNS
from .models import LinkBatch

MAX_LINKS = 10_000


class BatchSummary(NamedTuple):
    number: int
    batch: LinkBatch
    used: int
    """The number of the batch's links with which someone has joined."""


def links_issue(study: Study, count: int, *, by: str, ticket: str = "") -> LinkBatch:
    """Store a batch of links that no one can hold yet.

    Release 0.1.0 kept no record of the numbered ids that it gave out, so new ids are random. Their
    72 bits also keep simultaneous requests apart, and fit in an id beside the longest slug.
    """
    _check_count(count)
    ids = [f"{study.slug}-{secrets.token_hex(9)}" for _ in range(count)]
    return _store(study, ids, by, key=digest(ticket or ids, count))


def links_issue_for(study: Study, ids: Sequence[str], *, by: str, ticket: str = "") -> LinkBatch:
    """Store a batch of links for given ids. An id always has the same link."""
    _check_count(len(ids))
    return _store(study, ids, by, key=digest(ticket or secrets.token_hex(16), ids))


def parse_ids(text: str) -> list[str]:
    """Return the ids in a text that has one on each line. Blank lines are skipped."""
    line_of: dict[str, int] = {}

    def checked(numbered: tuple[int, str]) -> str:
        number, line = numbered
        if not is_an_id(line):
            raise InputError(
                f"Line {number}: {quoted([line])} cannot be an id. Give one id on each line, "
                f"without spaces or commas, of {ID_RULE}"
            )
        if (first := line_of.setdefault(line.lower(), number)) != number:
            raise InputError(
                f"Line {number}: the id {line!r} is listed twice, first on line {first}. Upper "
                "and lower case count as the same."
            )
        return line

    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    if not (ids := map_rows(checked, [(number, line) for number, line in lines if line])):
        raise InputError("Give at least one id.")
    return ids


def numbered_ids(study: Study, count: int) -> list[str]:
    """Return the ids that release 0.1.0 gave out when it was asked for this many links."""
    _check_count(count)
    return [f"{study.slug}-{number:03}" for number in range(1, count + 1)]


def repeat_warnings(study: Study, batch: LinkBatch) -> list[str]:
    """Say which of a batch's links someone may hold already."""
    others = {each.lower() for each in ids_in(batches_of(study).exclude(pk=batch.pk))}
    joined, numbered = _joined_ids(study), re.compile(re.escape(study.slug.lower()) + r"-\d{3,5}")
    reasons: dict[str, Callable[[str], object]] = {
        "have already been used to join the study": joined.__contains__,
        "were issued before": others.__contains__,
        "are numbered ids, which release 0.1.0 may have issued": numbered.fullmatch,
    }
    warnings, remaining = [], list(batch.ids)
    for reason, applies in reasons.items():
        if found := [each for each in remaining if applies(each.lower())]:
            warnings.append(f"These ids {reason}: {quoted(found)}.")
            remaining = [each for each in remaining if not applies(each.lower())]
    advice = (
        "Their links are the same as before. Give each only to the person who had it, since "
        "anyone else would see that person's completion code, and could erase their answers."
    )
    return [*warnings, advice] if warnings else []


def batches_of(study: Study) -> QuerySet[LinkBatch]:
    return LinkBatch.objects.filter(join_code=study.join_code).order_by("pk")


def batch_number(study: Study, batch: LinkBatch) -> int:
    return batches_of(study).filter(pk__lte=batch.pk).count()


def batch_get(study: Study, number: int) -> LinkBatch:
    if not 1 <= number <= (count := batches_of(study).count()):
        raise InputError(f"There is no batch {number}. The study has {count} batch(es) of links.")
    return batches_of(study)[number - 1]


def batch_summaries(study: Study) -> list[BatchSummary]:
    joined = _joined_ids(study)
    return [
        BatchSummary(number, batch, sum(each.lower() in joined for each in batch.ids))
        for number, batch in enumerate(batches_of(study), 1)
    ]


def ids_in(batches: Iterable[LinkBatch]) -> list[str]:
    """Return the batches' ids in the order of issue, each once."""
    return list({each.lower(): each for batch in batches for each in batch.ids}.values())


def links_csv(study: Study, ids: Iterable[str], origin: str) -> bytes:
    return csv_bytes(LINK_COLUMNS, ((each, origin + personal_path(study, each)) for each in ids))


def _joined_ids(study: Study) -> set[str]:
    return set(study.annotators.values_list("person_key", flat=True))


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_LINKS:
        raise InputError(f"Ask for 1 to {MAX_LINKS:,} links, not {count:,}.")


def _store(study: Study, ids: Sequence[str], by: str, key: str) -> LinkBatch:
    if study.recruiting.platform != "personal":
        raise InputError(
            f"The study {study.slug!r} has one link for everyone. Personal links need "
            'platform = "personal" in its [recruiting] table.'
        )
    return LinkBatch.objects.get_or_create(
        {"ids": list(ids), "by": by}, join_code=study.join_code, key=key
    )[0]
