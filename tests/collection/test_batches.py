import pytest
from django.utils import timezone

from annotator import rounds
from annotator.collection import batches, rankings
from annotator.collection.plans import Plan
from annotator.models import Round, Task
from counterscope.errors import Conflict
from tests.collection.scenes import COUNTER, drawn, keys, send


def test_batches_take_the_top_in_turn_until_none_is_left(project):
    ranking = drawn(project)
    order = keys(batches.waiting(ranking))
    first, second = send(ranking, 15, overlap=2), send(ranking, 100)
    assert (first.round.name, first.round.kind, first.round.overlap) == ("batch-1", "main", 2)
    assert set(keys(first.round.tasks)) == set(order[:15]) and not first.round.takes_new_items
    assert set(keys(second.round.tasks)) == set(order[15:]) and second.size == 25
    with pytest.raises(Conflict, match="no item left"):
        send(ranking, 1)


def test_a_repeated_request_sends_nothing_more(project):
    ranking = drawn(project)
    assert send(ranking, 10, "first") == send(ranking, 10, "first")
    with pytest.raises(Conflict, match="already a round named"):
        send(ranking, 12, "first")
    assert Task.objects.count() == 10


def test_a_repeat_waits_for_the_round_that_is_half_made(project, monkeypatch):
    ranking = drawn(project)
    first = send(ranking, 10, "first")
    Round.objects.update(status=Round.Status.BUILDING)
    monkeypatch.setattr(batches, "sleep", lambda seconds: Round.objects.update(status=Round.Status.OPEN))
    assert send(ranking, 10, "first") == first and Task.objects.count() == 10


def test_an_item_that_went_to_any_round_after_the_ranking_is_passed_over(project):
    older, newer = drawn(project), drawn(project)
    top = [row.item for row in batches.waiting(older)[:12]]
    send(newer, 4)
    rounds.open_round(project, "pilot", "pilot", items=top[4:8])
    assert set(keys(send(older, 4).round.tasks)) == {one.key for one in top[8:]}


@pytest.mark.parametrize("same_ranking", [True, False])
def test_of_two_sends_at_once_only_one_gets_the_items(project, monkeypatch, same_ranking):
    ranking, opening = drawn(project), rounds.open_round
    other = ranking if same_ranking else drawn(project)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(rounds, "open_round", opening)
        send(other, 5, "quicker")
        return opening(*arguments, **options)

    monkeypatch.setattr(rounds, "open_round", overtaken)
    with pytest.raises(Conflict, match="just gone to another batch"):
        send(ranking, 10, "slower")
    assert [round.name for round in Round.objects.all()] == ["quicker"]
    assert batches.waiting(ranking).count() == 35


def test_a_send_that_fails_returns_its_items(project, monkeypatch):
    ranking = drawn(project)
    monkeypatch.setattr(rounds, "add_tasks", lambda *given: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        send(ranking, 10)
    assert batches.waiting(ranking).count() == 40 and not ranking.batches.exists()


def test_nothing_is_sent_from_an_unfinished_ranking(project):
    with pytest.raises(Conflict, match="has not finished"):
        send(rankings.start(project, Plan("random", **COUNTER)), 1)


def test_a_send_that_was_killed_holds_up_the_next_and_then_gives_its_items_back(project):
    ranking = drawn(project)
    best = set(keys(send(ranking, 10).round.tasks))
    Round.objects.update(status=Round.Status.BUILDING)
    with pytest.raises(Conflict, match="“batch-1” is being made"):
        send(ranking, 10)
    with pytest.raises(Conflict, match="“batch-1” is being made"):
        drawn(project)
    Round.objects.update(touched_at=timezone.now() - rounds.ABANDONED_AFTER)
    again = send(ranking, 10).round
    assert (again.name, set(keys(again.tasks))) == ("batch-1", best)
