from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0011_store_pages")]

    operations = [
        *(
            migrations.RemoveField("questionnaire", name)
            for name in ("wording", "parts", "comprehension", "practice")
        ),
        migrations.RemoveField("seat", "card_ids"),
        migrations.RemoveField("seat", "attention"),
        migrations.AlterField("study", "page_format", models.PositiveSmallIntegerField(default=2)),
    ]
