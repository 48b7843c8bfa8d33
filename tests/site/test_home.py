"""What the home page tells a lead to do next."""

from annotator import answers, rounds
from counterscope.core.jobs.runner import run_to_end
from evaluation.report import stored as reports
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


def test_a_report_is_ticked_only_while_it_is_up_to_date(project, as_lead):
    def step():
        return next(one for one in as_lead.get("/p/study/").context["steps"] if one.title == "Report")

    team.add_items(project, 1)
    run_to_end(reports.request_report(project, None))
    assert step().done
    team.add_items(project, 1, start=1)
    assert not step().done and step().state.endswith("out of date")
