import csv
import io

import pytest
from django.db import transaction

from annotator import adjudication, gold, rounds
from annotator.edits import change_item
from annotator.models import Assignment, Decision, Gold, Item, Rater, Vote
from annotator.raters import rater_for
from counterscope.errors import Conflict, InputError
from tests import team
from tests.team import NO, send, take, yes


def voted(project, *answers):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main", overlap=len(answers))
    for n, values in enumerate(answers):
        send(take(team.member(project, f"voter{n}"), round), values, comment=f"Remark {n}")
    return round


@pytest.fixture
def expert(project):
    return rater_for(project, team.member(project, "expert", "adjudicator"))


@pytest.fixture
def split(project):
    return voted(project, NO, yes("YES_EXPLICIT", "UNIVERSAL"), yes("YES_IMPLICIT"))


def waiting(project):
    return [row.question for row in adjudication.queue(project, [])]


def decide(expert, question, value, **options):
    return adjudication.decide(Gold.objects.get(question=question), expert, value, **options)


def test_the_queue_holds_a_parent_and_then_its_undecided_child(project, split, expert):
    assert waiting(project) == ["stereotype"]
    assert not adjudication.queue(project, ["it"])
    decide(expert, "stereotype", "YES_IMPLICIT", reason="It has to be inferred.")
    assert waiting(project) == ["scope"]
    decide(expert, "scope", "ESSENTIALIST")
    assert waiting(project) == []


def test_the_export_says_who_decided_and_why(split, expert, tmp_path):
    decide(expert, "stereotype", "NO", reason="One person only.")
    team.command("export", "study", "gold", "--with-votes", "-o", tmp_path / "gold.csv")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "gold.csv").read_text()))
    assert (row["stereotype"], row["stereotype_source"], row["scope"], row["scope_source"]) == (
        "NO",
        "adjudicated",
        "",
        "",
    )
    assert row["adjudication"] == f"stereotype by {expert.pseudonym}: One person only."
    assert (float(row["stereotype_share_NO"]), float(row["scope_share_UNIVERSAL"])) == (
        pytest.approx(1 / 3),
        0.5,
    )


def test_a_decision_sent_twice_is_one_and_a_wrong_one_is_none(split, expert):
    with pytest.raises(InputError, match="stereotype"):
        decide(expert, "stereotype", "PERHAPS")
    seen = Gold.objects.get(question="stereotype").version
    for _ in range(2):
        decide(expert, "stereotype", "NO", seen=seen)
    assert Decision.objects.count() == 1


def test_an_adjudicator_does_not_overrule_what_they_have_not_seen(project, split, expert):
    seen = Gold.objects.get(question="stereotype").version
    decide(rater_for(project, team.member(project, "other", "adjudicator")), "stereotype", "NO")
    with pytest.raises(Conflict, match="changed while you were reading"):
        decide(expert, "stereotype", "YES_EXPLICIT", seen=seen)
    with pytest.raises(Conflict, match="no longer needs"):
        decide(expert, "hs_implicit", "YES")


def test_a_decision_whose_votes_change_is_stale_until_confirmed(project, split, expert):
    decide(expert, "stereotype", "NO")
    send(Assignment.objects.get(rater__name="voter0"), yes("YES_EXPLICIT"))
    assert (Gold.objects.get(question="stereotype").stale, waiting(project)) == (True, ["stereotype"])
    decide(expert, "stereotype", "NO")
    assert waiting(project) == []


def test_a_rewritten_text_makes_the_gold_stale(project):
    voted(project, NO, NO)
    with transaction.atomic():
        change_item(item := Item.objects.get(), "text", "Reworded", "A test")
    assert gold.gold_of(project, [item])[item.pk].stale == ["hs_implicit", "stereotype"]
    assert item.original_text == "Message 0 in en"


def test_a_models_vote_never_counts(project):
    round = voted(project, NO, yes())
    judge = project.raters.create(kind=Rater.Kind.MODEL, name="judge")
    Vote.objects.create(task=round.tasks.get(), rater=judge, question="stereotype", value="NO")
    gold.settle(round, list(round.tasks.all()))
    assert waiting(project) == ["stereotype"]


def test_identical_texts_with_different_gold_are_listed(project, as_lead):
    team.add_rows(
        project, [{"id": key, "language": "en", "text": key[:4]} for key in ("twin-a", "twin-b", "lone")]
    )
    team.give_gold(project, lambda item: yes() if item.key == "twin-a" else NO)
    page = as_lead.get("/p/study/items/?show=conflicting")
    assert [item.key for item in page.context["page"]] == ["twin-a", "twin-b"]


def test_the_page_shows_votes_and_comments_but_no_names(client, split, expert):
    client.force_login(expert.user)
    page = client.get("/p/study/adjudication/next/", follow=True).text
    assert all(f"Remark {n}" in page for n in range(3))
    assert not any(
        rater.name in page or rater.pseudonym in page for rater in Rater.objects.exclude(pk=expert.pk)
    )
