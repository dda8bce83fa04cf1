"""The pages that break the scores down by item and by annotator."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from ml.conditions import cell_order
from ml.results.breakdown import item_measure, item_tallies, tallies

from ..access import source_or_404
from ..exports import named_options, wording_of
from ..records import record_of

_PAGE_SIZE = 100


@read_only
def items(request: HttpRequest, slug: str) -> HttpResponse:
    record = record_of(source := source_or_404(request, slug))
    setup, counted = record.setup, item_tallies(record.responses)
    questions = setup.file.design.asked
    question = asked if (asked := request.GET.get("question")) in questions else questions[0]
    # The model's mistakes come first, since they are what tells conditions apart.
    ordered = sorted(setup.scored_items, key=lambda item: not item.is_wrong)
    hits, meaning = item_measure(question, has_gold=setup.has_gold)
    rows = [
        (i, [counted[i.row, question, c].text(hits) for c in setup.conditions]) for i in ordered
    ]
    context = {
        "study": source,
        "setup": setup,
        "question": question,
        "tally_meaning": meaning,
        "rows": Paginator(rows, _PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "results/items.html", context)


@read_only
def item(request: HttpRequest, slug: str, row: int) -> HttpResponse:
    record = record_of(source := source_or_404(request, slug))
    if not (found := [item for item in record.setup.scored_items if item.row == row]):
        raise Http404
    answers = [response for response in record.responses if response.item == row]
    answers.sort(
        key=lambda answer: (cell_order(answer[2:4]), answer.phase != "before", answer.answer)
    )
    context = {
        "study": source,
        "item": found[0],
        "options": named_options(record.setup, found[0]),
        "wording": wording_of(record.setup),
        "conditions": [
            (name, card, [a for a in answers if name in (a.condition, a.left, a.right)])
            for name, card in found[0].cards.items()
        ],
    }
    return render(request, "results/item.html", context)


@read_only
def annotators(request: HttpRequest, slug: str) -> HttpResponse:
    record = record_of(source := source_or_404(request, slug))
    counted = tallies(record.responses, lambda response: response.annotator)
    rows = [(person, counted[person.annotator]) for person in record.people]
    page = Paginator(rows, _PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "results/annotators.html", {"study": source, "rows": page})


@read_only
def annotator(request: HttpRequest, slug: str, pseudonym: str) -> HttpResponse:
    record = record_of(source := source_or_404(request, slug))
    if not (found := [person for person in record.people if person.annotator == pseudonym]):
        raise Http404
    answers = [response for response in record.responses if response.annotator == pseudonym]
    items = {item.row: item for item in record.setup.items}
    context = {
        "study": source,
        "person": found[0],
        "conditions": len({answer.condition for answer in answers}),
        "tally": tallies(answers, lambda response: response.annotator)[pseudonym],
        "rows": [(answer, items[int(answer.item)]) for answer in answers],
    }
    return render(request, "results/annotator.html", context)
