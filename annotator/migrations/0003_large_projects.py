import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotator", "0002_task_part"),
        ("core", "0002_audit_log_and_deletion"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(help_text="A fingerprint of what is counted.", max_length=20)),
                ("value_json", models.TextField(blank=True)),
                (
                    "counted_at",
                    models.DateTimeField(
                        help_text="When the count began; None until there is one.", null=True
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="From when a reader has it counted again.",
                    ),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="item_twins",
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(condition=models.Q(("flagged", True)), fields=["round", "task"], name="flags"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("comment", ""), _negated=True), fields=["round", "task"], name="comments"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("state", "skipped")), fields=["round", "task"], name="skips"
            ),
        ),
        migrations.AddIndex(
            model_name="gold",
            index=models.Index(
                condition=models.Q(("decision__isnull", False)), fields=["round", "decision"], name="rulings"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["project", "twin_key", "language"], name="items_of_one_text"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["project", "language", "id"], name="items_by_language"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["project", "target", "id"], name="items_by_target"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("closed_short", True)), fields=["round", "item"], name="short_tasks"
            ),
        ),
        migrations.AddField(
            model_name="storedcount",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.job"
            ),
        ),
        migrations.AddField(
            model_name="storedcount",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="core.project",
            ),
        ),
        migrations.AddConstraint(
            model_name="storedcount",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_count_per_key"),
        ),
    ]
