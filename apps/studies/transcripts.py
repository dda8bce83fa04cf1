"""Storing and reading the record of a study's language models."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from ml.study.prompting import FollowUpListing, Prompting, RowExchange

from .models import Study, Transcript

_FIELDS: dict[str, TypeAdapter[Any]] = {
    "summary": TypeAdapter(Prompting),
    "exchanges": TypeAdapter(list[RowExchange]),
    "follow_ups": TypeAdapter(list[FollowUpListing]),
}


@dataclass(frozen=True)
class PlannedTranscript:
    summary: Prompting
    exchanges: list[RowExchange]
    follow_ups: list[FollowUpListing]
    warnings: Sequence[str]


def transcript_write(study: Study, planned: PlannedTranscript) -> None:
    fields = {name: of.dump_json(getattr(planned, name)).decode() for name, of in _FIELDS.items()}
    Transcript.objects.create(study=study, **fields)


def study_prompting(study: Study) -> Prompting | None:
    return _read(study, "summary")


def study_exchanges(study: Study) -> list[RowExchange]:
    return _read(study, "exchanges") or []


def study_follow_ups(study: Study) -> list[FollowUpListing]:
    return _read(study, "follow_ups") or []


def strike_line(ids: Sequence[str]) -> str:
    """Return the line of `[edits]` that strikes these follow-ups out."""
    return f"strike = {json.dumps(list(ids))}"


def _read(study: Study, name: str) -> Any:
    text = Transcript.objects.filter(study=study).values_list(name, flat=True).first()
    return text and _FIELDS[name].validate_json(text)
