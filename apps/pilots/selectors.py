import json

from apps.results.setups import study_setup
from ml.models.llm.parsing import choice_in
from ml.models.llm.replies import is_refusal, split_thinking
from ml.pages.questions.label import ABSTAINED
from ml.pilot.report import ANSWERED_BY, ModelAnswer, PilotReport
from ml.results.audits import audits_of

from .models import Pilot, Reply


def report_of(pilot: Pilot) -> PilotReport:
    """Return the report on the replies so far."""
    replies = pilot.replies.filter(is_given=True).select_related("card__item")
    setup = study_setup(pilot.study)
    answers = [_answer(pilot, reply) for reply in replies]
    answers.sort(
        key=lambda a: (
            setup.file.design.questions.index(a.question),
            setup.conditions.index(a.condition),
        )
    )
    return PilotReport(answers, audits_of(setup))


def _answer(pilot: Pilot, reply: Reply) -> ModelAnswer:
    names, card = pilot.study.labels, reply.card
    choices = reply.choices or [(name, index) for index, name in enumerate(names)]
    # Replies that format 1 stored still have their thinking in them.
    said, status, gold = split_thinking(reply.text)[1], reply.status, card.item.gold
    found = choice_in(said, [text for text, _ in choices]) if status == "answered" else None
    if found is None and status == "answered":
        status = "refused" if is_refusal(said) else "unreadable"
    choice = None if found is None else choices[found][1]
    return ModelAnswer(
        answered_by=ANSWERED_BY,
        model=pilot.model,
        question=reply.question,
        condition=card.condition,
        phase=reply.phase,
        item=card.item.row,
        choice=names[choice] if isinstance(choice, int) else choice and pilot.study.design.abstain,
        model_output=None if card.model_output is None else names[card.model_output],
        gold=None if gold is None else names[gold],
        is_too_long=status == "too long",
        reply=reply.text,
        prompt=reply.prompt,
        abstained=choice == ABSTAINED,
        status=status,
        decoding=json.dumps(reply.decoding, sort_keys=True),
    )
