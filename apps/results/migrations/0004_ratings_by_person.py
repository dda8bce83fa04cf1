"""Forget the stored scores, which credited a closing rating to every one of a person's conditions."""

from typing import Any

from django.db import migrations


def forget_scores(apps: Any, schema_editor: Any) -> None:
    apps.get_model("results", "ScoreTable").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("results", "0003_whole_analysis")]

    operations = [migrations.RunPython(forget_scores, migrations.RunPython.noop)]
