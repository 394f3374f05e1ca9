from typing import Any

from django.db import migrations, models


def trace_origins(apps: Any, schema_editor: object) -> None:
    """Existing workbenches name only their last method, but their jobs tell which ran, and when."""
    jobs = apps.get_model("competition", "Job").objects.filter(kind="discover").order_by("pk")
    for job in jobs:
        job.payload = with_method_list(job.payload)
        job.save(update_fields=["payload"])
    for bench in apps.get_model("competition", "Workbench").objects.exclude(settings={}):
        part = bench.part
        discoveries = [job for job in jobs.filter(part=part, state="done") if job.payload]
        bench.settings = with_method_list(bench.settings)
        if part.earlier and part.later:
            stored_at = max(part.earlier.stored_at, part.later.stored_at)
            if not discoveries or stored_at < discoveries[-1].finished_at:
                bench.corpus_ids = [part.earlier_id, part.later_id]
        bench.save(update_fields=["settings", "corpus_ids"])

        chosen_at = {
            word: gold.created_at for gold in part.versions.order_by("-version") for word in gold.words
        }
        # Controls count too: they were taken from the low end of the method's ranking.
        for pk, word in part.candidates.filter(source__in=["discovery", "control"]).values_list("pk", "word"):
            before = [
                job for job in discoveries if word not in chosen_at or job.finished_at <= chosen_at[word]
            ]
            methods = (
                {job.payload["methods"][0] for job in before} if discoveries else bench.settings["methods"]
            )
            part.candidates.filter(pk=pk).update(proposed_by=sorted(methods))


def with_method_list(settings: dict[str, Any]) -> dict[str, Any]:
    if "method" not in settings:
        return settings
    return {"methods": [settings["method"]], "top": settings["top"], "seed": settings["seed"]}


class Migration(migrations.Migration):
    dependencies = [("competition", "0002_plain_names")]

    operations = [
        migrations.AddField(model_name="candidate", name="proposed_by", field=models.JSONField(default=list)),
        migrations.AddField(model_name="workbench", name="corpus_ids", field=models.JSONField(default=list)),
        migrations.RunPython(trace_origins, migrations.RunPython.noop),
    ]
