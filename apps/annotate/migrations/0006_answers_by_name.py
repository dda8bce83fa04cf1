from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotate", "0005_phases_and_extras"), ("studies", "0012_only_stored_pages")]

    operations = [
        migrations.RenameField("trial", "extras", "answers"),
        migrations.AlterField("trial", "kind", models.CharField(max_length=20)),
        migrations.AddField("annotator", "debriefed_at", models.DateTimeField(null=True)),
    ]
