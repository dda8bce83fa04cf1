from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0017_card_measures"),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="draft",
            name="name",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="importedstudy",
            name="is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="importedstudy",
            name="name",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="study",
            name="fingerprint_slug",
            field=models.CharField(default="", max_length=80),
        ),
        migrations.AddField(
            model_name="study",
            name="is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="is_deleted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="name",
            field=models.CharField(default="", max_length=100),
        ),
    ]
