import subprocess
import sys

import pytest
from django.urls import reverse

from counterscope.core.models import Job
from generation.models import Extraction, Extractor
from generation.statements import validation
from generation.statements.forms import TrainForm
from tests import needs, team
from tests.generation.statements.scenes import ACCEPT, both_answer, change, queue_training, statements, work

HUB_BASE = "some-lab/base"


def url(name="statements", *more):
    return reverse(name, args=["study", *more])


def train(client, project, **given):
    defaults = {field.name: field.initial for field in TrainForm(project) if field.initial is not None}
    return client.post(url("train_extractor"), defaults | {"name": "toy"} | given, follow=True)


def test_an_empty_project_is_told_to_import(as_lead):
    assert "no items yet" in as_lead.get(url()).text


@pytest.mark.django_db(transaction=True)
def test_an_administrator_trains_from_an_upload_and_reads_the_result(
    project, lead, as_lead, base, pairs_file
):
    team.add_items(project, 1, ("en", "de"))
    with pairs_file.open("rb") as file:
        assert "Only an administrator" in train(as_lead, project, file=file, base=base).text
        lead.is_superuser = True
        lead.save()
        file.seek(0)
        waiting = train(as_lead, project, file=file, base=base, epochs=1).text
    assert "no training pairs in German" in waiting
    assert "No worker serves the gpu queue" in waiting
    pk = Extractor.objects.get().pk
    assert url("extractor_curve", pk) in waiting
    work()
    assert as_lead.get(url("extractor_curve", pk), headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    done = as_lead.get(url("extractor", pk)).text
    assert "<polyline" in done
    assert done.count("Baseline: the commonest statement") == 3

    started = as_lead.post(url(), {"action": "extract", "extract-listed": "toy"}, follow=True).text
    assert "Extract 2 statements with toy" in started
    assert "no training pairs in German" in started


def test_a_lead_trains_on_validated_statements(project, as_lead):
    assert "No statement has been validated" in train(as_lead, project, source="validated").text
    team.add_items(project, 6, implied_statement="They are lazy.")
    both_answer(validation.open_validation(project), ACCEPT)
    train(as_lead, project, source="validated")
    assert (Extractor.objects.get().pairs, Job.objects.get().queue) == ({"en": 5}, "gpu")


def test_a_faulty_upload_is_explained_on_the_form(project, as_lead, csv_file):
    def error(*rows, **given):
        with csv_file(*rows).open("rb") as file:
            return train(as_lead, project, file=file, **given).text

    assert "Choose a file" in train(as_lead, project).text
    assert "Name the column here" in error(("text", "gist"), ("m", "s"))
    assert "row 2, column “text”" in error(("text", "gist"), ("", "s"), statement="gist")
    assert "at least 5 different messages" in error(("text", "statement"), ("m", "s"))
    assert not Extractor.objects.exists()


def test_the_extract_form_explains_a_base_model(project, as_lead):
    team.add_items(project, 1)
    page = as_lead.post(url(), {"action": "extract", "extract-model": "facebook/mbart-large-50"})
    assert "has not been trained to write implied statements" in page.text
    assert "Choose a model" in as_lead.post(url(), {"action": "extract"}).text


def test_a_lead_sees_their_own_and_the_shared_extractors_only(project, as_lead):
    ours, shared = queue_training(project, HUB_BASE, "ours"), queue_training(None, HUB_BASE, "for-all")
    theirs = queue_training(team.new_project("other"), HUB_BASE, "theirs")
    assert list(as_lead.get(url()).context["extractors"]) == [shared, ours]
    for name in ("extractor", "extractor_curve"):
        assert [as_lead.get(url(name, one.pk)).status_code for one in (ours, shared, theirs)] == [
            200,
            200,
            404,
        ]
    deleted = [as_lead.post(url("delete_extractor", one.pk)).status_code for one in (ours, shared, theirs)]
    assert deleted == [302, 403, 404]


@pytest.mark.parametrize(
    "name",
    ["statements", "extracted_statements", "discard_statements", "statement_changes", "train_extractor"],
)
def test_the_pages_are_for_leads(project, client, name):
    client.force_login(team.member(project, "ana"))
    assert client.post(url(name)).status_code == 403
    client.force_login(team.member(team.new_project("other"), "outsider", "lead"))
    assert client.post(url(name)).status_code == 404


def test_flagged_statements_are_listed_and_can_be_discarded(project, as_lead):
    sound, looping = team.add_items(project, 2, implied_statement="Drafted")
    for item, flags in ((sound, []), (looping, ["loop"])):
        Extraction.objects.create(item=item, model="m", statement="Drafted", flags=flags)
    assert "Repeats itself: 1" in as_lead.get(url()).text
    listed = as_lead.get(url("extracted_statements"), {"flag": "any"}).text
    assert (looping.text in listed, sound.text in listed) == (True, False)
    as_lead.post(url("discard_statements") + "?flag=any")
    assert statements(project) == {"en-0": "Drafted", "en-1": ""}


def test_a_lead_opens_a_validation_is_warned_of_stale_gold_and_reads_the_changes(project, as_lead):
    (item,) = team.add_items(project, 1, text="They <b>sleep</b>", implied_statement="They are lazy.")
    team.give_gold(project, team.NO)
    assert "makes its gold stale" in as_lead.get(url()).text
    opened = as_lead.post(url(), {"action": "validate", "validate-name": "check"}, follow=True).text
    assert "English has 1 annotator, but each task needs 2." in opened
    both_answer(validation.rounds_of(project).get(), change(item, message="Goblins <b>sleep</b>"))
    assert "1 message was rewritten after being labelled" in as_lead.get(url()).text
    assert "<del>They</del><ins>Goblins</ins><span> &lt;b&gt;" in as_lead.get(url("statement_changes")).text


def test_the_overview_makes_no_query_for_each_item(project, as_lead, django_assert_max_num_queries):
    team.add_items(project, 100, implied_statement="They are lazy.")
    validation.open_validation(project)
    with django_assert_max_num_queries(45):
        as_lead.get(url())


def test_the_web_process_imports_no_model_library():
    script = (
        "import sys, django; django.setup(); import generation.statements.urls; "
        "print({'torch', 'transformers', 'regex', 'sacrebleu', 'lingua'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=needs.ROOT, capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr
