"""The bonus that an annotator earns for right answers. No page shows its total."""

from ml.pages.page import PageKind
from ml.study.design import Design

from .models import Annotator


def bonus_record(annotator: Annotator, design: Design) -> None:
    """Store what someone who has just finished has earned. A late answer earns nothing."""
    if not design.bonus_per_correct:
        return
    paid = annotator.trials.filter(kind=PageKind.ITEM, expected__isnull=False)
    right = sum(t.answer == t.expected and not design.is_late(t.seconds or 0) for t in paid)
    amount = right * round(100 * design.bonus_per_correct)
    Annotator.objects.filter(pk=annotator.pk).update(bonus_earned=amount)
