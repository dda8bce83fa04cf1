"""A study's design and items, as plain data."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from apps.studies.models import Card, Item, Questionnaire, Study
from apps.studies.seats import seats_each
from apps.studies.transcripts import study_prompting
from ml.pages.blocks.base import Block, parse_blocks
from ml.pages.blocks.instructions import Heading
from ml.pages.page import PageKind
from ml.results.record import (
    AmendmentRecord,
    CardRecord,
    ItemRecord,
    Original,
    QuestionnaireRecord,
    Setup,
)
from ml.stats.faithfulness import summarise
from ml.stats.rationale_agreement import summarise_agreement
from ml.study.analysis_settings import AnalysisSettings
from ml.study.documents import shareable_document


def study_setup(study: Study, *, with_items: bool = True) -> Setup:
    """Return the study's setup. Without items it has no faithfulness, and is quick to read."""
    own_models = list(study.own_models.select_related("classifier").order_by("pk"))
    hashes = dict(sorted(study.provenance.get("hashes", {}).items()))
    hashes |= {"model": study.classifier.model_hash} if study.classifier else {}
    hashes |= {f"{o.condition}_model": o.classifier.model_hash for o in own_models if o.classifier}
    hashes |= {"study": study.frozen_hash} if study.frozen_hash else {}
    seats, measures = seats_each(study), _card_measures(study) if with_items else []
    return Setup(
        slug=study.slug,
        title=study.title,
        document=shareable_document(study.document),
        consent=study.consent,
        model_accuracy=study.model_accuracy,
        evaluated_rows=study.evaluated_rows,
        own_models={own.condition: own.accuracy for own in own_models},
        items=item_records(study, study.items.all()) if with_items else [],
        questionnaires=[r for q in study.questionnaires.all() for r in _questionnaires(study, q)],
        seats_each=seats,
        faithfulness=summarise((name, its["faithfulness"]) for name, its in measures),
        rationale_agreement=summarise_agreement((n, its.get("agreement")) for n, its in measures),
        placebos=list(dict.fromkeys(name for name, its in measures if its.get("is_placebo"))),
        cautions=study.cautions,
        versions=dict(sorted(study.provenance.get("versions", {}).items())),
        hashes=hashes,
        page_format=study.page_format,
        prompting=study_prompting(study),
        planned_each=study.planned_each if study.opened_at else seats,
        amendments=[
            AmendmentRecord(
                *(each.made_at.isoformat(timespec="seconds"), each.finished, each.reason),
                AnalysisSettings.model_validate(each.settings),
            )
            for each in study.amendments.all()
        ],
    )


def _card_measures(study: Study) -> list[tuple[str, dict[str, Any]]]:
    """Return the condition and the measures of each card that is not for practice."""
    cards = Card.objects.filter(item__study=study, item__is_practice=False).order_by("pk")
    rows = cards.values_list("condition", "measures", "explanation__content__faithfulness")
    return [(name, measures or {"faithfulness": format1}) for name, measures, format1 in rows]


def _questionnaires(study: Study, stored: Questionnaire) -> Iterator[QuestionnaireRecord]:
    """Yield the questionnaire once for each condition that it shows."""
    pages, blocks = stored.pages.order_by("pk"), list[Block]()
    openings = [page.parsed for page in pages.filter(kind=PageKind.PART)]
    for content in [stored.instructions.page, *openings]:
        blocks += [Heading(text=content.heading), *content.blocks]
    item_page = pages.filter(kind=PageKind.ITEM).first()
    asked = item_page and item_page.parsed.main_question
    for condition in study.protocol.groups[stored.condition]:
        yield QuestionnaireRecord(
            stored.question, condition, blocks, asked.question if asked else ""
        )


def _item(item: Item, names: list[str]) -> ItemRecord:
    def name(index: int | None) -> str | None:
        return None if index is None else names[index]

    was = item.original
    return ItemRecord(
        row=item.row,
        texts=item.texts,
        gold=name(item.gold),
        model_output=name(item.model_output),
        is_practice=item.is_practice,
        cards={},
        is_learning=item.is_learning,
        original=was and Original(was["texts"], name(was["gold"]), names[was["model_output"]]),
        options=item.options,
        word=item.word,
    )


def item_records(study: Study, chosen: QuerySet[Item]) -> list[ItemRecord]:
    """Return some of the study's items with their cards, in the order of their rows."""
    names = study.labels
    items = {item.pk: _item(item, names) for item in chosen.order_by("row")}
    cards = Card.objects.filter(item__in=chosen).order_by("pk")
    for pk, condition, output, content, confidence, unhidden in cards.values_list(
        "item", "condition", "model_output", "content", "confidence", "unhidden"
    ):
        stated = None if output is None else names[output]
        items[pk].cards[condition] = CardRecord(
            stated, parse_blocks(content), confidence, unhidden and parse_blocks(unhidden)
        )
    return list(items.values())
