"""The bonus that an annotator earns for right answers. No page shows its total."""

from ml.study.design import Design

from .models import Annotator
from .quality import pages_by_item


def bonus_record(annotator: Annotator, design: Design) -> None:
    """Store what a person has earned on finishing. An item with a late page earns nothing."""
    if not design.bonus_per_correct:
        return
    right = sum(
        pages[-1].answer == pages[-1].expected
        and not any(design.is_late(page.seconds or 0) for page in pages)
        for pages in pages_by_item(annotator.trials.all())
    )
    amount = right * round(100 * design.bonus_per_correct)
    Annotator.objects.filter(pk=annotator.pk).update(bonus_earned=amount)
