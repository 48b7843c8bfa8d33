import csv

import pytest
from django.core.management import CommandError

from annotator import edits, model_labels
from annotator.models import Gold, Item, Vote
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Job
from generation.audits import labelling, replies, stored
from generation.audits.scopes import Scope
from tests import team
from tests.api.callers import Caller
from tests.audits import scenes


def test_items_are_labelled_in_chunks_apart_from_gold_and_go_stale_with_their_text(
    project, classifier, as_lead, monkeypatch, tmp_path
):
    monkeypatch.setitem(labelling.CHUNK, "cpu", 50)
    before = Vote.objects.count(), Gold.objects.count(), team.command("export", "study", "gold", "--json")
    job = scenes.label(classifier, without_gold=True)
    items = list(Item.objects.of(project).order_by("pk"))
    pool = [item for item in items if item.key.startswith("pool")]
    assert (job.chunks.count(), job.result["labelled"]) == (4, 120)
    assert model_labels.labels_of(classifier, items) == {one.pk: scenes.seeming(one.text) for one in pool}
    after = Vote.objects.count(), Gold.objects.count(), team.command("export", "study", "gold", "--json")
    assert after == before

    edits.change_item(changed := pool[0], "text", scenes.text("ANGRY", 999), "A rewrite")
    tally = stored.tally(classifier)
    assert (tally["items"], tally["stale"]) == (119, 1)
    assert changed.pk not in model_labels.labels_of(classifier, items)
    least = classifier.predictions.exclude(item=changed).order_by("chance")[: stored.LEAST_SURE]
    shown = stored.least_sure(stored.rows_of(classifier, Scope()), tally["least_sure"]["items"])
    assert [one.chance for one in shown] == [one.chance for one in least]
    page = as_lead.get(f"/p/study/model-labels/{classifier.pk}/").text
    assert "model-labelled" in page and "has changed under 1 label" in page and "79 (66.4%)" in page

    path = tmp_path / "labels.csv"
    said = team.command_json(
        "label_with_model", "study", "--classifier", "moods", "--without-gold", "-o", path
    )
    assert (said["added"], said["labels"]) == (1, {"CALM": 79, "ANGRY": 41})
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert len(rows) == 120 and 0.5 < float(rows[0].pop("chance")) <= 1
    assert rows[0] == {
        **{"item": "pool-0", "language": "en", "text": changed.text, "question": "mood"},
        **{"model_label": "ANGRY", "source": "model-labelled", "classifier": "moods"},
        **{"classifier_version": "1", "stale": "0"},
    }


def test_the_api_lists_counts_and_audits_labels(project, classifier, lead):
    api, root = Caller(lead), "/api/v1/projects/study"
    labels = f"{root}/model-labels/{classifier.pk}/"
    run_to_end(Job.objects.get(pk=api.post(labels, {"without_gold": True}).json()["id"]))
    assert api.get(labels + "counts/").json()["items"] == 120
    first = api.get(labels, {"label": "ANGRY", "page_size": 25}).json()
    listed = first["results"] + api.get(first["next"]).json()["results"]
    assert [one["item"] for one in listed] == [f"pool-{n}" for n in range(2, 120, 3)]
    assert {(one["source"], one["model"]) for one in listed} == {("model-labelled", None)}
    asked = {"name": "check", "classifier": classifier.pk, "by": ["model_label"], "sample": 3}
    job = run_to_end(Job.objects.get(pk=api.post(f"{root}/model-audits/", asked).json()["id"]))
    found = api.get(f"{root}/model-audits/{job.result['round']}/").json()
    assert (found["drawn"], found["error_rate"], found["note"]) == (6, None, "No answers yet.")


def test_replies_in_force_are_labelled_and_mistakes_are_named(project, classifier):
    def command(*arguments):
        return team.command_json("label_with_model", "study", "--classifier", *arguments)

    with pytest.raises(CommandError, match="has no replies"):
        command("moods", "--of", "replies")
    first, second = Item.objects.of(project)[:2]
    old = scenes.add_reply(first, "m", scenes.text("CALM", 500))
    new = scenes.add_reply(first, "m", scenes.text("ANGRY", 501))
    empty, others = scenes.add_reply(second, "m", " "), scenes.add_reply(second, "n", "quiet")
    assert command("moods", "--of", "replies", "--model", "m")["labels"] == {"CALM": 0, "ANGRY": 1}
    assert replies.labels_of(classifier, [old, new, empty, others]) == {new.pk: "ANGRY"}
    assert not classifier.predictions.exists()
    for arguments, said in {
        ("nobody",): "No classifier named “nobody”",
        ("moods", "--of", "replies", "--model", "x"): "The models are: “m”, “n”",
        ("moods", "--model", "m"): "Only replies have a model",
        ("moods", "--of", "replies", "--without-gold"): "Replies have no gold",
        ("moods", "-o", "labels.doc"): "one of the endings",
    }.items():
        with pytest.raises(CommandError, match=said):
            command(*arguments)


def test_the_links_to_label_lead_to_the_form_with_their_choice(project, classifier, as_lead):
    form = f"/p/{project.slug}/model-labels/?classifier={classifier.pk}"
    assert f'{form}#label">Label with it' in as_lead.get(classifier.get_absolute_url()).text
    assert f"{form}&amp;of=items" in as_lead.get(f"/p/{project.slug}/model-labels/{classifier.pk}/").text
    for asked, ticked in {"items": "items", "replies": "without_gold", "other": "without_gold"}.items():
        assert as_lead.get(f"{form}&of={asked}").context["form"]["of"].value() == ticked
    run_to_end(labelling.start(classifier, Scope()))
    assert "Its labels</a>" in as_lead.get(classifier.get_absolute_url()).text


def test_a_chunk_that_runs_twice_counts_its_labels_once(classifier):
    job = scenes.label(classifier, again=True)
    labelled = job.result["labelled"]
    team.undo_finishing(job)
    assert run_to_end(job).result["labelled"] == labelled == classifier.predictions.count()
