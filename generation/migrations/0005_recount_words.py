"""Words were counted only in the first 200 characters of a run without spaces."""

import re
from typing import Any

from django.db import migrations


def recount(apps: Any, schema_editor: Any) -> None:
    outputs = apps.get_model("generation", "Output").objects
    for pk in list(outputs.filter(text__regex=r"(^| )[^ ]{201}").values_list("pk", flat=True)):
        row = outputs.filter(pk=pk)
        rest, characters = re.subn(r"[\u3040-\u9fff]", " ", row.values_list("text", flat=True).get())
        row.update(words=characters + len(re.findall(r"\w\S*", rest)))


class Migration(migrations.Migration):
    dependencies = [("generation", "0004_counterstatements")]

    operations = [migrations.RunPython(recount, migrations.RunPython.noop)]
