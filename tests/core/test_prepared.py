"""Prepared statements give what the ORM gives."""

import gc
import math
import tracemalloc
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.forms.models import model_to_dict
from django.utils import timezone

from annotator import rounds
from annotator.models import Assignment, Item, Vote
from counterscope.core.models import Event
from counterscope.core.prepared import LONGEST, insert, prepared, update
from tests import team

AWKWARD = "it's 100%s \\ _"
only_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="It needs PostgreSQL.")


def leases(ids, language, since):
    found = Assignment.objects.filter(pk__in=ids, task__language=language, leased_at__gt=since)
    return (
        found.exclude(state="skipped").exclude(comment=AWKWARD).select_related("task__item").order_by("-pk")
    )


def test_rows_equal_the_orms_for_any_arguments(project):
    team.add_items(project, 3, ["en", "it"], extra=AWKWARD)
    team.give_gold(project, team.yes())
    Assignment.objects.filter(task__item__key="en-1").update(comment=AWKWARD)
    ids, now, fast = list(Assignment.objects.values_list("pk", flat=True)), timezone.now(), prepared(leases)

    def whole(rows):
        return [[model_to_dict(one) for one in (row, row.task, row.task.item)] for row in rows]

    sizes = set()
    for chosen in (ids, ids[:2], ids[2:4], [], [*ids, *range(10**6, 10**6 + LONGEST)]):
        for language in ("en", "it", AWKWARD):
            for since in (now - timedelta(hours=1), now):
                found = fast(chosen, language, since)
                assert whole(found) == whole(leases(chosen, language, since))
                sizes.add(len(found))
    assert {0, 2, 3} <= sizes
    assert prepared(lambda pk: Item.objects.filter(pk=pk))(2**70) == []


@pytest.mark.parametrize(
    "build",
    [
        lambda text: Item.objects.filter(text__contains=text),
        lambda text: Item.objects.filter(key=text.lower()),
    ],
)
def test_a_query_that_changes_its_argument_is_refused(db, build):
    with pytest.raises(TypeError, match="cannot be prepared"):
        prepared(build)("a")


@pytest.mark.django_db(transaction=True)
def test_statements_outlive_an_error_and_a_new_connection():
    project = team.new_project()
    team.add_items(project, 1)
    item, keys = Item.objects.get(), prepared(lambda pk: Item.objects.filter(pk=pk).values_list("key"))
    assert keys(item.pk) == [(item.key,)]
    for _ in range(2):
        twin = Item(project=project, source_id=item.source_id, key=item.key, language=item.language)
        with pytest.raises(IntegrityError), transaction.atomic():
            insert([twin])
        assert keys(item.pk) == [(item.key,)]
        connection.close()


def test_postgresql_keeps_one_plan_for_ids_of_any_size_and_none_for_other_queries(db):
    keys = prepared(lambda pk: Item.objects.filter(pk=pk).values_list("twin_key"))
    assert [keys(pk) for pk in (1, 10**6, 10**12)] == [[]] * 3
    assert not Item.objects.filter(pk=1).values_list("twin_key", "key")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            start = 'SELECT "annotator_item"."twin_key"%'
            cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE %s", [start])
            assert cursor.fetchone() == (1,)


@only_postgresql
def test_a_plan_made_for_a_small_table_is_dropped_once_it_is_slow(db, monkeypatch):
    texts = prepared(lambda pk: Event.objects.filter(pk=pk).values_list("text"))
    cursor = connection.cursor()
    cursor.execute("TRUNCATE core_event")  # of the dead rows that earlier tests left
    first = Event.objects.create().pk

    def reads_the_whole_table():
        texts(first)
        start = 'SELECT "core_event"."text"%'
        cursor.execute("SELECT name FROM pg_prepared_statements WHERE statement LIKE %s", [start])
        cursor.execute(f"EXPLAIN EXECUTE {cursor.fetchone()[0]}({first})")
        return "Seq Scan" in cursor.fetchone()[0]

    monkeypatch.setattr("counterscope.core.prepared.SLOW_SECONDS", math.inf)
    cursor.execute("ANALYZE core_event")
    assert [reads_the_whole_table() for _ in range(7)][-1]
    Event.objects.bulk_create(Event() for _ in range(3000))
    assert reads_the_whole_table()
    monkeypatch.setattr("counterscope.core.prepared.SLOW_SECONDS", 0)
    monkeypatch.setattr("counterscope.core.prepared.REPLAN_SECONDS", 0)
    assert not reads_the_whole_table()


@only_postgresql
def test_the_driver_does_not_hold_on_to_ordinary_queries(db):
    prepared(lambda pk: Item.objects.filter(pk=pk))(1)
    tracemalloc.start()
    try:
        for number in range(30):
            Item.objects.filter(text=f"{number}{'x' * 300_000}").exists()
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 3_000_000
    finally:
        tracemalloc.stop()


def test_writes_store_what_the_orm_would(project):
    team.add_items(project, 1)
    held = team.take(team.member(project, "ada"), rounds.open_round(project, "main"))
    values = [AWKWARD, ["a", "b"], 3, {"é": None}]
    with transaction.atomic():
        votes = insert(
            [Vote(task=held.task, rater=held.rater, question=str(n), value=v) for n, v in enumerate(values)]
        )
        held.comment, held.done_at, held.flagged = AWKWARD, timezone.now(), True
        update(held, "comment", "done_at")
    assert [Vote.objects.get(pk=vote.pk).value for vote in votes] == values
    stored = Assignment.objects.get()
    assert (stored.comment, stored.done_at, stored.flagged) == (AWKWARD, held.done_at, False)
    with pytest.raises(LookupError):
        update(Assignment(pk=held.pk + 1), "comment")
