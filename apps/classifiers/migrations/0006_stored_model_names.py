from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("classifiers", "0005_substitutions"),
        # Released migrations of studies refer to the old name, so they must run first.
        ("studies", "0009_simulated_imports"),
    ]

    operations = [
        migrations.RenameModel("Classifier", "StoredModel"),
        migrations.RenameModel("Evaluation", "StoredEvaluation"),
    ]
