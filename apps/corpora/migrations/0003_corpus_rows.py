from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0002_uploads"),
        # Released migrations of classifiers refer to the old name, so they must run first.
        ("classifiers", "0005_substitutions"),
    ]

    operations = [migrations.RenameModel("Example", "CorpusRow")]
