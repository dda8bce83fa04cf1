"""Each page that an annotator or a preview shows.

Templates get values, not rows, so that none can reach a label or a condition.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.studies.models import Study
from ml.pages.page import PageContent, PageKind, SubmittedForm
from ml.pages.phrases import filled
from ml.pages.questions.text import LONGEST_ANSWER
from ml.study.signals import count_names

from .direction import language_direction
from .rendering import Wording, blank_submission
from .seat_pages import SeatPages
from .signal_counts import SIGNALS_FIELD, reported_counts

_PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc={code}"


def exit_address(study: Study, code: str, platform_id: str = "") -> str:
    """Return the URL that someone takes their code to, or nothing if there is none."""
    on_prolific = study.recruiting.platform == "prolific"
    pattern = study.recruiting.completion_url or (_PROLIFIC_EXIT if on_prolific else "")
    return filled(pattern, code=quote(code), id=quote(platform_id))


def submission_in(data: QueryDict, content: PageContent) -> SubmittedForm:
    """Parse a page's form. One that was loaded before an upgrade has `extra-` before some names."""
    return content.parse({name.removeprefix("extra-"): values for name, values in data.lists()})


@dataclass(frozen=True)
class PageRenderer:
    study: Study
    withdraw: str = ""
    """The URL of the withdrawal page."""
    preview: Mapping[str, str] | None = None
    """In a preview, the words and links of its banner."""
    notice_key: str = ""
    """The phrase of a message at the top of the page."""

    def consent(self, action: str, ticket: str) -> HttpResponse:
        return self._render(
            "consent",
            consent=self.study.consent,
            is_simulated=self.study.is_simulated,
            action=action,
            ticket=ticket,
        )

    def returning(self, action: str, as_newcomer: str) -> HttpResponse:
        return self._render("returning", action=action, as_newcomer=as_newcomer)

    def dead_end(self, reason: str, *, give_back: bool = True, code: str = "") -> HttpResponse:
        """Render a page with no way on. `code` is that of someone who had finished."""
        study, say = self.study, self.study.phrases
        give_back &= study.recruiting.platform == "prolific" and reason != "unknown"
        paragraphs = [say[reason]]
        if reason == "screened":
            paragraphs += [say["screened_pay"], "" if study.pages.contact else say["no_contact"]]
        if reason in ("full", "paused", "closed") and not give_back:
            paragraphs.append(say["resume"])
        return self._render(
            "dead_end",
            heading=say[f"{reason}_heading"],
            paragraphs=list(filter(None, paragraphs)),
            give_back=give_back,
            address=study.return_code and exit_address(study, study.return_code),
            code=code,
        )

    def instructions(self, seat: SeatPages, action: str) -> HttpResponse:
        page = seat.shared.questionnaire.instructions.page
        return self._render(
            "page",
            title_lead=self.study.phrases["instructions"],
            heading=page.heading,
            blocks=self._once(seat, "instructions", lambda: self.wording.blocks(page.blocks)),
            button=self.study.phrases["start"],
            action=action,
        )

    def page(
        self,
        seat: SeatPages,
        position: int,
        *,
        action: str,
        previous_answers: Callable[[], Mapping[str, Any]],
        seconds_used: Callable[[], float] = float,
        submission: SubmittedForm | None = None,
        previous_address: str = "",
        is_revisit: bool = False,
    ) -> HttpResponse:
        """Render one of a seat's pages. `submission` is a form that could not be stored."""
        placed, previous = seat.pages[position - 1], seat.at(position - 1)
        content, entry, say = placed.content, placed.entry, self.study.phrases
        if previous and any(block.needs_previous_answer for block in content.blocks):
            chosen = previous.choice_text(previous_answers())
            blocks = self.wording.blocks(content.blocks, previous_answer=chosen)
        else:
            blocks = self._once(
                seat,
                ("blocks", entry.page_id),
                lambda: self.wording.blocks(content.blocks, is_judged=bool(content.questions)),
            )
        asked = [] if is_revisit else content.questions
        sent = submission or blank_submission(content.item_texts, content.word)
        faulty = next((question for question in asked if question.name in sent.faults), None)
        questions = partial(self.wording.questions, asked, sent)
        # A blank form is the same for everyone, unless its choices are shuffled.
        is_shared = not (submission or is_revisit or entry.choice_order)
        heading = content.heading
        if entry.total:
            heading = filled(heading, number=entry.number, count=entry.total)
        limit = content.time_limit
        is_last = position == len(seat.pages)
        can_go_back = previous and previous.content.can_revisit and not content.main_question
        return self._render(
            "page",
            title_lead=heading,
            heading=heading,
            progress=entry.total and (str(entry.number - 1), str(entry.total)),
            seconds_left=limit and str(max(0, math.ceil(limit - seconds_used()))),
            blocks=blocks,
            questions=self._once(seat, ("form", entry.page_id), questions)
            if is_shared
            else questions(),
            signals=None if is_revisit else self._signals_input(sent),
            fault=faulty and (f"question-{faulty.name}", say[faulty.summary_key]),
            has_number_keys=content.main_question is not None or placed.page.kind == PageKind.ITEM,
            reminder=self._reminder(seat, content.reminder),
            opens_reminder=content.opens_reminder,
            button=say["go_on" if is_revisit else "finish" if is_last else "next"],
            action=action,
            previous_address=previous_address if can_go_back else "",
        )

    def comment(self, action: str, too_long: str = "") -> HttpResponse:
        error = too_long and filled(self.study.phrases["comment_long"], count=LONGEST_ANSWER)
        return self._render("comment", action=action, comment=too_long, error=error)

    def debrief(self, action: str) -> HttpResponse:
        return self._render("debrief", action=action, debrief=self.study.pages.debrief)

    def done(self, code: str, address: str, *, leaves: bool = False) -> HttpResponse:
        debrief = self.study.pages.debrief
        has_bonus = bool(self.study.design.bonus_per_correct)
        return self._render(
            "done", code=code, address=address, leaves=leaves, debrief=debrief, has_bonus=has_bonus
        )

    def withdrawal(self, action: str, back: str) -> HttpResponse:
        return self._render("withdraw", action=action, back=back)

    @property
    def wording(self) -> Wording:
        return Wording.of(self.study.phrases, self.study.pages)

    def _signals_input(self, sent: SubmittedForm) -> dict[str, str] | None:
        """Return the hidden input for the study's signals, with any counts that a form sent."""
        if self.preview or not (signals := self.study.checks.signals):
            return None
        return {
            "name": SIGNALS_FIELD,
            "value": urlencode(reported_counts(sent, signals) or {}),
            "counts": " ".join(count_names(signals)),
        }

    def _reminder(self, seat: SeatPages, index: int | None) -> str:
        if index is None:
            return ""
        blocks = seat.shared.questionnaire.instructions.reminders[index]
        return self._once(seat, ("reminder", index), lambda: self.wording.blocks(blocks))

    def _once(self, seat: SeatPages, key: object, render: Callable[[], SafeString]) -> SafeString:
        if key not in seat.shared.html:
            seat.shared.html[key] = render()
        return seat.shared.html[key]

    def _render(self, name: str, **shown: Any) -> HttpResponse:
        say, pages = self.study.phrases, self.study.pages
        context = {
            "title": self.study.title,
            "say": say,
            "language": pages.language,
            "page_direction": language_direction(pages.language),
            "contact": pages.contact,
            "withdraw": self.withdraw,
            "preview": self.preview,
            "notice": say.get(self.notice_key),
        }
        return HttpResponse(render_to_string(f"annotate/{name}.html", context | shown))
