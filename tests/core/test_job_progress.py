"""What a lead sees of jobs, and can do with them."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from counterscope.core.jobs import control
from counterscope.core.jobs.runner import Runner, run_to_end
from counterscope.core.models import Job, State, Worker
from tests import team
from tests.core.jobs import claim, expire, fresh, note, states


def backdate(job, minutes):
    Job.objects.filter(pk=job.pk).update(started_at=timezone.now() - timedelta(minutes=minutes))
    return control.progress(fresh(job))


def test_rate_and_time_left_leave_out_failed_chunks(submit):
    job = submit(4, size=100)
    Runner("cpu").step()
    claim().fail("No.", with_its_like=False)
    with claim().commit(done=50):
        pass
    now = backdate(job, minutes=300)
    assert (now.done, now.total, now.failed_chunks, now.no_worker) == (150, 400, 1, False)
    assert (now.per_minute, now.seconds_left) == pytest.approx((0.5, 300 * 60), rel=0.01)


def test_the_rate_after_a_resume_counts_only_new_work(submit):
    job = submit(3, size=100)
    Runner("cpu").step()
    control.cancel(job)
    control.resume(job)
    assert control.progress(fresh(job)).per_minute is None
    Runner("cpu").step()
    assert backdate(job, minutes=200).per_minute == pytest.approx(0.5, rel=0.01)


def test_progress_never_passes_the_total(submit):
    job, work = submit(size=3), claim()
    note(work)
    note(work)
    assert control.progress(job).done == 3


def test_a_job_says_when_no_worker_serves_it(submit):
    job, runner = submit(2), Runner("cpu")
    Runner("gpu").report_in()
    assert control.progress(job).no_worker
    runner.report_in()
    assert not control.progress(job).no_worker
    runner.report_in(listening=False)
    assert control.progress(job).no_worker

    runner.report_in()
    runner.step()
    claim()
    Worker.objects.update(seen_at=timezone.now() - timedelta(hours=1))
    expire()
    now = control.progress(fresh(job))
    assert (now.no_worker, now.seconds_left) == (True, None)


def test_the_jobs_page_shows_progress_and_cancels_and_resumes(submit, project, as_lead):
    def page():
        return " ".join(as_lead.get(reverse("jobs", args=[project.slug])).text.split())

    def press(action):
        return as_lead.post(reverse(action, args=[project.slug, job.pk]), headers={"HX-Request": "true"})

    job, runner = submit(4, size=100), Runner("cpu")
    assert "No worker serves the cpu queue" in page()
    runner.report_in()
    runner.step()
    backdate(job, minutes=200)
    assert "100 of 400 replies · 0.5 a minute · about 10.0 h left" in page()
    assert "No worker serves the cpu queue" not in page()

    assert press("cancel_job")["HX-Refresh"] == "true"
    assert ">Resume<" in page()
    assert press("cancel_job").status_code == 409
    press("resume_job")
    claim().fail("The <b>disk</b> is full.", with_its_like=False)
    assert "Retry the failed" in page()
    assert "The &lt;b&gt;disk&lt;/b&gt; is full." in page()
    press("resume_job")
    assert "is full" not in page()
    assert states(job) == [State.DONE] + [State.QUEUED] * 3


def test_the_progress_box_reloads_the_page_when_the_job_ends(submit, project, as_lead):
    job = submit()
    url, htmx = reverse("job", args=[project.slug, job.pk]), {"HX-Request": "true"}
    assert "hx-trigger" in as_lead.get(url, headers=htmx).text
    run_to_end(job)
    assert as_lead.get(url, headers=htmx)["HX-Refresh"] == "true"


def test_only_the_projects_lead_can_cancel(submit, project, client):
    job, other = submit(), team.new_project("other")
    client.force_login(team.member(project, "ana"))
    assert client.post(reverse("cancel_job", args=[project.slug, job.pk])).status_code == 403
    client.force_login(team.member(other, "bo", "lead"))
    assert client.post(reverse("cancel_job", args=[other.slug, job.pk])).status_code == 404
    assert fresh(job).active


def test_only_routine_jobs_are_forgotten_and_only_a_week_after_they_end(project):
    def ended(kind, days):
        job = control.submit(kind, f"{kind} {days}", project=project)
        Job.objects.filter(pk=job.pk).update(finished_at=timezone.now() - timedelta(days=days))

    for kind, days in [("preview_experiment", 8), ("preview_experiment", 6), ("report", 8)]:
        ended(kind, days)
    control.forget_routine_jobs()
    assert sorted(project.jobs.values_list("title", flat=True)) == ["preview_experiment 6", "report 8"]
