from dataclasses import asdict

import pytest
from django.utils import timezone

from annotator import gold, round_control, round_jobs
from annotator.edits import change_item, settle_and_apply
from annotator.leaving import exclusions
from annotator.models import Item, Round
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import Conflict, InputError
from generation.statements import coverage, pair_sources, validation
from tests import team
from tests.generation.statements.scenes import ACCEPT, NONE, adjudicate, both_answer, change

DRAFT = "They are lazy."


@pytest.fixture
def item(project):
    return team.add_items(project, 1, implied_statement=DRAFT)[0]


def tally(project):
    """The counts that are not zero, by language."""
    return {
        one.language: {name: n for name, n in asdict(one).items() if n and name != "language"}
        for one in validation.report(project)
    }


def answer(project, round, name, values):
    return team.send(team.take(team.member(project, name), round), values)


def now(item):
    stored = Item.objects.get(pk=item.pk)
    return stored.text, stored.implied_statement


def test_a_round_takes_the_statements_that_no_one_has(project, item):
    team.add_items(project, 1, start=1)
    first = validation.open_validation(project)
    assert (first.kind, first.overlap, first.schema.name) == ("validation", 2, "statement-validation")
    assert [task.item for task in first.tasks.all()] == [item]
    with pytest.raises(InputError, match="No statement is waiting"):
        validation.open_validation(project)

    both_answer(first, ACCEPT)
    later = team.add_items(project, 1, start=2, implied_statement=DRAFT)
    with pytest.raises(Conflict, match="already a round"):
        validation.open_validation(project, "validation")
    second = validation.open_validation(project)
    assert (second.name, [task.item for task in second.tasks.all()]) == ("validation 2", later)


def test_the_report_counts_each_outcome_by_language(project):
    team.add_items(project, 6, ("en", "it"), implied_statement=DRAFT)
    outcomes = [
        lambda item: ACCEPT,
        change,
        lambda item: change(item, statement="Goblins are lazy."),
        lambda item: change(item, message="Goblins again"),
        lambda item: change(item, statement="Goblins are lazy.", message="Goblins once more"),
        lambda item: NONE,
    ]
    round = validation.open_validation(project)
    for name in ("ana", "ben"):
        user = team.member(project, name, languages=["en"])
        team.label_all(user, round, lambda item: outcomes[int(item.parallel_id)](item))
    assert tally(project) == {
        "en": {"accepted": 2, "corrected": 2, "rewritten": 2, "cleared": 1, "changed": 4},
        "it": {"with_validators": 6},
    }
    assert {task.item.key for task in validation.changes(project, "rewritten")} == {"en-3", "en-4"}
    english = coverage.by_language(project)[0]
    assert (english.imported, english.corrected, english.cleared, english.missing) == (3, 2, 1, 0)

    pairs = pair_sources.from_validated(project).pairs
    assert len(pairs) == 7
    assert {pair.message for pair in pairs if pair.group == "4"} == {"Message 4 in en", "Goblins once more"}


def test_where_validators_differ_the_adjudicator_decides_and_a_revision_reopens_it(project, item):
    round = validation.open_validation(project)
    answer(project, round, "ana", change(item, statement="Goblins are lazy.", message="Goblins again"))
    assert tally(project) == {"en": {"with_validators": 1}}
    bens = answer(project, round, "ben", change(item, statement="Goblins sleep.", message="Goblins again"))
    assert tally(project) == {"en": {"with_adjudicator": 1}}
    assert now(item) == (item.text, DRAFT)
    with pytest.raises(InputError, match="No statement has been validated"):
        pair_sources.from_validated(project)

    adjudicate(project, statement="Goblins never work.")
    assert now(item) == ("Goblins again", "Goblins never work.")
    assert Item.objects.get().original_text == item.text
    assert tally(project) == {"en": {"corrected": 1, "rewritten": 1, "changed": 1, "adjudicated": 1}}

    team.send(bens, NONE)
    assert tally(project) == {"en": {"with_adjudicator": 1}}
    assert now(item) == (item.text, DRAFT)
    adjudicate(project, verdict="NO_STATEMENT")
    assert now(item) == (item.text, "")
    assert tally(project) == {"en": {"cleared": 1, "changed": 1, "adjudicated": 1}}


def test_a_rewrite_after_the_main_round_makes_gold_stale_and_a_correction_does_not(project):
    corrected, rewritten = team.add_items(project, 2, implied_statement=DRAFT)
    team.give_gold(project, team.yes())
    assert validation.labelled_and_open_to_rewrite(project) == 2
    edits = {corrected: {"statement": "Goblins are lazy."}, rewritten: {"message": "Goblins again"}}
    both_answer(validation.open_validation(project), lambda item: change(item, **edits[item]))
    labels = gold.gold_of(project, edits)
    assert [bool(labels[item.pk].stale) for item in edits] == [False, True]
    assert (validation.made_stale(project), validation.labelled_and_open_to_rewrite(project)) == (1, 0)
    adjudicate(project, **team.yes())
    assert validation.made_stale(project) == 0


def test_outer_spaces_and_line_ends_are_not_a_rewrite(project):
    (item,) = team.add_items(project, 1, text="First line\r\nsecond line ", implied_statement=DRAFT)
    both_answer(validation.open_validation(project), change(item, statement="Goblins are lazy."))
    assert tally(project) == {"en": {"corrected": 1, "changed": 1}}


def test_what_a_closed_round_left_undecided_can_be_validated_again(project, item):
    first = validation.open_validation(project)
    answer(project, first, "ana", NONE)
    round_control.set_status(first, Round.Status.CLOSED)
    assert tally(project) == {}
    both_answer(validation.open_validation(project), ACCEPT)
    assert tally(project) == {"en": {"accepted": 1}}


def test_a_cleared_statement_that_an_import_fills_needs_validating_again(project, item):
    both_answer(validation.open_validation(project), NONE)
    change_item(Item.objects.get(), "implied_statement", "Goblins steal.", "Import")
    assert list(validation.waiting_items(project)) == [item]
    assert not validation.validated_items(project).exists()


def test_the_page_refuses_a_correction_that_changes_nothing(project, client):
    (item,) = team.add_items(project, 1, implied_statement="Goblins are lazy")
    round, user = validation.open_validation(project), team.member(project, "ana")
    client.force_login(user)
    url, given = (
        f"/label/{round.pk}/{team.take(user, round).pk}/",
        {"q:verdict": "CHANGE", "q:message": item.text},
    )
    same = client.post(url, given | {"q:statement": "Goblins are lazy "}, headers={"HX-Request": "true"})
    assert same.status_code == 400 and "Nothing has been changed" in same.text
    assert client.post(url, given | {"q:statement": "Goblins are idle"}).status_code == 302


def test_leaving_a_validator_out_keeps_a_statement_that_came_since(project, item):
    both_answer(round := validation.open_validation(project), NONE)
    change_item(Item.objects.get(), "implied_statement", "Goblins steal.", "Import")
    validator = round.assignments.first().rater
    exclusions.leave_out(round, validator, "Careless", None)
    assert now(item)[1] == "Goblins steal."
    exclusions.count_again(round, validator, None)
    assert now(item)[1] == "Goblins steal."


@pytest.mark.parametrize("unasked", [False, True])
def test_a_round_whose_opening_was_killed_gives_its_statements_back(project, item, unasked):
    validation.open_validation(project)
    Round.objects.update(status=Round.Status.BUILDING)
    round_jobs.purge_forgotten()
    with pytest.raises(Conflict, match="“validation” is being made"):
        validation.open_validation(project)
    Round.objects.update(touched_at=timezone.now() - round_jobs.FORGOTTEN_AFTER)
    if unasked:
        round_jobs.purge_forgotten()
        run_to_end(project.jobs.get())
        assert list(validation.waiting_items(project)) == [item]
    else:
        assert validation.open_validation(project).name == "validation"


def test_gold_is_stale_if_the_text_changed_while_the_last_answer_waited_for_its_task(project, item):
    round = team.give_gold(project, team.NO)
    task = round.tasks.select_related("item").get()
    Item.objects.update(text="Reworded")
    assert {row.stale for row in gold.settle(round, [task]) if row.votes} == {True}


def test_the_original_text_outlasts_a_rewrite_made_while_an_answer_waited_for_its_task(project, item):
    round = validation.open_validation(project)
    task = round.tasks.select_related("item").get()
    change_item(Item.objects.get(), "text", "Rewritten", f"Outcome of the round “{round.name}”")
    settle_and_apply(round, [task])
    assert Item.objects.values_list("text", "original_text").get() == (item.text, "")
