import io
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from counterscope.errors import Conflict
from counterscope.tables.reading import read_table
from counterscope.tables.writing import FORMATS, write_table
from generation.exports import outputs_table
from generation.models import Output, OutputImport
from generation.output_import import Imported, import_outputs
from generation.outputs import current_outputs, stale_ids
from tests import team
from tests.generation.scenes import ALL, edit, labelled, run
from tests.inference.stand_in import completion

HEADER = ["item", "language", "model", "condition", "text"]


def exported(project, format="csv"):
    data = b"".join(write_table(*outputs_table(project), format, for_spreadsheet=True))
    return read_table(io.BytesIO(data), f"outputs.{format}")


def test_five_columns_are_enough_and_twice_adds_nothing(project, csv_file):
    team.add_items(project, 2, ("es",))
    english = "This reply is plainly written in the English language."
    file = csv_file(HEADER, ["es-0", "ES", "gpt", "A", english], ["es-1", "es", "gpt", "mine", ""])
    nothing = {"added": 0, "unchanged": 0, "superseded": 0, "restored": 0}
    assert team.command_json("import_outputs", "study", file) == nothing | {"added": 2}
    assert team.command_json("import_outputs", "study", file) == nothing | {"unchanged": 2}
    assert [one.flags for one in current_outputs(project).order_by("pk")] == [["wrong_language"], ["empty"]]
    edit("es-0", "text", "Otro texto")
    assert len(stale_ids(project, list(current_outputs(project)))) == 1


def test_a_new_reply_takes_over_and_the_old_one_stays(project, csv_file):
    team.add_items(project, 1)
    for text in ("First.", "Second."):
        file = csv_file([*HEADER[:4], "said"], ["en-0", "en", "gpt", "A", text])
        result = import_outputs(project, read_table(file), {"text": "said"})
    assert result == Imported(1, 0, 1)
    assert (current_outputs(project).get().text, Output.objects.count()) == ("Second.", 2)


def test_importing_the_right_file_again_undoes_a_wrong_one(project, csv_file):
    team.add_items(project, 1)
    for text in ("Right.", "Wrong.", "Right."):
        row = ["en-0", "en", "gpt", "A", text]
        result = import_outputs(project, read_table(csv_file(HEADER, row, row)))
    assert result == Imported(added=0, unchanged=1, superseded=0, restored=1)
    assert (current_outputs(project).get().text, Output.objects.count()) == ("Right.", 2)


def test_every_fault_is_named_by_row_and_column_and_nothing_is_added(project, csv_file):
    team.add_items(project, 2)
    file = csv_file(
        [*HEADER, "seed"],
        ["en-0", "en", "gpt", "A", "Fine.", ""],
        ["en-7", "en", "gpt", "A", "No such item.", ""],
        ["en-1", "en", "", "A", "No model.", ""],
        ["en-1", "elvish", "gpt", "A", "No such language.", ""],
        ["en-1", "en", "gpt", "A", "A bad seed.", "-1"],
        ["en-0", "en", "gpt", "A", "A second reply.", ""],
    )
    with pytest.raises(CommandError) as failure:
        team.command("import_outputs", "study", file)
    for row, column in enumerate(("item", "model", "language", "seed", "text"), 3):
        assert f"row {row}, column “{column}”" in str(failure.value)
    assert not Output.objects.exists()


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_imports_back_adding_nothing_and_is_the_same_in_another_project(project, server, format):
    server.respond = lambda request: completion("=Not so,\n“friend”.", "length")
    labelled(project, 2)
    run(project, ALL)
    edit("en-0", "implied_statement", "Changed since.")
    assert import_outputs(project, exported(project, format)) == Imported(0, 12, 0)

    other = team.new_project("other")
    team.add_items(other, 2)
    import_outputs(other, exported(project, format))
    rows = list(outputs_table(project)[1])
    assert list(outputs_table(other)[1]) == rows
    assert "sk-very-secret" not in repr(rows)


def test_an_import_that_stops_midway_never_shows(project, csv_file):
    team.add_items(project, 1)
    file = csv_file(HEADER, *(["en-0", "en", f"model-{n}", "A", "No."] for n in range(250)))

    def commit():
        if Output.objects.exists():
            assert not current_outputs(project).exists()
            raise KeyboardInterrupt
        return transaction.atomic()

    with pytest.raises(KeyboardInterrupt):
        import_outputs(project, read_table(file), commit=commit)
    assert not Output.objects.exists()


def test_a_dead_import_is_purged_but_a_live_one_is_not(project, csv_file):
    team.add_items(project, 1)
    table = read_table(csv_file(HEADER, ["en-0", "en", "gpt", "A", "No."]))
    import_outputs(project, table)
    OutputImport.objects.update(finished=False)
    with pytest.raises(Conflict):
        import_outputs(project, table)
    OutputImport.objects.update(touched_at=timezone.now() - timedelta(hours=1))
    assert import_outputs(project, table).added == Output.objects.count() == 1
