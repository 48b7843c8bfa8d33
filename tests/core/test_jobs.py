"""The job engine, in this process. With DATABASE_URL set, the same tests run on PostgreSQL."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from counterscope.core.jobs import control, leases
from counterscope.core.jobs.kinds import KINDS, Kind
from counterscope.core.jobs.runner import OUTAGE, Runner, perform, repeating, run_to_end
from counterscope.core.models import Chunk, Job, State
from counterscope.errors import Conflict, InputError
from tests.core.jobs import claim, expire, fresh, note, noted, raising, states
from tests.services import PATIENCE, wait_for

threads = pytest.mark.django_db(transaction=True)


def together(*actions):
    start = threading.Barrier(len(actions))

    def run(action):
        start.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def test_a_job_with_nothing_to_do_is_done(submit):
    assert submit(0).state == State.DONE


def test_a_worker_takes_only_its_own_queue(submit):
    job = submit(queue="gpu")
    assert not Runner("cpu").step()
    assert Runner("gpu").step()
    assert (fresh(job).state, noted(job)) == (State.DONE, [0])


@threads
def test_racing_workers_run_each_chunk_once(submit):
    job = submit(60)
    together(*(Runner("cpu").drain for _ in range(6)))
    assert (fresh(job).state, noted(job)) == (State.DONE, list(range(60)))
    assert set(job.chunks.values_list("attempt", flat=True)) == {1}


@threads
def test_a_commit_racing_with_its_chunks_next_attempt_counts_once(submit):
    def finish(work):
        try:
            with work.commit():
                note(work)
                work.finish()
        except leases.LeaseLost:
            pass

    def take_over():
        leases.sweep()
        if work := claim():
            finish(work)

    for _ in range(15):
        job, slow = submit(), claim()
        expire()
        together(lambda slow=slow: finish(slow), take_over, take_over)
        assert (fresh(job).state, noted(job)) == (State.DONE, [0])


@threads
def test_racing_sweeps_count_one_death(submit):
    job, _ = submit(), claim()
    expire()
    together(*[leases.sweep] * 4)
    assert list(job.chunks.values_list("state", "deaths")) == [(State.QUEUED, 1)]


@threads
def test_a_cancel_racing_with_workers_leaves_the_job_and_its_chunks_agreeing(submit):
    job = submit(40)
    held = claim()  # so that the job cannot end first
    together(Runner("cpu").drain, Runner("cpu").drain, lambda: control.cancel(job))
    assert fresh(job).state == fresh(held.chunk).state == State.CANCELLED
    assert set(states(job)) <= {State.DONE, State.CANCELLED}


def test_a_live_lease_is_left_alone(submit):
    job, work = submit(), claim()
    expire()
    work.renew()
    leases.sweep()
    assert states(job) == [State.RUNNING]
    assert claim() is None


def test_a_workers_wrong_clock_takes_no_lease(submit, monkeypatch):
    job, _ = submit(), claim()
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    leases.sweep()
    assert states(job) == [State.RUNNING]


def test_a_stale_attempt_can_change_nothing(submit):
    job, stale = submit(), claim()
    expire()
    leases.sweep()
    current = claim()
    expire()
    for act in (stale.check, stale.finish, lambda: note(stale), lambda: stale.fail("x", with_its_like=True)):
        with pytest.raises(leases.LeaseLost):
            act()
    stale.hand_back()
    stale.renew()
    assert (states(job), noted(job)) == ([State.RUNNING], [])
    assert fresh(current.chunk).lease_until < timezone.now()
    perform(current)
    assert (fresh(job).state, noted(job)) == (State.DONE, [0])


def test_a_failed_commit_keeps_neither_result_nor_progress(submit):
    job, work = submit(size=5), claim()
    with pytest.raises(ZeroDivisionError), work.commit(done=1):
        note(work)
        raise ZeroDivisionError
    assert (noted(job), control.progress(job).done) == ([], 0)


def test_the_third_death_fails_a_chunk_and_a_retry_starts_afresh(submit):
    job = submit()
    for expected in (State.QUEUED, State.QUEUED, State.FAILED):
        claim()
        expire()
        leases.sweep()
        assert states(job) == [expected]
    assert (fresh(job).state, fresh(job).error) == (State.FAILED, leases.KILLED)
    control.resume(job)
    assert job.chunks.get().deaths == 0
    assert (run_to_end(job).error, noted(job)) == ("", [0])


def test_a_worker_that_wakes_from_sleep_lets_holders_renew_before_it_sweeps(submit):
    job, _, runner = submit(), claim(), Runner("gpu")
    expire()
    runner.reported_at -= 3600
    runner.report_in()
    assert states(job) == [State.RUNNING]
    runner.report_in()
    assert states(job) == [State.QUEUED]


@threads
def test_a_long_chunk_renews_its_lease(submit, settings):
    def outlast(work):
        wait_for(lambda: fresh(work.chunk).lease_until > work.chunk.lease_until, "a renewal")
        note(work)

    settings.JOB_LEASE_SECONDS = 3
    assert noted(run_to_end(submit(run=outlast))) == [0]


@threads
@pytest.mark.skipif("connection.vendor != 'postgresql'", reason="needs DATABASE_URL to name PostgreSQL")
def test_a_worker_frozen_in_a_commit_does_not_hold_up_the_job(submit, settings):
    settings.JOB_LEASE_SECONDS = 2
    frozen, thawed = threading.Event(), threading.Event()

    def freeze():
        work = claim()
        with pytest.raises(OUTAGE), work.commit():
            note(work)
            frozen.set()
            assert thawed.wait(PATIENCE)

    def take_over():
        assert frozen.wait(PATIENCE)
        run_to_end(job)
        thawed.set()

    job = submit()
    together(freeze, take_over)
    assert (noted(job), job.chunks.get().attempt) == ([0], 2)


def test_a_heartbeat_outlives_an_error():
    beats = []

    def beat():
        beats.append(1)
        raise (OperationalError if len(beats) == 1 else KeyError)

    with repeating(beat, 0.01):
        assert wait_for(lambda: len(beats) > 2, "a third beat")


def test_cancel_keeps_what_is_finished_and_resume_does_the_rest(submit):
    job = submit(3)
    Runner("cpu").step()
    interrupted = claim()
    control.cancel(job)
    assert states(job) == [State.DONE, State.CANCELLED, State.CANCELLED]
    assert claim() is None
    with pytest.raises(Conflict, match="already ended"):
        control.cancel(job)
    with pytest.raises(InputError, match="was cancelled"):
        run_to_end(job)

    control.resume(job)
    perform(interrupted)
    assert noted(job) == [0]
    assert noted(run_to_end(job)) == [0, 1, 2]
    with pytest.raises(Conflict, match="nothing to take up"):
        control.resume(job)


def test_a_crash_fails_one_chunk_and_a_retry_runs_only_that(submit):
    def fragile(work):
        if (work.payload["n"], work.chunk.attempt) == (0, 1):
            raise KeyError("lost")
        note(work)

    job = submit(3, fragile)
    Runner("cpu").step()
    assert (fresh(job).state, fresh(job).error) == (State.RUNNING, "KeyError: 'lost'")
    with pytest.raises(InputError, match="KeyError"):
        run_to_end(job)
    assert noted(job) == [1, 2]
    control.resume(job)
    assert noted(run_to_end(job)) == [0, 1, 2]


def test_a_refused_model_fails_its_own_chunks_at_one_attempt(submit):
    def gated(work):
        if work.chunk.affinity == "gated":
            raise InputError("Ask for access.")
        note(work)

    job = submit(run=gated, models=["gated", "open", "gated"])
    with pytest.raises(InputError, match=r"^Ask for access\.$"):
        run_to_end(job)
    assert states(job) == [State.FAILED, State.DONE, State.FAILED]
    assert Counter(job.chunks.values_list("attempt", flat=True)) == {1: 2, 0: 1}


def test_an_error_that_no_database_could_store_is_still_recorded(submit):
    job = submit(run=raising(InputError("a\0b\ud800")))
    Runner("cpu").step()
    assert (fresh(job).state, fresh(job).error) == (State.FAILED, "ab?")


def test_a_database_outage_is_not_the_chunks_failure(submit):
    job = submit(run=raising(OperationalError("gone")))
    with pytest.raises(OperationalError):
        Runner("cpu").step()
    assert states(job) == [State.RUNNING]


@pytest.mark.parametrize("stop", [SystemExit, KeyboardInterrupt])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_stopped_worker_hands_its_chunk_back(submit, stop, wrapped):
    def interrupted(work):
        try:
            raise stop
        except BaseException as error:
            if wrapped:
                raise ImportError("Could not import the model.") from error
            raise

    job = submit(run=interrupted)
    with pytest.raises(stop):
        Runner("cpu").step()
    assert list(job.chunks.values_list("state", "deaths")) == [(State.QUEUED, 0)]


@threads
def test_a_worker_stopped_just_after_a_claim_hands_that_back_too(submit):
    job, runner = submit(), Runner("cpu")
    with runner.on_duty():
        leases.claim("cpu", runner.name)
        assert control.unserved_queues() == ["gpu"]
    assert states(job) == [State.QUEUED]
    assert control.live_workers() == []


def test_a_job_deleted_while_it_runs_does_not_stop_the_worker(submit):
    def outlived(work):
        Job.objects.filter(pk=work.job.pk).delete()
        note(work)

    submit(run=outlived)
    assert Runner("cpu").step()
    assert not Chunk.objects.exists()


def test_a_worker_stays_with_the_model_that_it_has_loaded(submit):
    order = []
    run_to_end(submit(run=lambda work: order.append(work.payload["n"]), models="ababa"))
    assert order == [0, 2, 4, 1, 3]


def test_an_urgent_job_goes_ahead_of_a_long_one(submit, monkeypatch):
    submit(models="aa")
    monkeypatch.setitem(KINDS, "quick", Kind(note, "cpu", "step", urgent=True))
    quick = control.submit("quick", "Someone is waiting", project=None)
    assert claim(prefer="a").job == quick
