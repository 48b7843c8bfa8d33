"""Running experiments against a scripted server, where every request can be counted."""

from importlib import import_module

import pytest
from django.apps import apps

from counterscope.core.jobs import control
from counterscope.core.jobs.runner import Runner, run_to_end
from counterscope.core.models import Chunk, State
from counterscope.errors import InputError
from generation import conditions
from generation.experiments import start_experiment
from generation.models import Endpoint, Experiment, Output
from generation.outputs import count_words, current_outputs, stale_ids
from generation.summaries import mixtures, summarise
from tests import team
from tests.generation.scenes import ALL, edit, labelled, plan, run, turns
from tests.inference.stand_in import Answer, completion


def stale(project):
    outputs = current_outputs(project)
    return {(one.item.key, one.condition) for one in outputs.filter(pk__in=stale_ids(project, outputs))}


def test_what_was_previewed_is_what_is_sent(project, server):
    labelled(project)
    planned = plan(project, "A B C D C-shuffled")
    run_to_end(start_experiment(planned).job)
    previewed = [(order.prompt.system, order.prompt.user) for cell in planned.cells for order in cell.orders]
    assert sorted(map(turns, server.requests)) == sorted(previewed)
    assert Output.objects.count() == planned.replies == 15


def test_a_finished_reply_is_never_computed_again_even_by_another_experiment(project, server):
    labelled(project)
    run(project, "A C", limit=2)
    assert plan(project, "A B C").reused == 4
    later = run(project, "A B C")
    assert len(server.requests) == Output.objects.count() == later.outputs.count() == 9
    assert control.progress(later.job).total == 5


def test_the_command_counts_a_reused_length_control_as_reused(project, server):
    labelled(project)
    run(project, "D A-long", tokens=300, limit=2)
    result = team.command_json("generate", "study", "--model", "lab", "--conditions", "D,A-long")
    assert (result["generated"], result["reused"], len(server.requests)) == (2, 4, 6)


def test_a_chunk_that_runs_twice_adds_nothing(project, server):
    labelled(project)
    job = run(project, ALL).job
    chunks = job.chunks.update(state=State.CANCELLED)
    control.resume(job)
    run_to_end(job)
    assert (len(server.requests), Output.objects.count(), job.chunks.count()) == (18, 18, chunks)


def test_starting_the_same_plan_twice_starts_one_experiment(project, server):
    labelled(project)
    assert start_experiment(plan(project)) == start_experiment(plan(project)) == Experiment.objects.get()


def test_the_length_control_asks_for_the_median_of_its_own_model_and_language(project, server):
    def respond(request):
        system, user = turns(request)
        words = [2, 5, 50][int(user.split()[2])] if "Scope" in user and "Implied" in user else 1
        return completion(
            "word " * (words + 10 * ("Spanish" in system) + 100 * (request.body["model"] == "big"))
        )

    server.respond = respond
    Endpoint.objects.create(name="other", url=server.url, model="big")
    labelled(project, 3, ("en", "es"))
    experiment = run(project, "D A-long", models=("lab", "other"))

    cells = summarise(experiment.outputs.filter(condition="A-long"), (), [])
    assert [(one.model, one.language, one.words_asked, one.median_words) for one in cells] == [
        ("lab", "en", [5], 1),
        ("lab", "es", [15], 11),
        ("other", "en", [105], 101),
        ("other", "es", [115], 111),
    ]
    assert (
        "about 115 words"
        in experiment.outputs.get(model="other", item__key="es-0", condition="A-long").prompt
    )
    assert plan(project, "D A-long").new == 0


def test_the_length_control_waits_for_the_last_chunk_of_its_source(project, server):
    Endpoint.objects.update(concurrency=1)
    labelled(project, 20)
    job, runner = start_experiment(plan(project, "D A-long")).job, Runner("gpu")
    runner.step()
    assert set(job.chunks.values_list("queue", "affinity")) == {("gpu", "lab")}
    assert control.progress(job).total == 20
    control.cancel(job)
    control.resume(job)
    run_to_end(job)
    assert control.progress(job).done == len(server.requests) == 40


def test_a_failed_model_keeps_its_replies_spares_the_others_and_is_retried(project, server):
    Endpoint.objects.update(concurrency=1)
    Endpoint.objects.create(name="other", url=server.url, model="fine")
    labelled(project)

    def respond(request):
        refused = request.body["model"] == "served" and "Message 2" in turns(request)[1]
        return Answer(401, {"error": {"message": "bad key sk-very-secret"}}) if refused else completion()

    server.respond = respond
    job = start_experiment(plan(project, "D A-long", models=("lab", "other"))).job
    with pytest.raises(InputError, match="lab") as failure:
        run_to_end(job)
    assert "sk-very-secret" not in str(failure.value) + repr(list(Chunk.objects.values())) + repr(job.params)
    assert [Output.objects.filter(model=name).count() for name in ("lab", "other")] == [2, 6]

    server.respond = lambda request: completion()
    control.resume(job)
    run_to_end(job)
    assert (Output.objects.count(), len(server.requests)) == (12, 13)


def test_an_overlong_message_fails_alone_and_is_named(project, server):
    too_long = Answer(400, {"error": {"message": "This model's maximum context length is 8 tokens"}})
    server.respond = lambda request: too_long if "Message 0 " in turns(request)[1] else completion()
    team.add_items(project, 40)
    with pytest.raises(InputError, match="leaving out “en-0”"):
        run(project)
    assert Output.objects.count() == 39


def test_a_change_makes_stale_only_the_replies_that_rest_on_it(project, server):
    labelled(project)
    run(project, "A B C")
    edit("en-0", "implied_statement", "Another statement.")
    assert stale(project) == {("en-0", "B")}

    team.give_gold(project, team.yes(scope="UNIVERSAL"), name="second")
    assert stale(project) == {("en-0", "B"), ("en-1", "C"), ("en-2", "C")}
    run(project, "A B C")
    assert (stale(project), current_outputs(project).count(), Output.objects.count()) == (set(), 9, 12)

    edit("en-0", "text", "A new text")
    assert stale(project) == {("en-0", name) for name in "ABC"}


def test_an_edit_during_a_run_does_not_split_the_conditions(project, server):
    labelled(project, 1)
    job = start_experiment(plan(project, "A B")).job
    edit("en-0", "text", "A new text")
    conditions.change_condition(project, conditions.draft(project, "A", fields=[], system="Be brief."))
    run_to_end(job)
    assert all(
        "Message 0" in user and "Be brief" not in system for system, user in map(turns, server.requests)
    )
    assert len(stale(project)) == 2


def test_the_reply_in_force_is_the_one_last_asked_for(project, server):
    labelled(project, 1)
    short = run(project, tokens=8).outputs.get()
    interrupted = start_experiment(plan(project, tokens=50)).job
    control.cancel(interrupted)
    long = run(project, tokens=100).outputs.get()
    control.resume(interrupted)
    run_to_end(interrupted)
    assert current_outputs(project).get() == long
    run(project, tokens=8)
    assert (current_outputs(project).get(), len(server.requests)) == (short, 3)


def test_replies_made_in_different_ways_are_pointed_out(project, server):
    labelled(project)
    run(project)
    assert mixtures(current_outputs(project)) == []
    conditions.change_condition(project, conditions.draft(project, "A", fields=[], system="Be brief."))
    run(project, limit=1, tokens=9)
    assert mixtures(current_outputs(project)) == [
        "The replies of lab were made with 2 different settings.",
        "The replies of lab were made with 2 versions of the prompt for A.",
    ]


def test_a_trial_that_displaces_part_of_a_full_run_is_pointed_out(project, server, as_lead):
    labelled(project)
    run(project)
    trial = run(project, limit=1, tokens=9)
    assert "2 different settings" in as_lead.get(trial.get_absolute_url()).text
    run(project)
    assert "2 different settings" not in as_lead.get(trial.get_absolute_url()).text


def test_flagged_replies_stay_and_are_counted_by_condition(project, server):
    labelled(project, 2)
    server.respond = lambda request: (
        completion("Scope: MAJORITY", "length") if "UNIVERSAL" in turns(request)[1] else completion("")
    )
    a, c = summarise(run(project, "A C").outputs.all(), (), ["A", "C"], pooled=True)
    assert {flag: rate for flag, rate in a.rates.items() if rate} == {"empty": 1}
    assert {flag for flag, rate in c.rates.items() if rate == 0.5} == {"empty", "cut_off", "echoes_labels"}


@pytest.mark.parametrize(("text", "words"), [("", 0), ("It isn't so – no.", 4), ("不是这样 ok", 5)])
def test_words_are_counted_as_a_reader_would(text, words):
    assert count_words(text) == words


def test_a_long_run_without_spaces_is_counted_whole_and_old_counts_are_mended(project):
    (item,), text = team.add_items(project, 1), "这是一个句子。" * 60
    for words, one in enumerate((text, "No long run")):
        Output.objects.create(project=project, item=item, text=one, words=words, fingerprint=words)
    import_module("generation.migrations.0005_recount_words").recount(apps, None)
    assert [one.words for one in Output.objects.order_by("pk")] == [count_words(text), 1] == [360, 1]
