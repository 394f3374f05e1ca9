"""A word in several parts of a board has one place in a score's sample. A board works out the samples that it lacks."""

from typing import Any

from django.db import migrations
from django.db.models import Count


def empty_samples(apps: Any, schema_editor: Any) -> None:
    Board, Score = (apps.get_model("competition", name) for name in ("Board", "Score"))
    averages = Board.objects.annotate(count=Count("parts")).filter(count__gt=1)
    Score.objects.filter(board__in=averages.values("pk")).update(sample=b"")


class Migration(migrations.Migration):
    dependencies = [("competition", "0015_drop_shared_notes")]

    operations = [migrations.RunPython(empty_samples, migrations.RunPython.noop)]
