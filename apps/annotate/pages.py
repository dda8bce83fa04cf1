"""Each page that an annotator or a preview shows.

Templates get values, not rows, so that none can reach a label or a condition.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string

from apps.studies.models import Study
from apps.studies.wording import all_reading
from ml.study.extras import Extra
from ml.study.phrases import filled

from .forms import LONGEST_COMMENT, Sent
from .marks import card_shown
from .models import Trial
from .prose import markdown, markdown_line
from .script import Script, Step

Kind = Trial.Kind

_PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc={code}"
_RIGHT_TO_LEFT = {*settings.LANGUAGES_BIDI, "dv", "ps", "sd", "yi"}
_COUNTS = {
    Kind.COMPREHENSION.value: "check_count",
    Kind.PRACTICE.value: "practice_count",
    Kind.FEEDBACK.value: "practice_count",
    Kind.EXAMPLE.value: "example_count",
}
_TEMPLATES = {
    Kind.FEEDBACK.value: "feedback",
    Kind.PART.value: "part",
    Kind.CLOSING.value: "closing",
}


def exit_address(study: Study, code: str, platform_id: str = "") -> str:
    """Where someone takes a code to, if anywhere."""
    on_prolific = study.recruiting.platform == "prolific"
    pattern = study.recruiting.completion_url or (_PROLIFIC_EXIT if on_prolific else "")
    return filled(pattern, code=quote(code), id=quote(platform_id))


@dataclass(frozen=True)
class Pages:
    study: Study
    withdraw: str = ""
    """The address at which this annotator can."""
    preview: Mapping[str, str] | None = None

    def consent(self, action: str, ticket: str) -> HttpResponse:
        parts = [markdown(part) for part in self.study.consent]
        form = {"action": action, "ticket": ticket}
        return self._render("consent", consent=parts, is_simulated=self.study.is_simulated, **form)

    def notice(self, reason: str, *, give_back: bool = True) -> HttpResponse:
        study, say = self.study, self.study.phrases
        give_back &= study.recruiting.platform == "prolific" and reason != "unknown"
        return self._render(
            "notice",
            heading=say[f"{reason}_heading"],
            body=say[reason],
            may_resume=reason in ("full", "paused", "closed") and not give_back,
            give_back=give_back,
            address=study.return_code and exit_address(study, study.return_code),
        )

    def instructions(self, script: Script, action: str) -> HttpResponse:
        say, questionnaire = self.study.phrases, script.questionnaire
        before = [filled(say["before_count"], count=script.texts)]
        if questionnaire.comprehension:
            before.append(filled(say["before_check"], tries=self.study.checks.tries))
        if questionnaire.practice:
            before.append(say["before_practice"])
        wording = questionnaire.wording
        return self._render(
            "instructions",
            **self._wording(script),
            guide=self._guide(wording),
            guides=[self._guide(guide) for guide in wording.get("guides", ())],
            before=[*before, say["before_break"]],
            action=action,
        )

    def step(
        self,
        script: Script,
        position: int,
        card: Mapping[str, Any] | None,
        *,
        action: str,
        given: int | None = None,
        sent: Sent | None = None,
    ) -> HttpResponse:
        """`given` is the answer that a page of feedback is about. `sent` could not be stored."""
        step, say, pages = script.steps[position - 1], self.study.phrases, self.study.pages
        counted, sent = say[_COUNTS.get(step.kind, "count")], sent or Sent()
        language = pages.text_language or pages.language
        shown = self._wording(script) | {
            "count": filled(counted, number=step.number, count=step.count),
            "done": str(step.number - 1),
            "total": str(step.count),
            "card": card and card_shown(step.shown(card), say, language),
            "choices": [(str(value), choice) for value, choice in enumerate(step.choices)],
            "chosen": str(sent.choice),
            "extras": [self._extra(extra, sent) for extra in step.extras],
            "button": say["finish" if position == len(script.steps) else "next"],
            "action": action,
            "unanswered": "answer" in sent.faults,
            "fault": next((f"{name}-1" for name in sent.faults), ""),
        }
        if step.guide:
            shown["guide"] = self._guide(step.guide)
            shown["reading"] = step.guide["reading"]
        if step.kind == Kind.FEEDBACK:
            shown |= self._feedback(script, step, given)
        if step.kind == Kind.ATTENTION:
            shown["question"] = filled(say["attention"], label=step.choices[step.expected or 0])
        if step.kind == Kind.COMPREHENSION:
            shown |= {"question": markdown_line(step.text), "is_check": True}
            if step.tries_left + 1 < self.study.checks.tries:
                shown["again"] = filled(say["check_again"], tries=step.tries_left + 1)
        return self._render(_TEMPLATES.get(step.kind, "trial"), **shown)

    def comment(self, action: str, too_long: str = "") -> HttpResponse:
        error = too_long and filled(self.study.phrases["comment_long"], count=LONGEST_COMMENT)
        return self._render("comment", action=action, comment=too_long, error=error)

    def done(self, code: str, address: str, *, leaves: bool = False) -> HttpResponse:
        return self._render("done", code=code, address=address, leaves=leaves)

    def withdrawal(self, action: str, back: str) -> HttpResponse:
        return self._render("withdraw", action=action, back=back)

    def _wording(self, script: Script) -> dict[str, Any]:
        wording = script.questionnaire.wording
        return {
            "heading": wording["heading"],
            "task": [markdown(part) for part in wording["task"]],
            "reading": all_reading(wording),
            "question": wording["question"],
            "labels": self.study.labels,
        }

    def _guide(self, guide: Mapping[str, Any]) -> dict[str, Any]:
        sample, language = guide["sample"], self.study.pages.language
        return {
            "heading": guide.get("heading"),
            "reading": guide["reading"],
            "caption": sample and sample["caption"],
            "card": sample and card_shown(sample["card"], self.study.phrases, language),
        }

    def _extra(self, extra: Extra, sent: Sent) -> dict[str, Any]:
        say, name = self.study.phrases, f"extra-{extra.name}"
        question, low, high = extra.worded(say)
        points = range(1, extra.points + 1) if extra.kind == "scale" else ()
        return {
            "name": name,
            "question": markdown_line(question),
            "points": list(map(str, points)),
            "low": low,
            "high": high,
            "is_required": extra.required,
            "value": str(sent.extras.get(extra.name, "")),
            "error": name in sent.faults and filled(say[sent.faults[name]], count=LONGEST_COMMENT),
        }

    def _feedback(self, script: Script, step: Step, given: int | None) -> dict[str, Any]:
        asks_truth = script.questionnaire.question == "accuracy"
        return {
            "is_right": given == step.expected,
            "given": step.choices[given or 0],
            "lead": self.study.phrases["truth" if asks_truth else "decision"],
            "expected": step.choices[step.expected or 0],
            "feedback": markdown(step.text),
            "is_last": step.number == step.count,
        }

    def _render(self, name: str, **shown: Any) -> HttpResponse:
        language = self.study.pages.language
        context = {
            "title": self.study.title,
            "say": self.study.phrases,
            "language": language,
            "direction": "rtl" if language.partition("-")[0].lower() in _RIGHT_TO_LEFT else "ltr",
            "withdraw": self.withdraw,
            "preview": self.preview,
        }
        return HttpResponse(render_to_string(f"annotate/{name}.html", context | shown))
