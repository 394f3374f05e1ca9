import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import competition.models.annotation


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0012_sent_forms"),
    ]

    operations = [
        migrations.AddField(
            model_name="candidate",
            name="settled",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.CreateModel(
            name="AnnotatedWord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("word", models.CharField(max_length=100)),
                ("waiting", models.JSONField(null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="annotated_words",
                        to="competition.part",
                    ),
                ),
            ],
            options={
                "ordering": ["word"],
            },
        ),
        migrations.CreateModel(
            name="AnnotatedUsage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("identifier", models.CharField(max_length=300)),
                ("period", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                (
                    "word",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="usages",
                        to="competition.annotatedword",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Annotator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("imported_as", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Gets pairs, and the judgments count"),
                            ("stopped", "Gets no more pairs, and the judgments count"),
                            ("left-out", "Gets no more pairs, and the judgments are left out"),
                        ],
                        default="working",
                        max_length=10,
                    ),
                ),
                ("link_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("link_expires_at", models.DateTimeField(null=True)),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="annotators",
                        to="competition.part",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="annotating",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="DerivedPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "part",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="derived",
                        to="competition.part",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="competition.part"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Opinion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("shared", models.BooleanField(default=False)),
                (
                    "mark",
                    models.CharField(
                        blank=True,
                        choices=[("changed", "Changed"), ("stable", "Stable"), ("skip", "Skip")],
                        max_length=8,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("narrowing", "Narrowing"),
                            ("shift", "Shift"),
                            ("not-informative", "Not informative"),
                        ],
                        max_length=16,
                        verbose_name="class",
                    ),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="opinions",
                        to="competition.candidate",
                    ),
                ),
                (
                    "organiser",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="PairJudgment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=competition.models.annotation.new_key, max_length=32, unique=True
                    ),
                ),
                ("value", models.PositiveSmallIntegerField(null=True)),
                ("comment", models.TextField(blank=True)),
                ("adaptive", models.BooleanField(default=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgments",
                        to="competition.annotator",
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.annotatedusage",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.annotatedusage",
                    ),
                ),
                (
                    "word",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgments",
                        to="competition.annotatedword",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="annotatedword",
            constraint=models.UniqueConstraint(fields=("part", "word"), name="one_annotated_word"),
        ),
        migrations.AddConstraint(
            model_name="annotatedusage",
            constraint=models.UniqueConstraint(fields=("word", "identifier"), name="one_usage_per_id"),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(fields=("part", "user"), name="one_annotator_per_account"),
        ),
        migrations.AddConstraint(
            model_name="opinion",
            constraint=models.UniqueConstraint(fields=("candidate", "organiser"), name="one_opinion_each"),
        ),
        migrations.AddIndex(
            model_name="pairjudgment",
            index=models.Index(fields=["annotator", "at"], name="competition_annotat_ed5aa2_idx"),
        ),
        migrations.AddIndex(
            model_name="pairjudgment",
            index=models.Index(fields=["annotator", "value"], name="competition_annotat_e7aa5c_idx"),
        ),
    ]
