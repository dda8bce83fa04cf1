"""One questionnaire's pages as a self-contained, printable HTML file."""

from collections.abc import Iterator
from itertools import count, groupby
from typing import NamedTuple

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.annotate.direction import language_direction
from apps.annotate.pages import PageRenderer, exit_address
from apps.annotate.seat_pages import PlacedPage, SeatPages, pages_of
from apps.studies.models import Page, Questionnaire, Study
from apps.studies.services import studies_exclusive_of
from ml.conditions import ALL_CONDITIONS, condition_title
from ml.pages.page import PageKind, SeatPage

from .inert_html import inert_body, redacted
from .walkthrough import STOP_TITLES, Stop, render_stop, stops_of

_NOWHERE = "#"
_SAMPLE_CODE = "SAMPLE"
_CAPTIONS = STOP_TITLES | {"done": "The last page, with a sample in place of the completion code"}


class _CaptionedPage(NamedTuple):
    caption: str
    response: HttpResponse


def pages_file_name(questionnaire: Questionnaire) -> str:
    return f"pages-{questionnaire.question}-{questionnaire.condition}.html"


def questionnaire_title(questionnaire: Questionnaire) -> str:
    name = questionnaire.condition
    condition = "all conditions" if name == ALL_CONDITIONS else condition_title(name)
    return f"{questionnaire.question.capitalize()}, {condition}"


def study_secrets(study: Study) -> list[str]:
    """Return what would let a reader join the study or claim pay. It may be in any of its texts."""
    codes = [study.join_code, study.completion_code, study.return_code]
    url = study.recruiting.completion_url or ""
    return [*codes, url, *(exit_address(study, code) for code in codes[1:] if code)]


def questionnaire_html(questionnaire: Questionnaire) -> str:
    study, seat = questionnaire.study, pages_of(questionnaire.seats.all()[0])
    renderer, secrets = PageRenderer(study, withdraw=_NOWHERE), study_secrets(study)
    numbers = count(1)

    def printed(pages: Iterator[_CaptionedPage]) -> list[tuple[int, str, SafeString]]:
        return [
            (number, caption, inert_body(response.text, id_prefix=f"p{number}-", secrets=secrets))
            for (caption, response), number in zip(pages, numbers, strict=False)
        ]

    context = {
        "title": redacted(study.title, secrets),
        "questionnaire": questionnaire_title(questionnaire),
        "language": study.pages.language,
        "page_direction": language_direction(study.pages.language),
        "style": SafeString((settings.ROOT / "static" / "site.css").read_text("utf-8")),
        "shuffles_options": study.design.shuffle_options,
        "in_order": printed(_pages_in_order(renderer, seat)),
        "exits": printed(_exit_pages(renderer, seat)),
        "of_other_seats": printed(_pages_of_other_seats(renderer, seat)),
    }
    return render_to_string("fieldwork/ethics_pages.html", context)


def _pages_in_order(renderer: PageRenderer, seat: SeatPages) -> Iterator[_CaptionedPage]:
    study = seat.study
    for stop in stops_of(seat):
        if stop == "consent":
            # No one can withdraw before they have agreed.
            yield _captioned(PageRenderer(study), seat, stop)
        elif stop == "done":
            address = exit_address(study, _SAMPLE_CODE) and _NOWHERE
            yield _CaptionedPage(_CAPTIONS["done"], renderer.done(_SAMPLE_CODE, address))
        else:
            yield _captioned(renderer, seat, stop)


def _exit_pages(renderer: PageRenderer, seat: SeatPages) -> Iterator[_CaptionedPage]:
    """Yield the pages for people who withdraw, are screened out or are turned away."""
    study, outside = seat.study, PageRenderer(seat.study)
    yield _CaptionedPage("Withdrawing", outside.withdrawal(_NOWHERE, _NOWHERE))
    yield _CaptionedPage("After withdrawing", outside.dead_end("withdrawn"))
    if any(placed.page.kind == PageKind.COMPREHENSION for placed in seat.pages):
        yield _CaptionedPage("Screened out", renderer.dead_end("screened"))
    if study.recruiting.platform == "link" and not study.recruiting.id_parameter:
        yield _CaptionedPage("Opening the link again", outside.returning(_NOWHERE, _NOWHERE))
    reasons = ["unopened", "full", "paused", "closed", "unknown"]
    for reason in reasons + ["exclusive"] * bool(studies_exclusive_of(study)):
        yield _CaptionedPage("Turned away", outside.dead_end(reason))


def _pages_of_other_seats(renderer: PageRenderer, seat: SeatPages) -> Iterator[_CaptionedPage]:
    """Yield a trial for each item in each condition that the seat does not show."""
    shown = {key for placed in seat.pages for key in _card_keys(placed.page)}
    totals = {p.page.part: p.entry.total for p in seat.pages if p.page.card_id}
    stored = seat.shared.questionnaire.pages.filter(card__isnull=False, part__isnull=False)
    trials = groupby(stored.order_by("pk"), lambda page: (page.part, page.card_id, page.beside_id))
    for _, steps in trials:
        pages = list(steps)
        if (keys := _card_keys(pages[0])) <= shown:
            continue
        shown |= keys
        placed = [PlacedPage(page, SeatPage(page.pk, 1, totals[page.part])) for page in pages]
        # The seat's last page follows, or the trial's own last page would say "Finish".
        trial = SeatPages(seat.shared, [*placed, seat.pages[-1]])
        yield from (_captioned(renderer, trial, stop) for stop in range(1, len(pages) + 1))


def _card_keys(page: Page) -> set[tuple[int | None, int]]:
    return {(page.part, card) for card in (page.card_id, page.beside_id) if card}


def _captioned(renderer: PageRenderer, seat: SeatPages, stop: Stop) -> _CaptionedPage:
    response = render_stop(renderer, seat, stop, action=_NOWHERE, previous_address=_NOWHERE)
    if isinstance(stop, str):
        return _CaptionedPage(_CAPTIONS[stop], response)
    page = seat.pages[stop - 1].page
    caption = _CAPTIONS[page.kind]
    if page.parsed.tries_left not in (None, seat.study.checks.tries - 1):
        caption += ", only after a wrong answer"
    if page.card:
        conditions = (condition_title(card.condition) for card in (page.card, page.beside) if card)
        caption += f": row {page.card.item.row}, {' beside '.join(conditions)}"
    return _CaptionedPage(caption, response)
