"""A study's design and items, as plain data."""

import re
from pathlib import PurePath
from typing import Any

from apps.studies.models import Card, Item, Questionnaire, Study
from apps.studies.seats import seats_each
from apps.studies.wording import all_reading
from ml.data import hub
from ml.results import record
from ml.stats.faithfulness import Faithfulness, summarise

_PRIVATE = ("completion_code", "return_code", "completion_url")


def study_setup(study: Study) -> record.Setup:
    own_models = list(study.own_models.select_related("classifier"))
    hashes = dict(sorted(study.provenance.get("hashes", {}).items()))
    hashes |= {"model": study.classifier.model_hash} if study.classifier else {}
    hashes |= {f"{own.condition}_model": own.classifier.model_hash for own in own_models}
    return record.Setup(
        slug=study.slug,
        title=study.title,
        document=_shareable(study.document),
        consent=study.consent,
        model_accuracy=study.model_accuracy,
        evaluated_rows=study.evaluated_rows,
        own_models={own.condition: own.accuracy for own in own_models},
        items=_items(study),
        questionnaires=[
            _questionnaire(each, condition)
            for each in study.questionnaires.all()
            for condition in study.protocol.groups[each.condition]
        ],
        seats_each=seats_each(study),
        faithfulness=study_faithfulness(study),
        cautions=study.cautions,
        versions=dict(sorted(study.provenance.get("versions", {}).items())),
        hashes=hashes,
    )


def study_faithfulness(study: Study) -> list[Faithfulness]:
    cards = Card.objects.filter(
        item__study=study, item__is_practice=False, explanation__content__shape="words"
    )
    return summarise(
        cards.order_by("pk").values_list("condition", "explanation__content__faithfulness")
    )


def _questionnaire(stored: Questionnaire, condition: str) -> record.Questionnaire:
    wording, guides = stored.wording, [part["guide"] for part in stored.parts if part["guide"]]
    reading = all_reading(wording | {"guides": wording.get("guides", []) + guides})
    return record.Questionnaire(
        stored.question,
        condition,
        wording["heading"],
        wording["task"],
        reading,
        wording["question"],
    )


def _item(item: Item, name: list[str]) -> record.Item:
    was = item.original
    return record.Item(
        row=item.row,
        texts=item.texts,
        gold=None if item.gold is None else name[item.gold],
        model_output=name[item.model_output],
        is_practice=item.is_practice,
        cards={},
        is_learning=item.is_learning,
        original=was
        and record.Original(was["texts"], name[was["gold"]], name[was["model_output"]]),
    )


def _items(study: Study) -> list[record.Item]:
    name = study.labels
    items = {item.pk: _item(item, name) for item in study.items.order_by("row")}
    cards = Card.objects.filter(item__study=study).order_by("pk")
    for pk, condition, output, content in cards.values_list(
        "item", "condition", "model_output", "content"
    ):
        items[pk].cards[condition] = record.Card(name[output], content)
    return list(items.values())


def _shareable(stored: dict[str, Any]) -> dict[str, Any]:
    """As a study file again, without the researcher's folders or any code to be paid by."""
    document = _given(stored) | {"labels": dict(stored["labels"])}
    tables = [document.get(table, {}) for table in ("train", "items", "model", "mrd", "edits")]
    for values in [*tables, *document.get("conditions", {}).values()]:
        for key in values.keys() & {"file", "predictions"}:
            if not re.match(rf"{hub.PREFIX}{hub.NAME.pattern}(:|$)", values[key]):
                values[key] = PurePath(values[key]).name
        if PurePath(values.get("backbone", "")).is_absolute():
            values["backbone"] = PurePath(values["backbone"]).name
    for key in _PRIVATE:
        document.get("recruiting", {}).pop(key, None)
    return document


def _given(value: Any) -> Any:
    """TOML has no null. Keys are sorted, since each database keeps them in an order of its own."""
    if isinstance(value, dict):
        return {key: _given(value[key]) for key in sorted(value) if value[key] is not None}
    return list(map(_given, value)) if isinstance(value, list) else value
