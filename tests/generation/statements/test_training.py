from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.utils import timezone

from counterscope.core.jobs import control, leases
from counterscope.core.jobs.runner import perform
from counterscope.core.models import Chunk, Job
from counterscope.errors import Conflict, InputError
from generation.models import Endpoint, Extractor
from generation.statements import extractors, files, training
from tests import team
from tests.generation.statements.scenes import fresh, queue_training, work

pytestmark = pytest.mark.django_db(transaction=True)


class Killed(BaseException):
    pass


@pytest.fixture
def after_step(monkeypatch, models):
    """Checkpoints at every step, and hooks by step that each run once. `.ran` lists the steps run."""
    from counterscope.inference.seq2seq.training import Training

    class Hooks(dict):
        ran = []

    hooks, steps = Hooks(), Training.__iter__

    def watched(self):
        for step, loss in steps(self):
            hooks.ran.append(step)
            hooks.pop(step, lambda: None)()
            yield step, loss

    monkeypatch.setattr(Training, "__iter__", watched)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "MOST_TIME_SAVING", float("inf"))
    return hooks


def saves(extractor):
    return sorted(default_storage.listdir(extractor.folder)[0])


def weights(extractor):
    with default_storage.open(f"{extractor.folder}/{extractor.weights}/model.safetensors") as file:
        return file.read()


def lease_runs_out():
    Chunk.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    leases.sweep()


def die():
    raise Killed


def test_the_command_trains_without_a_project_and_the_result_extracts(base, pairs_file):
    options = ("--base", base, "--epochs", 30, "--learning-rate", 5e-3)
    result = team.command_json("train_extractor", pairs_file, "--name", "toy", *options)
    assert result["held_out_losses"][-1][1] < result["held_out_losses"][0][1] / 10
    assert result["losses"][-1][0] == result["steps"]
    for language in ("en", "es", "it"):
        scores = result["languages"][language]["scores"]
        assert scores["model"]["rougeL"] > scores["commonest_statement"]["rougeL"]
        assert scores["model"]["rougeL"] > scores["copy_message"]["rougeL"]

    again = team.command("train_extractor", pairs_file, "--name", "toy", *options)
    assert "Baseline: copy the message" in again
    assert Job.objects.count() == 1

    project = team.new_project()
    team.add_rows(project, [{"text": "El lunes los duendes durmieron todo el día", "language": "es"}])
    assert team.command_json("extract", "study", "--model", "toy")["extracted"] == 1
    item = team.Item.objects.get()
    assert item.implied_statement == "los duendes son vagos y nunca trabajan"
    assert (item.extraction.model, item.extraction.revision[:7]) == ("toy", "sha256:")


def test_a_cancelled_run_resumes_through_the_storage_alone_to_the_same_weights(
    project, base, after_step, remote_storage, settings, tmp_path
):
    unbroken = queue_training(project, base, "unbroken")
    work()
    extractor = queue_training(project, base)
    after_step[6] = lambda: control.cancel(extractor.job)
    work()
    assert (fresh(extractor).checkpoint_step, fresh(extractor).job.state) == (5, "cancelled")
    assert saves(extractor) == [files.version(1, 5)]

    settings.HOME = tmp_path / "another machine"
    after_step.ran.clear()
    control.resume(extractor.job)
    work()
    extractor, unbroken = fresh(extractor), fresh(unbroken)
    assert after_step.ran == list(range(6, 15))
    assert weights(extractor) == weights(unbroken)
    assert (extractor.losses, extractor.held_out_losses) == (unbroken.losses, unbroken.held_out_losses)
    assert saves(extractor) == [extractor.weights]
    assert not list(settings.HOME.glob("cache/*/*/*"))


def test_a_killed_run_goes_on_and_its_half_written_checkpoint_is_removed(project, base, after_step):
    extractor = queue_training(project, base)
    after_step[6] = die
    with pytest.raises(Killed):
        training.train(leases.claim("gpu", "doomed"))
    files.upload(extractor, files.version(1, 6), lambda folder: (folder.mkdir(), (folder / "half").touch()))
    lease_runs_out()
    after_step[7] = lambda: after_step.ran.append(("done", control.progress(extractor.job).done))
    work()
    assert after_step.ran[5:9] == [6, 6, 7, ("done", 6)]
    assert fresh(extractor).job.state == "done"
    assert saves(extractor) == [files.version(2, None)]


@pytest.mark.parametrize("stalls_in", ["upload", "remove_before"])
def test_a_worker_that_lost_its_lease_leaves_its_successor_alone(
    project, base, after_step, monkeypatch, stalls_in
):
    extractor, real, successor = queue_training(project, base), getattr(files, stalls_in), []

    def stalled(saving, name, *more):
        if name == files.version(1, 4):
            lease_runs_out()
            after_step[9] = die
            successor.append(leases.claim("gpu", "successor"))
            with pytest.raises(Killed):
                training.train(successor[0])
        real(saving, name, *more)

    monkeypatch.setattr(files, stalls_in, stalled)
    perform(leases.claim("gpu", "slow"))
    assert saves(extractor) == [fresh(extractor).checkpoint] == [files.version(2, 8)]
    assert [step for step, _ in fresh(extractor).losses] == list(range(1, 9))
    lease_runs_out()
    work()
    assert fresh(extractor).ready


def test_a_damaged_checkpoint_fails_once_and_a_retry_starts_afresh(project, base, after_step):
    extractor = queue_training(project, base)
    after_step[4] = lambda: control.cancel(extractor.job)
    work()
    default_storage.delete(f"{extractor.folder}/{fresh(extractor).checkpoint}/optimiser.safetensors")
    control.resume(extractor.job)
    work()
    assert "at step 3 is damaged" in fresh(extractor).job.error
    control.resume(extractor.job)
    work()
    assert [step for step, _ in fresh(extractor).losses] == list(range(1, 15))
    assert fresh(extractor).ready


def test_asking_again_takes_up_a_stopped_run_but_other_settings_need_another_name(base):
    extractor = queue_training(None, base)
    control.cancel(extractor.job)
    with pytest.raises(Conflict, match="already an extractor"):
        queue_training(None, base, epochs=3)
    assert queue_training(None, base) == extractor
    assert fresh(extractor).job.active


def test_a_base_that_cannot_be_trained_fails_the_job_and_frees_the_name(base, pairs_file, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(CommandError, match="could not be loaded"):
        team.command("train_extractor", pairs_file, "--name", "toy", "--base", tmp_path / "empty")
    failed = Extractor.objects.get()
    assert queue_training(None, base) == Extractor.objects.get() != failed
    assert not default_storage.exists(failed.folder)


def test_a_worker_that_does_not_share_the_storage_says_so(project, base, settings, tmp_path):
    extractor = queue_training(project, base)
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    work()
    assert "shares the server's storage" in fresh(extractor).job.error


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--name", "a/b"], "An extractor's name"),
        (["--name", "served"], "name of an endpoint"),
        (["--name", "toy", "--base", "served"], "cannot be trained"),
        (["--name", "toy", "--learning-rate", "nan"], "Learning rate"),
        (["--name", "toy", "--language", "Elvish"], "not a known language"),
        (["--name", "toy", "--map", "statement=message"], "no column for “message”"),
    ],
)
def test_bad_input_changes_nothing(pairs_file, settings, options, error):
    Endpoint.objects.create(name="served", url="http://127.0.0.1:1/v1", model="any")
    with pytest.raises(CommandError, match=error):
        team.command("train_extractor", pairs_file, *options)
    assert not (Extractor.objects.exists() or Job.objects.exists() or settings.MEDIA_ROOT.exists())


def test_deleting_stops_the_training_and_removes_the_files(project, base, after_step):
    extractor = queue_training(project, base)
    after_step[3] = lambda: extractors.delete(extractor)
    work()
    assert after_step.ran == [1, 2, 3]
    assert not default_storage.exists(extractor.folder)
    control.resume(extractor.job)
    work()
    assert Job.objects.get().error == "This extractor has been deleted."


def test_a_project_can_neither_use_nor_collide_with_another_projects_extractor(project, base):
    other = team.new_project("other")
    theirs = queue_training(other, base)
    assert extractors.named(project, "toy") is None
    ours, shared = queue_training(project, base), queue_training(None, base)
    assert [extractors.named(one, "toy") for one in (project, other)] == [ours, theirs]
    third = team.new_project("third")
    assert extractors.named(third, "toy") == shared
    with pytest.raises(InputError, match="already an extractor"):
        queue_training(third, base)
