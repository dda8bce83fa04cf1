"""Have stored scores made again: they credited a closing rating to each of a person's conditions."""

from typing import Any

from django.db import migrations


def mark_out_of_date(apps: Any, schema_editor: Any) -> None:
    apps.get_model("results", "ScoreTable").objects.update(answers=0)


class Migration(migrations.Migration):
    dependencies = [("results", "0003_whole_analysis")]

    operations = [migrations.RunPython(mark_out_of_date, migrations.RunPython.noop)]
