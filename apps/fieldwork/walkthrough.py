"""A seat's pages from consent to the last, rendered without an annotator or any stored answer."""

from django.http import HttpResponse

from apps.annotate.pages import PageRenderer
from apps.annotate.seat_pages import SeatPages
from ml.pages.page import PageKind, SubmittedForm
from ml.pages.questions.base import FormData
from ml.pages.questions.label import ANSWER

Stop = int | str
"""A step of the walkthrough: a position among the seat's pages, or the name of a shared page."""

STOP_TITLES: dict[str, str] = {
    "consent": "Consent",
    "instructions": "Instructions",
    "comment": "Comment",
    "debrief": "Debrief",
    "done": "Completion code",
    PageKind.START: "Opening questions",
    PageKind.COMPREHENSION: "Comprehension check",
    PageKind.PRACTICE: "Practice",
    PageKind.FEEDBACK: "Feedback",
    PageKind.PART: "The opening of a part",
    PageKind.EXAMPLE: "Example",
    PageKind.ITEM: "Item",
    PageKind.ATTENTION: "Attention check",
    PageKind.MIDDLE: "Halfway",
    PageKind.CLOSING: "Closing questions",
}
"""The title of each shared page, and of each kind of page in a seat."""


def stops_of(seat: SeatPages) -> list[Stop]:
    positions, first = range(1, len(seat.pages) + 1), seat.before_instructions
    pages = seat.study.pages
    ending = [*["comment"] * pages.comments, *["debrief"] * bool(pages.debrief), "done"]
    return ["consent", *positions[:first], "instructions", *positions[first:], *ending]


def render_stop(
    pages: PageRenderer,
    seat: SeatPages,
    stop: Stop,
    *,
    action: str,
    previous_address: str,
    previous_choice: str = "",
    submission: SubmittedForm | None = None,
) -> HttpResponse:
    """Render one stop, as if the page before had sent `previous_choice`, or else its first."""
    if isinstance(stop, str):
        shared = {
            "consent": lambda: pages.consent(action, ""),
            "instructions": lambda: pages.instructions(seat, action),
            "comment": lambda: pages.comment(action),
            "debrief": lambda: pages.debrief(action),
            "done": lambda: pages.done("PREVIEW", ""),
        }
        return shared[stop]()
    previous = seat.at(stop - 1)
    asked = previous.content.main_question if previous else None
    chosen = FormData({ANSWER: [previous_choice or "0"]})
    return pages.page(
        seat,
        stop,
        action=action,
        previous_answers=lambda: asked.stored(chosen) if asked else {},
        previous_address=previous_address,
        submission=submission,
    )
