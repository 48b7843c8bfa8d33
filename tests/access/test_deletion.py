from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F

from annotator import rounds
from annotator.agreement.stored import request_report
from annotator.crowd import joining, links
from annotator.models import PublicLink
from counterscope.core import accounts, chores
from counterscope.core.jobs import control, leases
from counterscope.core.jobs.runner import Runner
from counterscope.core.models import Event, Job, Project, User
from counterscope.errors import Conflict, InputError
from counterscope_site import deletion, demo, purge
from tests import team
from tests.access.scene import work

RESTORE = "/projects/deleted/study/restore/"


def days_pass(days):
    Project.objects.update(deleted_at=F("deleted_at") - timedelta(days=days))


def test_it_takes_the_projects_name_stops_its_jobs_and_can_be_undone(project, as_lead):
    team.add_items(project, 1)
    job = request_report(rounds.open_round(project, "main"), None)
    running = leases.claim("cpu", "a worker")
    for typed in ("", "Study"):
        assert 'role="alert">' in as_lead.post("/p/study/delete/", {"name": typed}).text
    assert Project.objects.live().exists()
    assert "can be restored until" in as_lead.post("/p/study/delete/", {"name": "study"}, follow=True).text
    with pytest.raises(leases.LeaseLost):
        running.finish()
    days_pass(29)
    purge.queue_due()
    assert Job.objects.get().state == "cancelled"
    assert "is back" in as_lead.post(RESTORE, follow=True).text
    control.resume(job)
    work()
    assert Job.objects.get().state == "done"
    for log in (project, None):
        assert list(Event.objects.filter(project=log, topic="deletions").values_list("actor", "text")) == [
            ("lead", "Deleted the project “study” (study)."),
            ("lead", "Restored the project “study” (study)."),
        ]


def test_commands_and_new_projects_are_told_what_became_of_it(project):
    with pytest.raises(CommandError, match="not this project's name"):
        team.command("delete_project", "study", "--name", "other")
    assert team.command_json("delete_project", "study", "--name", "study")["restorable_until"]
    for arguments in (["export", "study", "items"], ["add_member", "study", "ada", "--role", "lead"]):
        with pytest.raises(CommandError, match=r"has been deleted.*restore_project study"):
            team.command(*arguments)
    with pytest.raises(CommandError, match="Make one with create_project"):
        team.command("export", "other", "items")
    with pytest.raises(InputError, match="a deleted project, which its leads can restore until"):
        team.new_project()
    team.command("restore_project", "study")
    with pytest.raises(CommandError, match="no deleted project"):
        team.command("restore_project", "study")
    assert (
        team.command("delete_project", "study", "--name", "study", "--erase-now")
        == "Erased study for good.\n"
    )
    assert team.new_project().pk != project.pk


def test_after_thirty_days_a_worker_erases_it_unasked_and_the_record_stays(
    project, as_lead, lead, monkeypatch
):
    team.add_items(project, 2)
    team.give_gold(project, team.NO)
    deletion.delete(project, "study")
    days_pass(30)
    assert as_lead.post(RESTORE).status_code == 409 and "Restore</button>" not in as_lead.get("/").text
    with pytest.raises(InputError, match="yet to finish erasing"):
        team.new_project()
    monkeypatch.setitem(chores._due_at, purge.queue_due, 0)
    Runner("cpu").report_in()
    control.cancel(Job.objects.get())
    for _ in range(2):  # a job that stopped is taken up again, once
        purge.queue_due()
    work()
    assert not Project.objects.exists() and Job.objects.get().state == "done"
    User.objects.filter(pk=lead.pk).update(is_superuser=True)
    events = as_lead.get("/audit/").context["page"].events
    assert [(event.actor, event.text.split()[0]) for event in events] == [
        ("a worker", "Erased"),
        ("a worker", "Began"),
        ("command line", "Deleted"),
    ]


def test_restoring_and_erasing_shut_each_other_out(project):
    deletion.delete(project, "study")
    deletion.restore(project)
    assert purge.start(project) is None
    deletion.delete(project, "study")
    assert purge.start(project)
    with pytest.raises(Conflict, match="too late"):
        deletion.restore(project)


def test_a_deleted_demo_stays_deleted_and_the_first_account_can_still_be_made(client, db):
    project = team.new_project("demo")
    Project.objects.update(is_demo=True)
    link, said = accounts.setup_link(project), []
    deletion.delete(project, "demo")
    assert demo.ensure(said.append) is None and "deleted" in said[0]
    team.command("delete_project", "demo", "--name", "demo", "--erase-now")
    account = {"username": "admin", "password1": "a long one!", "password2": "a long one!"}
    assert client.post(link, account).url == "/" and User.objects.get().is_superuser


def test_an_old_job_for_a_project_of_the_same_id_does_not_stand_in_the_way(project):
    control.submit(purge.KIND, "Erase", project=None, params={"project": project.pk}, pieces=[])
    deletion.delete(project, "study")
    purge.start(project)
    work()
    assert not Project.objects.exists()


def test_participants_accounts_go_with_the_project_and_members_stay(project):
    team.add_items(project, 1)
    link = PublicLink(round=team.give_gold(project, team.NO))
    links.save(link, quota=1, most_participants=1, completion_code="C0DE")
    link.round.tasks.update(overlap=2, free=1)
    joining.join(link, {"external_id": "p1"})
    deletion.delete(project, "study")
    purge.start(project)
    work()
    assert [user.username for user in User.objects.all()] == ["only-annotator"]
