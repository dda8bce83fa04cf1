"""Have stored scores made again, so that they gain the differences in ratings and by edit."""

from typing import Any

from django.db import migrations


def mark_out_of_date(apps: Any, schema_editor: Any) -> None:
    apps.get_model("results", "ScoreTable").objects.update(answers=0)


class Migration(migrations.Migration):
    dependencies = [("results", "0004_ratings_by_person")]

    operations = [migrations.RunPython(mark_out_of_date, migrations.RunPython.noop)]
