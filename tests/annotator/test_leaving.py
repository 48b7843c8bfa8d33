"""Leaving a rater's answers out, withdrawing, and erasure."""

import json
from dataclasses import asdict
from datetime import timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotator import adjudication, assignment, exports, progress, round_control, rounds
from annotator.agreement import of_round, stored
from annotator.imports import uploads
from annotator.leaving import erasure, exclusions, withdrawal
from annotator.models import Assignment, Revision, Vote
from annotator.raters import rater_for
from counterscope.core import accounts, audit
from counterscope.core.jobs import control
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Event, Job, User
from counterscope.errors import Conflict, InputError
from generation import previews
from generation.plans import Design
from tests import team


def careless(item):
    return team.yes() if int(item.parallel_id) % 2 else team.NO


def careful(item):
    return team.yes() if int(item.parallel_id) < 3 else team.NO


@pytest.fixture
def round(project):
    """Six items, labelled by two careful people and Carla, who is careless."""
    team.add_items(project, 6)
    round = rounds.open_round(project, "main")
    for name, values in {"ada": careful, "bo": careful, "carla.x": careless}.items():
        team.label_all(team.member(project, name), round, values)
    return round


@pytest.fixture
def carla(round):
    return round.project.raters.get(name="carla.x")


def published(round):
    tables = exports.gold_table(round.project, with_votes=True), exports.answers_table(round)
    return [list(rows) for _, rows in tables], of_round.report(round)


def alpha(round):
    return next(one for one in of_round.report(round)["results"] if one["question"] == "stereotype")


@pytest.mark.parametrize("at_once", [300, 2])
def test_left_out_answers_count_nowhere_until_they_are_counted_again(round, carla, monkeypatch, at_once):
    monkeypatch.setattr(exclusions, "AT_ONCE", at_once)

    def done(outcome):
        assert isinstance(outcome, Job) == (at_once == 2)
        if isinstance(outcome, str):
            return outcome
        run_to_end(outcome)
        return Job.objects.get(pk=outcome.pk).result["summary"]

    before, inputs = published(round), stored.inputs(round)
    assert alpha(round)["alpha"] < 0.7
    assert done(exclusions.leave_out(round, carla, " Too\nfast ", None)).startswith("Left out: 6 answers")
    assert (alpha(round)["alpha"], alpha(round)["raters"]) == (1, 2)
    assert not round.gold.exists() and set(round.tasks.values_list("answers", "free")) == {(2, 1)}
    assert len(list(exports.answers_table(round)[1])) == 12
    assert len(list(exports.answers_table(round, with_surplus=True)[1])) == 18
    said = f"The lead left out 6 answers of the rater {carla.pseudonym}, for the reason “Too fast”."
    assert said in of_round.report(round)["notes"] and stored.inputs(round) != inputs
    assert progress.of_round(round).warnings == ["English has 2 annotators, but each task needs 3."]

    assert done(exclusions.count_again(round, carla, None)) == "Counted again: 6 answers in “main”."
    assert published(round) == before
    assert round.project.events.filter(topic="exclusions").count() == 2
    with pytest.raises(Conflict, match="are not left out"):
        exclusions.count_again(round, carla, None)


def test_a_replacement_keeps_its_slot_and_a_lease_gives_way(round, carla):
    exclusions.leave_out(round, carla, "Careless", None)
    dee = team.member(round.project, "dee")
    team.send(team.take(dee, round), team.NO)
    held = team.take(dee, round)
    assert exclusions.count_again(round, carla, None).endswith("answered in their place: 1.")
    assert set(round.tasks.values_list("answers", "free")) == {(3, 0)}
    assert Vote.objects.filter(question="stereotype").count() == 18
    assert not team.send(held, team.NO).counted


def test_whatever_they_send_afterwards_is_kept_and_does_not_count(project):
    team.add_items(project, 3)
    round, user = rounds.open_round(project, "main"), team.member(project, "carla")
    first = team.send(team.take(user, round), team.NO)
    in_hand = team.take(user, round)
    exclusions.leave_out(round, first.rater, "Careless", None)
    assert team.take(user, round) == assignment.NoTask.FINISHED
    assert [team.send(one, team.yes()).state for one in (first, in_hand)] == ["left_out", "surplus"]
    round_control.catch_up(round)
    assert not Vote.objects.exists()
    exclusions.count_again(round, first.rater, None)
    assert (
        list(Vote.objects.filter(question="stereotype").values_list("value", flat=True))
        == ["YES_EXPLICIT"] * 2
    )


def test_in_a_closed_round_the_rest_can_decide_and_a_ruling_outlasts_it_all(project):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main")
    for name, values in {"ada": team.NO, "bo": team.yes(), "cy": team.yes("YES_IMPLICIT")}.items():
        team.label_all(team.member(project, name), round, values)
    judge, cy = (
        rater_for(project, team.member(project, "judge", "adjudicator")),
        project.raters.get(name="cy"),
    )
    adjudication.decide(round.gold.get(question="stereotype"), judge, "NO")
    round_control.set_status(round, "closed")
    before = published(round)
    assert "The round is closed" in exclusions.leave_out(round, cy, "Careless", None)
    assert round_control.close_short(round, "en") == 1
    assert round.gold.get(question="stereotype").stale
    exclusions.count_again(round, cy, None)
    assert published(round) == before and not round.tasks.get().closed_short


def test_swapping_who_is_left_out_of_a_pilot_makes_its_report_stale(project):
    team.add_items(project, 2)
    pilot = rounds.open_round(project, "pilot", "pilot")
    for name in ("ada", "bo"):
        team.label_all(team.member(project, name), pilot, team.NO)
    ada, bo = project.raters.order_by("name")
    exclusions.leave_out(pilot, ada, "Careless", None)
    inputs = stored.inputs(pilot)
    exclusions.count_again(pilot, ada, None)
    exclusions.leave_out(pilot, bo, "Careless", None)
    assert stored.inputs(pilot) != inputs


def test_a_file_neither_doubles_left_out_answers_nor_adds_to_them(round, carla, tmp_path, csv_file):
    team.command("export", "study", "answers", "-o", tmp_path / "answers.csv")
    exclusions.leave_out(round, carla, "Careless", None)
    assert (
        team.command_json("import_answers", "study", tmp_path / "answers.csv", "--round", "main")["added"]
        == 0
    )
    team.add_items(round.project, 1, start=6)
    more = csv_file(["item", "rater", *team.NO], ["en-6", carla.pseudonym, "NO", "NO"])
    with pytest.raises(CommandError, match="is left out of “main”"):
        team.command("import_answers", "study", more, "--round", "main")
    assert not carla.votes.exists()


@pytest.mark.parametrize("reason", [" ", "x" * 501])
def test_a_reason_is_needed(round, carla, reason):
    with pytest.raises(InputError, match="Give a reason"):
        exclusions.leave_out(round, carla, reason, None)
    assert Assignment.objects.filter(state="answered").count() == 18


def everything_stored():
    rows = [row for model in apps.get_models() for row in model._base_manager.all()]
    return json.dumps(serializers.serialize("python", rows), default=str)


def test_erasing_an_identity_leaves_the_name_nowhere_and_the_data_as_it_was(project, lead, as_lead):
    path = accounts.invitation_link(project, {"annotator": []}, by=lead, note="Carla Example")
    user = User(username="carla.x")
    accounts.use_link(accounts.find_link(path.split("/")[2]), user)
    accounts.new_token(user, "script")
    accounts.password_link(user, project, by=lead)
    team.add_items(project, 2)
    round = rounds.open_round(project, "main", overlap=1)
    team.label_all(user, round, team.NO)
    team.member(project, "carla.xy")
    with audit.acting(user):
        withdrawal.withdraw(project, user, "identity")
    rater, before = withdrawal.waiting(project).get(), published(round)
    assert "waits for you to erase their identity" in as_lead.get("/p/study/").text

    with pytest.raises(InputError, match="type the pseudonym"):
        erasure.erase(rater, "carla.x", lead, identity=True, answers=False)
    erasure.erase(rater, rater.pseudonym, lead, identity=True, answers=False)
    assert "carla" not in everything_stored().replace("carla.xy", "").lower()
    assert "Made carla.xy annotator." in everything_stored()
    assert published(round) == before and not withdrawal.waiting(project).exists()


def test_an_account_that_another_project_has_stays_and_its_invitations_die(round, carla, lead):
    project, user = round.project, carla.user
    team.member(team.new_project("other"), user.username)
    accounts.grant(project, user, {"lead": []})
    path = accounts.invitation_link(project, {"lead": []}, by=user)
    with pytest.raises(Conflict, match="your own identity"):
        erasure.erase(carla, carla.pseudonym, user, identity=True, answers=False)
    erasure.erase(carla, carla.pseudonym, lead, identity=True, answers=False)
    assert list(user.memberships.values_list("project__slug", flat=True)) == ["other"]
    assert accounts.find_link(path.split("/")[2]) is None


@pytest.mark.parametrize("at_once", [300, 2])
def test_erasing_answers_reopens_their_tasks_and_is_reported(round, carla, lead, monkeypatch, at_once):
    monkeypatch.setattr(exclusions, "AT_ONCE", at_once)
    team.send(carla.assignments.first(), team.NO, comment="a private remark")
    outcome = erasure.erase(carla, carla.pseudonym, lead, identity=False, answers=True)
    if at_once == 2:
        run_to_end(outcome)
    assert "a private remark" not in everything_stored()
    assert (carla.votes.count(), Assignment.objects.count(), Revision.objects.count()) == (0, 12, 12)
    assert set(round.tasks.values_list("answers", "free")) == {(2, 1)} and not round.gold.exists()
    assert "The lead erased 6 answers of 1 rater." in of_round.report(round)["notes"]


def test_withdrawing_returns_the_task_in_hand_and_shuts_the_door(client, project):
    team.add_items(project, 1)
    round, user = rounds.open_round(project, "main", overlap=1), team.member(project, "ada")
    team.take(user, round)
    client.force_login(user)
    assert client.post("/p/study/withdraw/", {"wish": "nothing"}).status_code == 302
    assert round.tasks.get().free == 1 and not withdrawal.waiting(project).exists()
    assert client.get(f"/label/{round.pk}/").status_code == 404


def test_an_erased_name_leaves_the_reasons_that_reports_quote(round, carla, lead):
    exclusions.leave_out(round, carla, "Carla.x was careless.", None)
    exclusions.leave_out(round, round.project.raters.get(name="bo"), "Copied from CARLA.X", None)
    erasure.erase(carla, carla.pseudonym, lead, identity=True, answers=False)
    assert "carla" not in everything_stored().lower()
    assert f"“Copied from {carla.pseudonym}”" in " ".join(of_round.report(round)["notes"])


def test_a_report_that_shows_a_pilots_figures_says_who_was_left_out_of_it(project):
    team.add_items(project, 2)
    pilot = rounds.open_round(project, "first", "pilot")
    for name in ("ada", "bo", "cy"):
        team.label_all(team.member(project, name), pilot, team.NO)
    ada, bo, _ = project.raters.order_by("name")
    exclusions.leave_out(pilot, ada, "Careless", None)
    erasure.erase(bo, bo.pseudonym, None, identity=False, answers=True)
    assert of_round.report(rounds.open_round(project, "main"))["notes"][-2:] == [
        f"The lead left out 2 answers of the rater {ada.pseudonym} in “first”, for the reason “Careless”.",
        "The lead erased 2 answers of 1 rater in “first”.",
    ]


def logged(project):
    return list(Event.objects.filter(project=project).order_by("pk").values_list("actor", "text"))


def test_an_erasure_that_runs_twice_or_late_takes_no_later_answer(round, carla, lead, monkeypatch):
    monkeypatch.setattr(exclusions, "AT_ONCE", 2)
    job = erasure.erase(carla, carla.pseudonym, lead, identity=False, answers=True)
    assert logged(round.project)[-1][1].startswith("Began to erase the answers")
    team.send(team.take(carla.user, rounds.open_round(round.project, "next")), team.NO)
    assert run_to_end(job).result["summary"] == "Erased: 6 answers."
    team.send(team.take(carla.user, round), team.NO)
    team.undo_finishing(job)
    run_to_end(job)
    assert carla.assignments.filter(state="answered").count() == 2
    assert sum(text.startswith("Erased the answers") for _, text in logged(round.project)) == 1


def test_erasing_a_name_from_a_file_leaves_what_an_account_of_that_name_did(project, lead):
    with audit.acting(lead):
        team.member(project, "ada")
    namesake = project.raters.create(kind="imported", name="lead")
    before = logged(project)
    erasure.erase(namesake, namesake.pseudonym, lead, identity=True, answers=False)
    assert logged(project)[:-1] == before and ("lead", "Made ada annotator.") in before


def test_erasing_an_account_leaves_the_site_log_on_other_things_alone(project, lead):
    audit.record(None, audit.Topic.DELETIONS, "Deleted the project “Old” (old).")
    rater = rater_for(project, user := team.member(project, "old"))
    accounts.new_token(user, "script")
    erasure.erase(rater, rater.pseudonym, lead, identity=True, answers=False)
    assert [text for _, text in logged(None)] == [
        "Deleted the project “Old” (old).",
        f"Made the API token “script” for {rater.pseudonym}.",
    ]


def test_uploads_go_with_an_erasure_or_with_time_unless_a_job_needs_them(
    round, carla, lead, django_capture_on_commit_callbacks, monkeypatch, settings, tmp_path
):
    settings.MEDIA_ROOT, project = tmp_path, round.project

    def upload():
        return uploads.keep(project, SimpleUploadedFile("a.csv", b"item,rater\n1,carla.x\n"))

    idle, needed = upload(), upload()
    uploads.start_import(project, needed, {}, lead, uploads.ANSWERS)
    with django_capture_on_commit_callbacks(execute=True):
        erasure.erase(carla, carla.pseudonym, lead, identity=True, answers=False)
    assert not uploads.is_kept(project, idle)
    later = upload()
    uploads.discard_expired()
    assert uploads.is_kept(project, later)
    monkeypatch.setattr(uploads, "KEPT_FOR", timedelta())
    uploads.discard_expired()
    assert not uploads.is_kept(project, later) and uploads.is_kept(project, needed)


def test_an_erased_leads_job_does_not_go_on_with_a_commands_rights(project, lead):
    other = team.member(project, "other", "lead")
    params = {"design": asdict(Design(("models/private",), ())), "shown": None, "form": None}
    job = control.submit(previews.KIND, "Preview", project=project, by=other, params=params)
    rater = rater_for(project, other)
    erasure.erase(rater, rater.pseudonym, lead, identity=True, answers=False)
    with pytest.raises(InputError, match="has left the project"):
        run_to_end(job)


def test_an_erasure_that_a_later_one_replaced_does_nothing_when_resumed(round, carla, lead, monkeypatch):
    monkeypatch.setattr(exclusions, "AT_ONCE", 2)
    first, second = (erasure.erase(carla, carla.pseudonym, lead, identity=False, answers=True) for _ in "12")
    run_to_end(second)
    team.send(team.take(carla.user, round), team.NO)
    control.resume(first)
    assert "took its place" in run_to_end(first).result["summary"] and carla.votes.exists()


def test_closing_a_pilot_leaves_its_progress_as_it_was_and_left_out_answers_are_listed(project):
    team.add_items(project, 3)
    pilot = rounds.open_round(project, "pilot", "pilot")
    for name in ("ada", "bo"):
        team.label_all(team.member(project, name), pilot, team.NO)
    exclusions.leave_out(
        pilot, team.send(team.take(team.member(project, "cy"), pilot), team.NO).rater, "No", None
    )
    before = progress.of_round(pilot).languages
    round_control.set_status(pilot, "closed")
    assert progress.of_round(pilot).languages == before and before[0].complete == 3
    project.memberships.filter(user__username="bo").update(languages=["it"])
    assert progress.of_round(pilot).languages == before
    assert [(one.answered, one.left_out) for one in progress.by_person(pilot)] == [(3, 0), (3, 0), (0, 1)]
