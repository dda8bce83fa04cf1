"""Stored exports from which a page reads only what it shows.

An imported study and a language model's transcript are each stored as one long text. A job splits
that into the small members of a ZIP file, which can be read singly.
"""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Self

from django.http import HttpRequest
from pydantic import TypeAdapter

from apps.studies.models import Study
from ml.data.responses import Response
from ml.progress import Progress
from ml.results.breakdown import Tally, item_tallies, reading_order, tallies
from ml.results.record import ItemRecord, Person, Setup
from ml.study.prompting import RowExchange

from .downloads import export_content
from .exporting import maker
from .makers import zipped
from .overviews import ResultsOverview, record_overview
from .records import Source, exchanges_of
from .setups import study_setup
from .snapshots import Snapshot
from .stored_exports import Export

ItemTallies = dict[tuple[int | str, str, str], Tally]

_REPLIES_IN_A_MEMBER = 25
_MEMBERS: dict[str, Any] = {
    "overview": ResultsOverview,
    "all_rows": list[int],
    "scored_rows": list[int],
    "has_gold": bool,
    "item": ItemRecord,
    "item_tallies": list[tuple[tuple[int, str, str], Tally]],
    "item_answers": list[Response],
    "pseudonyms": list[str],
    "person": tuple[Person, Tally],
    "person_answers": list[Response],
    "reply_kinds": list[tuple[str, str]],
    "replies": list[RowExchange],
}
"""The type of each member of an index, by the part of its name before any slash."""


class ZipIndex:
    kind: str

    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))

    @classmethod
    def of(cls, request: HttpRequest, source: Source) -> Self:
        export = Export(cls.kind, [source.slug], "this page", follows_answers=False)
        return cls(export_content(request, export, [source]))

    def _read(self, name: str) -> Any:
        """Return a member's value, or None if there is no such member."""
        try:
            content = self._archive.read(name)
        except KeyError:
            return None
        return _adapter(name.partition("/")[0]).validate_json(content)


class ImportedIndex(ZipIndex):
    """An imported study. It answers the same questions as a `StudyBreakdown`."""

    kind = "imported index"

    @cached_property
    def overview(self) -> ResultsOverview:
        return self._read("overview")

    @property
    def design(self) -> Setup:
        return self.overview.design

    def setup(self) -> Setup:
        return replace(self.design, items=list(self.items(self._read("all_rows")).values()))

    def has_gold(self) -> bool:
        return self._read("has_gold")

    def scored_rows(self) -> list[int]:
        return self._read("scored_rows")

    def items(self, rows: Sequence[int]) -> dict[int, ItemRecord]:
        return {row: item for row in rows if (item := self._read(f"item/{row}"))}

    def item_tallies(self, rows: Sequence[int]) -> ItemTallies:
        pairs = (pair for row in rows for pair in self._read(f"item_tallies/{row}") or ())
        return defaultdict(Tally, pairs)

    def item_answer_ids(self, row: int, condition: str) -> list[int]:
        answers = enumerate(self._read(f"item_answers/{row}") or ())
        return [place for place, a in answers if condition in (a.condition, a.left, a.right)]

    def item_answers(self, row: int, ids: Sequence[int]) -> list[Response]:
        answers = self._read(f"item_answers/{row}")
        return [answers[place] for place in ids]

    def pseudonyms(self) -> list[str]:
        return self._read("pseudonyms")

    def people(self, pseudonyms: Sequence[str]) -> list[Person]:
        return [pair[0] for name in pseudonyms if (pair := self._read(f"person/{name}"))]

    def person_tallies(self, pseudonyms: Sequence[str]) -> dict[str, Tally]:
        return {name: self._read(f"person/{name}")[1] for name in pseudonyms}

    def person_answers(self, pseudonym: str) -> list[Response]:
        return self._read(f"person_answers/{pseudonym}") or []


@maker(ImportedIndex.kind)
def _imported_index(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    (source,), (record,) = snapshot.sources, snapshot.records
    setup, responses, lists = record.setup, record.responses, defaultdict[str, list[Any]](list)
    for response in responses:
        lists[f"person_answers/{response.annotator}"].append(response)
    for response in sorted(responses, key=reading_order):
        lists[f"item_answers/{response.item}"].append(response)
    for key, tally in item_tallies(responses).items():
        lists[f"item_tallies/{key[0]}"].append((key, tally))
    counted = tallies(responses, lambda response: response.annotator)
    wrong_first = sorted(setup.scored_items, key=lambda item: not item.is_wrong)
    members = {
        "overview": record_overview(source, record),
        "all_rows": [item.row for item in setup.items],
        "scored_rows": [item.row for item in wrong_first],
        "has_gold": setup.has_gold,
        "pseudonyms": [person.annotator for person in record.people],
        **{f"item/{item.row}": item for item in setup.items},
        **{f"person/{p.annotator}": (p, counted[p.annotator]) for p in record.people},
    }
    return _packed(members | lists, progress)


class ReplyIndex(ZipIndex):
    """The exchanges with a study's language models, numbered from 0."""

    kind = "reply index"

    def numbers(self, purpose: str, status: str) -> list[int]:
        """Return the exchanges with this purpose and status. An empty one matches any."""
        return [
            number
            for number, (its_purpose, its_status) in enumerate(self._read("reply_kinds"))
            if purpose in ("", its_purpose) and status in ("", its_status)
        ]

    def exchanges(self, numbers: Iterable[int]) -> list[RowExchange]:
        read = cache(self._read)
        places = (divmod(number, _REPLIES_IN_A_MEMBER) for number in numbers)
        return [read(f"replies/{member}")[place] for member, place in places]


@maker(ReplyIndex.kind)
def _reply_index(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    exchanges, members = exchanges_of(snapshot.sources[0]), defaultdict[str, list[Any]](list)
    members["reply_kinds"] = [(each.purpose, each.exchange.status) for each in exchanges]
    for number, each in enumerate(exchanges):
        members[f"replies/{number // _REPLIES_IN_A_MEMBER}"].append(each)
    return _packed(members, progress)


def setup_for(request: HttpRequest, source: Source) -> Setup:
    """Return a study's setup without reading its answers, even if it was imported."""
    if isinstance(source, Study):
        return study_setup(source)
    return ImportedIndex.of(request, source).setup()


def _packed(members: Mapping[str, Any], progress: Progress) -> bytes:
    def dumped(name: str) -> bytes:
        return _adapter(name.partition("/")[0]).dump_json(members[name], warnings=False)

    return zipped(
        {name: partial(dumped, name) for name in members},
        lambda _, *steps: progress("indexing", *steps),
    )


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_MEMBERS[kind])
