import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("competition", "0008_a_board_for_each_metric")]

    operations = [
        migrations.RemoveField(
            model_name="part",
            name="metric",
        ),
        migrations.AlterField(
            model_name="score",
            name="board",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="scores", to="competition.board"
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(
                condition=models.Q(("current", True)), fields=("run", "board"), name="one_current_score"
            ),
        ),
    ]
