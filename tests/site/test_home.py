"""What the home page tells a lead to do next."""

from annotator import answers, rounds
from tests import team


def test_after_a_pilot_it_leads_to_the_agreement_and_a_stuck_round_is_named(project, as_lead):
    team.add_items(project, 1)
    pilot, people = (
        rounds.open_round(project, "pilot", "pilot"),
        [team.member(project, name) for name in "abc"],
    )
    for person in people:
        team.label_all(person, pilot, team.NO)
    assert "Read the agreement" in as_lead.get("/p/study/").text
    main = rounds.open_round(project, "main")
    for person in people[:2]:
        team.label_all(person, main, team.NO)
    assert "Annotators are labelling" in as_lead.get("/p/study/").text
    answers.skip(team.take(people[2], main))
    assert "No one is left to answer 1 task." in as_lead.get("/p/study/").text
