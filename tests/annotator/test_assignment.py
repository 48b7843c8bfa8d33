import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from annotator import answers, assignment, desks, progress, round_control, rounds
from annotator import team as members
from annotator.assignment import NoTask
from annotator.models import Assignment, Gold, Revision, Vote
from annotator.quality import reading
from counterscope.errors import Conflict
from tests import team
from tests.team import NO, send, take, yes


def main_round(project, items=1, overlap=3, languages=("en",)):
    team.add_items(project, items, languages)
    return rounds.open_round(project, "main", overlap=overlap)


def people(project, count, **options):
    return [team.member(project, f"a{n}", **options) for n in range(count)]


def abandon(held):
    Assignment.objects.filter(pk=held.pk).update(expires_at=timezone.now() - timedelta(seconds=1))


def test_asking_again_gives_the_same_task(project):
    round, (one,) = main_round(project, 5), people(project, 1)
    assert take(one, round).pk == take(one, round).pk


def test_each_task_gets_its_overlap_from_different_people_of_its_language(project):
    round = main_round(project, 6, languages=("en", "es"))
    for person in [*people(project, 4, languages=["en"]), team.member(project, "b", languages=["es"])]:
        team.label_all(person, round, NO)
    assert Counter(round.tasks.values_list("language", "answers")) == {("en", 3): 6, ("es", 1): 6}
    assert set(round.assignments.filter(task__language="es").values_list("rater__name", flat=True)) == {"b"}


def test_people_start_at_different_tasks(project):
    round = main_round(project, 100)
    assert len({take(person, round).task_id for person in people(project, 3)}) == 3


def test_no_task_says_why(project):
    round, (one, other) = main_round(project, overlap=1), people(project, 2)
    held = take(one, round)
    assert take(other, round) == NoTask.HELD
    send(held, NO)
    assert take(other, round) == take(one, round) == NoTask.FINISHED
    for status in ("paused", "closed"):
        round_control.set_status(round, status)
        assert take(one, round) == status


def test_an_abandoned_task_returns_and_its_late_answer_is_kept_as_surplus(project):
    round, (slow, quick) = main_round(project, overlap=1), people(project, 2)
    abandon(held := take(slow, round))
    send(take(quick, round), NO)
    late = send(held, yes())
    assert (late.counted, late.values) == (False, yes())
    assert set(Vote.objects.values_list("rater__name", flat=True)) == {"a1"}
    assert Gold.objects.get(question="stereotype").value == "NO"


def test_a_late_answer_takes_a_free_slot(project):
    round, (slow, quick) = main_round(project, overlap=2), people(project, 2)
    abandon(held := take(slow, round))
    take(quick, round)
    assert Assignment.objects.get(pk=held.pk).state == "expired"
    assert send(held, NO).counted


def test_a_skip_frees_the_slot_is_no_vote_and_can_be_taken_back(project):
    round, (one, other) = main_round(project, overlap=1), people(project, 2)
    held = take(one, round)
    answers.skip(held, comment="Unreadable", flagged=True)
    answers.skip(held, comment="Unreadable", flagged=True)
    assert (take(one, round), Vote.objects.count(), Revision.objects.count()) == (NoTask.FINISHED, 0, 1)
    answers.skip(take(other, round))
    assert send(held, NO).counted
    with pytest.raises(Conflict):
        answers.skip(held)


def test_repeating_an_answer_changes_nothing_and_another_is_a_revision(project):
    round, (one,) = main_round(project), people(project, 1)
    held = take(one, round)
    assert [send(held, yes(), revision=0).revision for _ in range(2)] == [1, 1]
    assert send(held, NO, revision=1).revision == 2
    assert dict(Vote.objects.values_list("question", "value")) == NO
    assert [revision.values for revision in Revision.objects.order_by("number")] == [yes(), NO]


def test_a_delayed_retry_cannot_undo_an_edit(project):
    round, (one,) = main_round(project), people(project, 1)
    held = take(one, round)
    send(held, yes(), revision=0)
    send(held, NO, revision=1)
    with pytest.raises(Conflict, match="changed since"):
        send(held, yes(), revision=0)
    assert dict(Vote.objects.values_list("question", "value")) == NO


def test_an_answer_under_way_counts_in_a_paused_round(project):
    round, (one,) = main_round(project), people(project, 1)
    held = take(one, round)
    round_control.set_status(round, "paused")
    assert send(held, NO).counted


def test_an_answer_sent_after_closing_is_kept_and_counts_on_reopening(project):
    round, (one,) = main_round(project, overlap=1), people(project, 1)
    held = take(one, round)
    round_control.set_status(round, "closed")
    assert not send(held, NO).counted and not Vote.objects.exists()
    with pytest.raises(Conflict, match="closed"):
        send(held, yes())
    round_control.set_status(round, "open")
    assert Gold.objects.get(question="stereotype").value == "NO"


def test_a_removed_member_leaves_their_answers_and_frees_their_task(project, lead):
    round, (leaver, other) = main_round(project, 2, overlap=1), people(project, 2)
    send(take(leaver, round), NO)
    held = take(leaver, round)
    members.set_roles(project, leaver, {})
    assert take(other, round).task_id == held.task_id
    assert set(Vote.objects.values_list("rater__name", flat=True)) == {"a0"}


def test_a_change_of_languages_frees_only_the_tasks_that_it_rules_out(project):
    round, (one,) = main_round(project, languages=("en", "es")), people(project, 1, languages=["es"])
    held = take(one, round)
    members.set_roles(project, one, {"annotator": ["es", "en"]})
    assert Assignment.objects.get(pk=held.pk).state == "open"
    members.set_roles(project, one, {"annotator": ["en"]})
    assert Assignment.objects.get(pk=held.pk).state == "expired"


@pytest.mark.parametrize("change", [{"slot": 0}, {"slot": 3}, {"slot": None}])
def test_the_database_itself_refuses_a_taken_or_impossible_slot(project, change):
    round, (one, other) = main_round(project), people(project, 2)
    take(one, round)
    second = take(other, round)
    with pytest.raises(IntegrityError), transaction.atomic():
        Assignment.objects.filter(pk=second.pk).update(**change)


def test_the_counters_add_up(project):
    round, (one, other) = main_round(project, 4), people(project, 2)
    team.label_all(one, round, NO)
    send(take(other, round), NO)
    answers.skip(take(other, round))
    take(other, round)
    assert assignment.tally(desks.desk_in(other, round.pk)) == assignment.Tally(1, 1, 2)
    whole = progress.of_round(round)
    assert (whole.answers, whole.wanted) == (5, 12)
    assert whole.warnings == ["English has 2 annotators, but each task needs 3."]
    assert [(p.answered, p.skipped, p.holding) for p in progress.by_person(round)] == [(4, 0, 0), (1, 1, 1)]


def test_racing_clients_fill_every_task_exactly(transactional_db):
    project = team.new_project()
    round, crowd = main_round(project, 20), people(project, 8)

    def work(job):
        number, person = job
        chance, counted = random.Random(number), set()
        while (held := take(person, round)) != NoTask.FINISHED:
            if held == NoTask.HELD:
                continue
            if chance.random() < 0.2:
                abandon(held)
            if send(held, NO).counted:
                counted.add(held.pk)
        connection.close()
        return counted

    with ThreadPoolExecutor(16) as pool:  # two tabs each
        acknowledged = set().union(*pool.map(work, enumerate(crowd * 2)))
    answered = round.assignments.filter(state="answered")
    assert acknowledged == set(answered.values_list("pk", flat=True))
    assert set(Counter(answered.values_list("task", flat=True)).values()) == {3}
    assert set(round.tasks.values_list("answers", "free")) == {(3, 0)}
    assert (Vote.objects.count(), Gold.objects.filter(source="unanimous").count()) == (20 * 3 * 2, 20 * 2)


def test_a_late_answer_takes_the_slot_of_a_lease_that_has_run_out_too(project):
    round, (first, second) = main_round(project, overlap=1), people(project, 2)
    abandon(held := take(first, round))
    abandon(take(second, round))
    assert send(held, NO).counted


def test_an_edit_under_way_does_not_land_in_a_round_that_has_just_closed(project):
    round, (one,) = main_round(project), people(project, 1)
    desk, held = desks.own_assignment(one, send(take(one, round), NO).pk)
    round_control.set_status(round, "closed")
    with pytest.raises(Conflict, match="closed"):
        answers.answer(desk.round, held, yes())


def test_neither_closing_short_nor_a_stale_pause_counts_an_answer_sent_after_the_close(project, as_lead):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main", overlap=1)
    held = team.take(team.member(project, "ada"), round)
    round_control.set_status(round, "closed")
    team.send(held, team.NO)
    refused = as_lead.post(reverse("steer_round", args=["study", round.pk]), {"action": "pause"})
    assert refused.status_code == 409
    assert round_control.close_short(round, "en") == 1
    assert round.assignments.get().state == "surplus"


def test_an_answer_after_a_skip_has_its_own_time_and_no_duration(project):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main", overlap=1)
    skipped = answers.skip(team.take(team.member(project, "ada"), round))
    answered = team.send(skipped, team.NO)
    assert team.send(answered, team.yes()).done_at == answered.done_at > skipped.done_at
    (heard,) = reading.tasks_heard(round)
    assert heard.times == {answered.rater_id: (None, answered.done_at)}
