from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotator", "0003_large_projects"),
        ("core", "0002_audit_log_and_deletion"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("implied_statement", ""), _negated=True),
                fields=["project"],
                name="items_with_statement",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("context", ""), _negated=True),
                fields=["project"],
                name="items_with_context",
            ),
        ),
    ]
