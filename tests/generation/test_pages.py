import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from counterscope.core.jobs.runner import Runner
from counterscope.core.models import Job
from generation.conditions import conditions_of
from generation.models import Experiment, Output
from tests import needs, team
from tests.generation.scenes import ALL, edit, labelled, run, turns
from tests.inference.stand_in import completion

pytestmark = pytest.mark.usefixtures("server")


def url(name, *args):
    return reverse(name, args=["study", *args])


def filled(response, **changes):
    """The page's form as it stands, with some changes."""
    values = {field.name: field.value() for field in response.context["form"]}
    return {name: value for name, value in (values | changes).items() if value is not None}


def work(queue="gpu"):
    while Runner(queue).step():
        pass


def test_a_lead_previews_starts_and_reads_an_experiment(as_lead, project):
    labelled(project)
    team.add_items(project, 1, start=3)
    new = url("new_experiment")
    form = filled(as_lead.get(new), models=["lab"], conditions=ALL.split())
    preview = as_lead.post(new, form)
    for expected in ("18 replies to 3 items", "No gold yet", "Scope: UNIVERSAL", "about N words"):
        assert expected in preview.text
    assert not Experiment.objects.exists()

    page = as_lead.post(new, form | {"start": preview.context["preview"]["digest"]}).url
    assert "No worker serves the gpu queue" in as_lead.get(page).text
    work()
    assert "asked 2, got" in as_lead.get(page).text
    assert as_lead.get(url("outputs")).text.count("Not so.") == 18
    assert (
        "Labels from" in as_lead.get(Output.objects.filter(condition="C-shuffled")[0].get_absolute_url()).text
    )

    again = filled(as_lead.get(new, {"like": Experiment.objects.get().pk}))
    assert "0 to generate, 18 there already" in as_lead.post(new, again).text


def test_nothing_starts_if_the_data_changed_after_the_preview(as_lead, project):
    labelled(project)
    form = filled(as_lead.get(url("new_experiment")), models=["lab"])
    form["start"] = as_lead.post(url("new_experiment"), form).context["preview"]["digest"]
    edit("en-0", "implied_statement", "Changed.")
    assert "changed after the preview" in as_lead.post(url("new_experiment"), form).text
    assert not Experiment.objects.exists()


def test_conditions_with_statements_are_offered_once_items_have_them(as_lead, project):
    team.add_items(project, 2)
    assert filled(as_lead.get(url("new_experiment")))["conditions"] == ["A", "C"]
    edit("en-0", "implied_statement", "They steal.")
    assert filled(as_lead.get(url("new_experiment")))["conditions"] == list("ABCD")


def test_the_demo_starts_small_and_says_that_its_model_is_for_trying(as_lead, project):
    labelled(project, 5)
    type(project).objects.update(is_demo=True)
    preview = as_lead.post(url("new_experiment"), filled(as_lead.get(url("new_experiment"))))
    shown = preview.context["preview"]
    assert [one["model"] for one in shown["models"]] == [needs.CHAT_MODEL]
    assert (shown["replies"], shown["sampling"]["max_new_tokens"]) == (20, 40)
    assert "Only for trying things out" in preview.text


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"models": []}, "Choose at least one model"),
        ({"other_model": "/srv/models/mine"}, "Only an administrator"),
        ({"how_many": "sample"}, "Give a number"),
        ({"top_p": 3}, "top_p must be"),
        ({"ids": "en-0, nope"}, "no item with the id “nope”"),
    ],
)
def test_a_faulty_design_is_explained(as_lead, project, changes, said):
    labelled(project, 1)
    form = filled(as_lead.get(url("new_experiment")), **{"models": ["lab"]} | changes)
    assert said in as_lead.post(url("new_experiment"), form).text


def test_a_lead_adds_and_removes_a_condition(as_lead, project):
    form = filled(as_lead.get(url("new_condition")), name="C-scope", given=["scope"])
    assert (
        "Line 2 of the user prompt"
        in as_lead.post(url("new_condition"), form | {"user": "a\r\n{{ b }}"}).text
    )
    assert "Scope: UNIVERSAL" in as_lead.post(url("new_condition"), form | {"preview": ""}).text
    assert "C-scope" not in conditions_of(project)
    assert "Saved C-scope" in as_lead.post(url("new_condition"), form, follow=True).text
    assert "already a condition" in as_lead.post(url("new_condition"), form).text
    as_lead.post(url("remove_condition", "C-scope"))
    assert "C-scope" not in conditions_of(project)


def test_a_tried_message_shows_each_condition_or_why_not(as_lead, project):
    labels = {
        "given_stereotype": "YES_IMPLICIT",
        "given_scope": "MAJORITY",
        "given_traits": ["CULTURAL_BACKWARDNESS"],
    }
    form = filled(as_lead.get(url("try_message")), model="lab", language="en", message="<i>They steal.")
    page = as_lead.post(url("try_message"), form | labels | {"given_implied_statement": "Thieves."}).url
    work()
    shown = as_lead.get(page).text
    assert shown.count("Not so.") == 5
    assert "asked for 2" in shown
    assert "No item in this language has gold labels that differ" in shown
    assert "<i>" not in shown


def test_outputs_can_be_filtered(as_lead, project, server):
    server.respond = lambda request: completion(
        "Él no.", "length" if "1 in es" in turns(request)[1] else "stop"
    )
    labelled(project, 2, ("en", "es"))
    run(project, "A B")
    edit("en-0", "implied_statement", "Changed.")

    def found(**filters):
        return [spread.item.key for spread in as_lead.get(url("outputs"), filters).context["spreads"]]

    assert found(language="es") == ["es-0", "es-1"]
    assert found(show="cut_off") == found(show="flagged") == found(q="ES-1 él") == ["es-1"]
    assert found(show="stale") == ["en-0"]
    assert found(show="stale", condition="A") == found(model="nope") == []


def test_browsing_costs_the_same_however_many_outputs(as_lead, project, django_assert_max_num_queries):
    labelled(project, 15)
    run(project, "A C")
    with django_assert_max_num_queries(25):
        assert len(as_lead.get(url("outputs")).context["spreads"]) == 10


def test_an_upload_is_checked_at_once_and_imported_by_a_worker(as_lead, project, csv_file):
    team.add_items(project, 1)

    def upload(key):
        with csv_file(["item", "model", "condition", "said"], [key, "gpt", "A", "No."]).open("rb") as file:
            return as_lead.post(url("import_outputs"), {"file": file, "text": "said"})

    assert "row 2, column “item”" in upload("nope").text
    page = upload("en-0").url
    work("cpu")
    assert "Outputs added: 1." in as_lead.get(page).text
    assert not default_storage.exists(Job.objects.get().params["stored"])


def test_only_the_projects_leads_reach_its_outputs(client, project):
    labelled(project, 1)
    experiment = run(project)
    pages = [
        url(name) for name in ("experiments", "new_experiment", "conditions", "new_condition", "try_message")
    ]
    pages += [url("outputs"), url("import_outputs"), url("condition", "A"), url("remove_condition", "A")]
    own = {"experiment": experiment.pk, "output": experiment.outputs.get().pk}
    client.force_login(team.member(project, "eve", "evaluator"))
    assert {client.post(page).status_code for page in pages + [url(*one) for one in own.items()]} == {403}
    client.force_login(team.member(team.new_project("other"), "mal", "lead"))
    assert {client.get(reverse(name, args=["other", pk])).status_code for name, pk in own.items()} == {404}


def test_an_experiment_names_every_item_that_it_left_out(project, server, as_lead):
    team.add_items(project, 30)
    team.add_items(project, 1, start=30, implied_statement="They steal.")
    assert "en-29" in as_lead.get(run(project, "B").get_absolute_url()).text
