from typing import Any

from django.db import migrations, models
from django.db.models.functions import Coalesce


def offer_every_seat(apps: Any, schema_editor: Any) -> None:
    seats = apps.get_model("studies", "Seat").objects.filter(study=models.OuterRef("pk"))
    last = models.Subquery(seats.order_by("-number").values("number")[:1])
    apps.get_model("studies", "Study").objects.update(last_seat=Coalesce(last, 0))


class Migration(migrations.Migration):
    dependencies = [("studies", "0015_analysis_plans")]

    operations = [
        migrations.AddField("study", "purge_after", models.DateTimeField(null=True)),
        migrations.AddField("study", "last_seat", models.PositiveIntegerField(default=0)),
        migrations.RunPython(offer_every_seat, migrations.RunPython.noop),
    ]
