from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("competition", "0014_own_marks")]

    operations = [
        migrations.RemoveField(model_name="candidate", name="kind"),
        migrations.RemoveField(model_name="candidate", name="note"),
    ]
