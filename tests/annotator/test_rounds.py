from collections import Counter

import pytest
from django.core.management import CommandError

from annotator import answers, gold, guidelines, progress, round_control, rounds
from annotator.models import Gold, Item, Round
from counterscope.errors import Conflict
from tests import team
from tests.team import NO, command, command_json, send, take

LANGUAGES = ("en", "es", "it")


def keys(round, language):
    return sorted(round.tasks.filter(language=language).values_list("item__parallel_id", flat=True))


@pytest.fixture
def corpus(project):
    for start, count, target in [(0, 60, "WOMEN"), (60, 30, "MIGRANTS"), (90, 10, "JEWS")]:
        team.add_items(project, count, LANGUAGES, start, target=target)
    return project


def test_a_pilot_is_thirty_messages_in_proportion_and_the_same_in_every_language(corpus):
    pilot = rounds.open_round(corpus, "pilot", "pilot")
    assert keys(pilot, "en") == keys(pilot, "es") == keys(pilot, "it")
    targets = Counter(pilot.tasks.filter(language="en").values_list("item__target", flat=True))
    assert targets == {"WOMEN": 18, "MIGRANTS": 9, "JEWS": 3}


def test_a_sample_depends_on_its_seed_alone(corpus):
    first, same, other = (
        rounds.open_round(corpus, f"r{n}", sample=30, seed=s) for n, s in enumerate([1, 1, 2])
    )
    assert keys(first, "en") == keys(same, "en") != keys(other, "en")


def test_each_new_pilot_has_unseen_messages_until_none_is_left(corpus):
    drawn = [keys(rounds.open_round(corpus, f"p{n}", "pilot"), "it") for n in range(4)]
    assert [len(some) for some in drawn] == [30, 30, 30, 10]
    assert len({key for some in drawn for key in some}) == 100
    with pytest.raises(CommandError, match="Every message has been in a pilot"):
        command("open_round", "study", "p5", "--kind", "pilot")
    assert Round.objects.count() == 4


def test_a_sampled_main_round_avoids_the_pilots_messages_unless_it_needs_them(project):
    team.add_items(project, 20)
    piloted = set(rounds.open_round(project, "pilot", "pilot", sample=5).tasks.values_list("item"))
    assert not piloted & set(rounds.open_round(project, "some", sample=15).tasks.values_list("item"))
    assert rounds.open_round(project, "more", sample=16).tasks.count() == 16


def test_a_repeated_text_is_drawn_once_and_untranslated_items_top_a_sample_up(project):
    team.add_items(project, 2, ["en", "it"])
    team.add_rows(
        project, [{"id": f"x{n}", "language": "en", "text": t} for n, t in enumerate(["Same", " same"])]
    )
    pilot = rounds.open_round(project, "pilot", "pilot")
    assert Counter(pilot.tasks.values_list("language", flat=True)) == {"en": 3, "it": 2}


def test_everyone_labels_a_pilot_and_it_makes_no_gold(project):
    items = team.add_items(project, 2)
    pilot = rounds.open_round(project, "pilot", "pilot")
    for n in range(5):
        team.label_all(team.member(project, f"a{n}"), pilot, NO)
    assert (progress.of_round(pilot).answers, progress.of_round(pilot).finished) == (10, True)
    assert not Gold.objects.exists()
    assert {one.source("stereotype") for one in gold.gold_of(project, items).values()} == {"pending"}


def test_a_name_is_used_once(project):
    team.add_items(project, 2)
    assert command_json("open_round", "study", "main")["tasks"] == 2
    with pytest.raises(CommandError, match="already a round named “main”"):
        command("open_round", "study", "main")


def test_only_tasks_that_no_one_is_left_to_answer_are_closed_short(project):
    team.add_items(project, 2)
    round = rounds.open_round(project, "main")
    first, second, third = (team.member(project, f"a{n}") for n in range(3))
    team.label_all(first, round, NO)
    team.label_all(second, round, NO)
    skipped = answers.skip(take(third, round))
    assert not Gold.objects.exists()
    assert round_control.close_short(round, "en") == 1
    assert Gold.objects.get(question="stereotype").task == skipped.task
    assert not send(skipped, NO).counted
    assert round_control.reopen_short(round, "en") == 1
    assert Gold.objects.get(question="stereotype").votes == 3


def test_a_closed_round_takes_in_new_items_when_reopened(project):
    team.add_items(project, 1)
    round = rounds.open_round(project, "main")
    round_control.set_status(round, "closed")
    team.add_items(project, 1, start=1)
    assert round.tasks.count() == 1
    round_control.set_status(round, "open")
    assert round.tasks.count() == Item.objects.count() == 2


def test_a_round_keeps_its_guidelines_unless_the_lead_says_otherwise(project, lead):
    team.add_items(project, 2)
    round, person = rounds.open_round(project, "main"), team.member(project, "a")
    versions = []
    for text, at_once in [("Second", False), ("Third", True)]:
        base = guidelines.latest(project, "stereotypes")
        revised = guidelines.revise(base, "en", text, note="", author=lead, in_open_rounds=at_once)
        versions.append(send(take(person, round), NO).guidelines.version)
    assert versions == [1, 3]
    assert revised.texts["es"] == base.texts["es"] != ""
    with pytest.raises(Conflict, match="Someone saved version 3"):
        guidelines.revise(base, "en", "From an old tab", note="", author=lead, in_open_rounds=False)


def test_the_diff_shows_the_changed_words_and_markup_stays_text(project, as_lead):
    for base, text in enumerate(
        ["Be very strict.", "Be fairly strict. <script>x</script> [a](javascript:x)"], 1
    ):
        page = as_lead.post("/p/study/guidelines/edit/", {"text": text, "base": base}, follow=True).text
    assert "<del>very</del><ins>fairly</ins>" in page
    shown = as_lead.get("/p/study/guidelines/").text
    assert "&lt;script&gt;x" in shown and 'href="javascript' not in shown


def test_pilot_answers_are_hidden_once_the_main_round_opens(project, client):
    team.add_items(project, 1)
    pilot = rounds.open_round(project, "pilot", "pilot")
    client.force_login(person := team.member(project, "a"))
    urls = [f"/label/{pilot.pk}/{send(take(person, pilot), NO).pk}/", f"/label/{pilot.pk}/history/"]
    assert all("No stereotype" in client.get(url, follow=True).text for url in urls)
    rounds.open_round(project, "main")
    assert not any("No stereotype" in client.get(url, follow=True).text for url in urls)
