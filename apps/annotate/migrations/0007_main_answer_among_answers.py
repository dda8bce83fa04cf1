"""Move each trial's main answer in among its other answers."""

from typing import Any

from django.db import migrations

_WITH_A_MAIN_QUESTION = ("item", "comprehension", "practice", "attention")


def move_answers(apps: Any, schema_editor: Any) -> None:
    Trial = apps.get_model("annotate", "Trial")
    answered = Trial.objects.filter(answer__isnull=False)
    asked = answered.filter(kind__in=_WITH_A_MAIN_QUESTION)
    with_extras = list(asked.filter(answers__isnull=False).only("answer", "answers"))
    for trial in with_extras:
        trial.answers = {"answer": trial.answer, **trial.answers}
    Trial.objects.bulk_update(with_extras, ["answers"], batch_size=200)
    for choice in set(asked.values_list("answer", flat=True).order_by().distinct()):
        asked.filter(answer=choice, answers__isnull=True).update(answers={"answer": choice})
    answered.filter(answers__isnull=True).update(answers={})


class Migration(migrations.Migration):
    dependencies = [("annotate", "0006_answers_by_name")]

    operations = [migrations.RunPython(move_answers, migrations.RunPython.noop)]
