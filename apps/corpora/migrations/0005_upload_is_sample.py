"""Mark the uploads that are a template's sample data."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0004_upload_encoding"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="is_sample",
            field=models.BooleanField(default=False),
        ),
    ]
