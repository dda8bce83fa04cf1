"""The pages that break the scores down by item and by annotator."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from ml.results.breakdown import item_measure, tallies

from ..access import source_or_404
from ..breakdowns import breakdown_of
from ..downloads import shows_progress
from ..exports import named_options, wording_of
from ..paging import page_of


@read_only
@shows_progress
def items(request: HttpRequest, slug: str) -> HttpResponse:
    breakdown = breakdown_of(request, source := source_or_404(request, slug))
    setup, rows = breakdown.design, page_of(request, breakdown.scored_rows())
    questions = setup.file.design.asked
    question = asked if (asked := request.GET.get("question")) in questions else questions[0]
    hits, meaning = item_measure(question, has_gold=breakdown.has_gold())
    found, counted = breakdown.items(list(rows)), breakdown.item_tallies(list(rows))
    context = {
        "study": source,
        "setup": setup,
        "question": question,
        "tally_meaning": meaning,
        "rows": rows,
        "shown": [
            (found[row], [counted[row, question, name].text(hits) for name in setup.conditions])
            for row in rows
        ],
    }
    return render(request, "results/items.html", context)


@read_only
@shows_progress
def item(request: HttpRequest, slug: str, row: int) -> HttpResponse:
    breakdown = breakdown_of(request, source := source_or_404(request, slug))
    found = breakdown.items([row]).get(row) if row < 2**31 else None
    if found is None or found.is_practice or found.is_learning:
        raise Http404
    conditions = []
    for name, card in found.cards.items():
        page = page_of(request, breakdown.item_answer_ids(row, name), f"page_{name}")
        conditions.append((name, card, page, breakdown.item_answers(row, list(page))))
    context = {
        "study": source,
        "item": found,
        "options": named_options(breakdown.design, found),
        "wording": wording_of(breakdown.design),
        "conditions": conditions,
    }
    return render(request, "results/item.html", context)


@read_only
@shows_progress
def annotators(request: HttpRequest, slug: str) -> HttpResponse:
    breakdown = breakdown_of(request, source := source_or_404(request, slug))
    rows = page_of(request, breakdown.pseudonyms())
    counted = breakdown.person_tallies(list(rows))
    shown = [(person, counted[person.annotator]) for person in breakdown.people(list(rows))]
    conditions = breakdown.design.conditions
    context = {"study": source, "rows": rows, "shown": shown, "conditions_of_study": conditions}
    return render(request, "results/annotators.html", context)


@read_only
@shows_progress
def annotator(request: HttpRequest, slug: str, pseudonym: str) -> HttpResponse:
    breakdown = breakdown_of(request, source := source_or_404(request, slug))
    if not (found := breakdown.people([pseudonym])):
        raise Http404
    rows = page_of(request, answers := breakdown.person_answers(pseudonym))
    items = breakdown.items([int(answer.item) for answer in rows])
    context = {
        "study": source,
        "person": found[0],
        "conditions": len({answer.condition for answer in answers}),
        "conditions_of_study": breakdown.design.conditions,
        "tally": tallies(answers, lambda response: response.annotator)[pseudonym],
        "rows": rows,
        "shown": [(answer, items[int(answer.item)]) for answer in rows],
    }
    return render(request, "results/annotator.html", context)
