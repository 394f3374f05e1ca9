from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("competition", "0001_initial")]

    operations = [
        migrations.RenameField("phase", "held", "embargoed"),
        migrations.RenameField("team", "bound", "email_hashes"),
    ]
