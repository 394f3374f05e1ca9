"""A word's one mark, class and note become an opinion. PostgreSQL needs this apart from the changes to the tables."""

from typing import Any

from django.db import migrations


def make_opinions(apps: Any, schema_editor: Any) -> None:
    """A task's only organiser gets them as their own. Where it has several, nobody knows whose they were."""
    Candidate, Task = (apps.get_model("competition", name) for name in ("Candidate", "Task"))
    for task in Task.objects.all():
        owner = task.organisers.get() if task.organisers.count() == 1 else None
        judged = Candidate.objects.filter(part__phase__task=task).exclude(mark="", kind="", note="")
        for word in judged.defer("evidence"):
            word.opinions.create(
                organiser=owner, shared=not owner, mark=word.mark, kind=word.kind, note=word.note
            )


class Migration(migrations.Migration):
    dependencies = [("competition", "0013_annotation")]

    operations = [migrations.RunPython(make_opinions, migrations.RunPython.noop)]
