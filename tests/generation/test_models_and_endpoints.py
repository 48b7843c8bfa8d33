import pytest
from django.urls import reverse

from counterscope.core.jobs import control
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import State, User
from counterscope.errors import InputError
from generation.engines import check_model, engine_for, model_choices
from generation.experiments import start_experiment
from generation.models import Endpoint, Output
from generation.outputs import current_outputs
from tests import needs, team
from tests.generation.scenes import plan, run

FORM = {"name": "vllm", "url": "http://127.0.0.1:8000/v1", "model": "llama", "server": "vllm"}
FORM |= {"concurrency": 8, "timeout": 60}


@pytest.fixture
def administrator(db, client):
    user = User.objects.create(username="root", is_superuser=True)
    client.force_login(user)
    return user


def test_only_an_administrator_or_a_command_may_name_a_folder(lead, administrator, tmp_path):
    assert check_model(str(tmp_path), administrator) == check_model(str(tmp_path), None) == str(tmp_path)
    for name in (str(tmp_path), "../models", "./models", "~/models", "models", "a/b/c", "a/..", ""):
        with pytest.raises(InputError):
            check_model(name, lead)


def test_a_leads_hub_name_never_becomes_a_folder_on_the_worker(lead, tmp_path, monkeypatch):
    (tmp_path / "owner" / "model").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert check_model("owner/model", None) == str(tmp_path / "owner" / "model")
    with pytest.raises(InputError, match="also a path"):
        engine_for(check_model("owner/model", lead))
    with pytest.raises(InputError, match="no endpoint “owner”"):
        engine_for("owner")


def test_a_lead_cannot_see_or_change_endpoints(as_lead, server):
    pk = Endpoint.objects.get().pk
    for url in (reverse("endpoints"), reverse("endpoint", args=[pk]), reverse("remove_endpoint", args=[pk])):
        assert as_lead.post(url, FORM).status_code == 403
    assert as_lead.get(reverse("endpoints")).status_code == 403


def test_a_key_is_kept_but_never_shown(client, administrator):
    refused = client.post(reverse("endpoints"), FORM | {"api_key": "sk-secret", "url": "localhost"})
    assert "must look like" in refused.text
    listing = client.post(reverse("endpoints"), FORM | {"api_key": "sk-secret"}, follow=True)
    url = reverse("endpoint", args=[Endpoint.objects.get().pk])
    assert "sk-secret" not in refused.text + listing.text + client.get(url).text
    assert model_choices()[-1].name == "vllm"

    client.post(url, FORM | {"concurrency": 2})
    assert Endpoint.objects.values_list("api_key", "concurrency").get() == ("sk-secret", 2)
    assert "Enter the key again" in client.post(url, FORM | {"url": "http://127.0.0.1:9000"}).text
    client.post(url, FORM | {"forget_key": "on"})
    assert Endpoint.objects.get().api_key == ""


@pytest.mark.parametrize(("name", "said"), [("owner/model", "A name has"), ("lab", "already an endpoint")])
def test_an_endpoint_cannot_take_another_models_name(client, administrator, server, name, said):
    assert said in client.post(reverse("endpoints"), FORM | {"name": name}).text
    assert Endpoint.objects.count() == 1


def test_an_endpoint_that_a_job_needs_stays(client, administrator, project, server):
    team.add_items(project, 1)
    start_experiment(plan(project))
    assert client.post(reverse("remove_endpoint", args=[Endpoint.objects.get().pk])).status_code == 409


def test_an_old_name_for_a_new_model_reuses_no_replies(project, server):
    team.add_items(project, 1)
    run(project)
    assert server.requests[0].headers["Authorization"] == "Bearer sk-very-secret"
    Endpoint.objects.update(model="newer")
    assert plan(project).reused == 0


def test_another_kind_of_server_is_sent_other_settings_so_it_reuses_no_replies(project, server):
    team.add_items(project, 1)
    run(project)
    Endpoint.objects.update(server="vllm")
    assert run(project).outputs.get().settings["repetition_penalty"] == 1.1


def test_a_resumed_experiment_never_takes_replies_from_a_second_model(project, server):
    team.add_items(project, 2)
    experiment = run(project)
    Endpoint.objects.update(model="newer")
    experiment.job.chunks.update(state=State.CANCELLED)
    control.resume(experiment.job)
    with pytest.raises(InputError, match="lab has changed"):
        run_to_end(experiment.job)
    assert experiment.outputs.count() == Output.objects.count() == 2


def test_new_weights_in_a_folder_are_never_credited_with_the_old_replies(project, tmp_path, monkeypatch):
    needs.library("transformers")
    from tests.inference import tiny

    team.add_items(project, 2)
    folder = tmp_path / "model"
    models = (tiny.save(folder),)
    before = run(project, models=models, tokens=2).outputs.first().revision
    (folder / "README.md").write_text("Notes change no reply.")
    assert plan(project, models=models, tokens=2).new == 0

    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (folder / "new").write_bytes(weights)
    (folder / "new").replace(folder / "model.safetensors")
    command = ["generate", "study", "--model", folder, "--conditions", "A", "--max-new-tokens", 2]
    result = team.command_json(*command, "--seed", 0, "--limit", 1)
    assert (result["generated"], result["reused"]) == (1, 0)
    assert result["warnings"] == [f"The replies of {folder} were made with 2 revisions of the model."]

    away = folder.rename(tmp_path / "away")  # as for a web process on another machine
    monkeypatch.setattr("generation.plans.check_model", lambda name, by: name)
    job = start_experiment(plan(project, models=models, tokens=2)).job
    away.rename(folder)
    run_to_end(job)
    assert Output.objects.count() == 4
    assert before not in current_outputs(project).values_list("revision", flat=True)
