"""A part's metric becomes its kind and a board. PostgreSQL needs this apart from the changes to the tables."""

from typing import Any

from django.db import migrations

KINDS = {"accuracy": "label", "spearman": "grade"}


def make_boards(apps: Any, schema_editor: Any) -> None:
    Phase, Score = (apps.get_model("competition", name) for name in ("Phase", "Score"))
    for phase in Phase.objects.all():
        scores = Score.objects.filter(run__phase=phase)
        metrics = {*phase.parts.values_list("metric", flat=True), *scores.values_list("metric", flat=True)}
        for metric in sorted(metrics - {""}):
            board, parts = phase.boards.create(name=metric, metric=metric), phase.parts.filter(metric=metric)
            board.parts.set(parts)
            parts.update(kind=KINDS[metric])
            # The tests no longer use bootstrap draws. A board works out the samples that it lacks.
            scores.filter(metric=metric).update(board=board, sample=b"")


class Migration(migrations.Migration):
    dependencies = [("competition", "0007_boards")]

    operations = [migrations.RunPython(make_boards, migrations.RunPython.noop)]
