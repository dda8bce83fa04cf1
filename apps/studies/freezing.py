"""A study as one canonical text, whose hash a preregistration can state."""

import hashlib
import json
from collections.abc import Iterable

from ml.study.documents import shareable_document

from .models import Card, Study
from .seats import seats_each


def frozen_text(study: Study) -> bytes:
    """Return the study's settings, with hashes of all that it shows and scores against.

    It is made of stored values alone, so a later release gives the same text. It holds no gold
    label, and no code that claims pay.
    """
    items, cards = study.items.order_by("row"), Card.objects.filter(item__study=study)
    outputs = cards.order_by("item__row", "condition")
    frozen = {
        "study": shareable_document(study.document),
        "people_in_each_questionnaire": study.planned_each or seats_each(study),
        "consent": study.consent,
        "items": _hash(items.values_list("row", "texts", "options", "gold")),
        "outputs": _hash(outputs.values_list("item__row", "condition", "model_output")),
        "pages": {
            f"{each.question}, {each.condition}": _hash(
                [each.content, *each.pages.order_by("pk").values_list("content", "expected")]
            )
            for each in study.questionnaires.all()
        },
    }
    return json.dumps(frozen, indent=2, sort_keys=True).encode() + b"\n"


def frozen_hash(study: Study) -> str:
    return hashlib.sha256(frozen_text(study)).hexdigest()


def _hash(rows: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(rows), sort_keys=True).encode()).hexdigest()
