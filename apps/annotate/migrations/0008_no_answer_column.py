from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotate", "0007_main_answer_among_answers")]

    operations = [migrations.RemoveField("trial", "answer")]
