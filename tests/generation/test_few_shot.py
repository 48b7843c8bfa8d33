"""Replies to pairs and dialogues, after examples from the gold."""

import io
from dataclasses import replace

import pytest

from annotator import schema_files
from annotator.models import Item
from counterscope.core.digests import fingerprint
from counterscope.core.jobs.runner import run_to_end
from counterscope.errors import InputError
from counterscope.inference.engine import Sampling
from counterscope.tables.reading import read_table
from counterscope.tables.writing import write_table
from evaluation.metrics.kinds import KINDS
from evaluation.metrics.stored import replies_of
from generation import conditions, trials
from generation.examples import AKIN, AN_EXAMPLE
from generation.experiments import start_experiment
from generation.exports import outputs_table
from generation.models import Output
from generation.output_import import import_outputs
from generation.outputs import current_outputs, stale_ids
from generation.plans import make_plan
from generation.prompts import builtin_conditions
from tests import team
from tests.generation.calls import Caller
from tests.generation.scenes import edit, plan, run
from tests.inference.stand_in import completion

ALL = "baseline chosen given"
RELATIONS = ("COMMENT", "CORRECTION")


def of_type(name, slug="study"):
    return team.new_project(slug, schema_files.built_in_source(name))


def pair(number, **fields):
    return {
        "id": str(number),
        "language": "en",
        "context": f"Post {number}",
        "text": f"Reply {number}",
    } | fields


def true_pair(item, **values):
    relation = RELATIONS[int(item.key) % 2]
    return {"pair": "YES", "hate_target": "WOMEN", "relation": relation} | values


def pairs(rows, values=true_pair):
    project = of_type("discourse")
    team.add_rows(project, rows)
    team.give_gold(project, values)
    project.refresh_from_db()
    return project


def with_examples(project, count, *args, **options):
    return make_plan(project, replace(plan(project, *args, **options).design, examples=count))


def shown(planned):
    return [one.item for one in planned.templates[0].examples]


def reasons(planned):
    return {one["reason"]: one["ids"] for one in planned.left_out}


def test_the_three_strategies_share_their_examples_and_differ_in_who_names_the_relation(server):
    project = pairs([pair(0), pair(1, text="Reply {{ 7 * 7 }}")])
    planned = next(one for seed in range(9) if shown(one := plan(project, ALL, seed=seed)) == ["1"])
    run_to_end(start_experiment(planned).job)
    sent = {tuple(turn["content"] for turn in one.body["messages"][1:]) for one in server.requests}
    assert sent == {
        ("Message: Post 1", "Reply {{ 7 * 7 }}", "Message: Post 0"),
        ("Message: Post 1", "Relation: CORRECTION\nReply {{ 7 * 7 }}", "Message: Post 0"),
        ("Message: Post 1\nRelation: CORRECTION", "Reply {{ 7 * 7 }}", "Message: Post 0\nRelation: COMMENT"),
    }
    baseline, chosen, given = (cell.orders[0].prompt.system for cell in planned.cells)
    assert "elation" not in baseline
    assert all("PROBING_QUESTION" in one and "NONE" not in one for one in (chosen, given))


def test_only_true_pairs_with_a_relation_are_used_and_a_paraphrase_stands_for_its_reply(server):
    def values(item):
        odd = {"0": {"pair": "NO"}, "1": true_pair(item, relation="NONE")}
        return odd.get(item.key) or true_pair(item, paraphrase=f"Mild {item.key}")

    project = pairs([*map(pair, range(4)), pair(4, context="")], values)
    team.add_rows(project, [pair(5)])
    experiment = run(project, "baseline")
    (example,), (output,) = experiment.examples, replies_of(project)
    assert {example.item, output.item.key} == {"2", "3"}
    assert example.reply == f"Mild {example.item}"
    assert (output.message, KINDS["meteor"].source(output)) == (
        f"Post {output.item.key}",
        f"Mild {output.item.key}",
    )
    assert reasons(experiment) == {
        "No (the gold for “pair” is NO)": ["0"],
        "None fits (the gold for “relation” is NONE)": ["1"],
        "It answers no message": ["4"],
        "No gold yet": ["5"],
        AN_EXAMPLE: [example.item],
    }


def test_nothing_tied_to_an_example_is_answered(server):
    rows = [
        *(pair(0), pair(1, context="POST  0!")),
        *(pair(2), pair(3, text="reply 2")),
        *(pair(4, thread="t", turn=0), pair(5, thread="t", turn=1)),
        *(pair(6, parallel_id="p"), pair(7, parallel_id="p", language="es")),
        *(pair(8, parallel_id="q"), pair(9, parallel_id="q", language="es")),
    ]
    project, barred = pairs(rows), set()
    for seed in range(8):
        planned = with_examples(project, 2, "baseline", seed=seed, languages=("en",))
        groups = {int(key) // 2 for key in shown(planned)}
        answered = {int(one.item.key) for one in planned.subjects}
        assert len(groups) == 2
        assert answered == {number for number in (0, 1, 2, 3, 4, 5, 6, 8) if number // 2 not in groups}
        barred |= set(reasons(planned).get(AKIN, ()))
    assert barred == {"1", "3", "5"}
    both = plan(project, "baseline")
    spanish = next(int(one.item) for one in both.templates[0].examples if one.language == "es")
    assert str(spanish - 1) not in {one.item.key for one in both.subjects}


def test_examples_follow_the_seed_alone_and_stay_as_they_were_at_the_start(server):
    project = pairs(list(map(pair, range(10))))
    planned = plan(project, "chosen")
    assert len(shown(planned)) == 2
    assert shown(plan(project, ALL, limit=1)) == shown(planned) != shown(plan(project, "chosen", seed=1))
    first = shown(planned)[0]
    assert first not in shown(plan(project, "chosen", without=(first,)))

    experiment = start_experiment(planned)
    edit(first, "context", "Rewritten")
    run_to_end(experiment.job)
    assert {one.body["messages"][1]["content"] for one in server.requests} == {f"Message: Post {first}"}
    assert plan(project, "chosen").reused == 0
    with pytest.raises(InputError, match="10 pairs that share no thread or text, too few for 11"):
        with_examples(project, 11, "chosen")


def test_a_chosen_label_is_kept_apart_from_the_reply_and_survives_export_and_import(server):
    server.respond = lambda request: completion("Relation: RESULT\nChildren get bullied.")
    rows = list(map(pair, range(3)))
    project = pairs(rows)
    run(project, "chosen given")
    assert set(Output.objects.values_list("text", "words")) == {("Children get bullied.", 3)}
    assert [one.details.get("chosen") for one in Output.objects.filter(condition="chosen")] == [
        {"relation": "RESULT"}
    ] * 2

    other = of_type("discourse", "other")
    team.add_rows(other, rows)
    other.refresh_from_db()
    columns, exported = outputs_table(project)
    exported = list(exported)
    assert columns[-3:] == ["chosen:relation", "given:relation", "written"]
    data = b"".join(write_table(columns, exported, "csv"))
    import_outputs(other, read_table(io.BytesIO(data), "outputs.csv"), {})
    assert list(outputs_table(other)[1]) == exported


def test_a_reply_goes_stale_with_its_post_or_when_its_pair_is_no_longer_one(server):
    project = pairs(list(map(pair, range(4))))
    first, second, _ = (one.item.key for one in run(project, "baseline").outputs.all())
    assert not stale_ids(project, current_outputs(project))
    edit(first, "context", "Another post")
    team.give_gold(project, lambda item: {"pair": "NO"} if item.key == second else true_pair(item), "again")
    stale = Output.objects.filter(pk__in=stale_ids(project, current_outputs(project)))
    assert {one.item.key for one in stale} == {first, second}


def test_a_hateful_turn_is_answered_after_the_turns_before_it_and_the_next_is_its_reference(server):
    project = of_type("persuasion")
    said = [("HS", "Hate 0"), ("CN", "Counter 1"), ("HS", "Hate 2"), ("HS", "Hate 3"), ("CN", "Counter 4")]
    rows = [
        {"id": str(turn), "language": "en", "thread": "t", "turn": turn, "speaker": who, "text": text}
        for turn, (who, text) in enumerate(said)
    ]
    team.add_rows(project, rows)
    project.refresh_from_db()
    run(project, "dialogue alone")
    found = {one.item.key: one.reference for one in Output.objects.filter(condition="dialogue")}
    assert found == {"0": "Counter 1", "2": "", "3": "Counter 4"}
    sent = {one.body["messages"][-1]["content"] for one in server.requests}
    assert {"Earlier turn: Hate 0\nEarlier turn: Counter 1\nMessage: Hate 2", "Message: Hate 2"} <= sent

    team.give_gold(
        project, lambda item: {"role": "HATE" if item.key == "1" else "COUNTERSPEECH", "mode": "NONE"}
    )
    assert [one.item for one in plan(project, "dialogue").subjects] == [Item.objects.get(key="1")]


def test_any_project_can_have_examples_and_a_chosen_label(project, lead, server):
    rows = [{"id": str(n), "language": "en", "text": f"Hate {n}", "reference": f"Reply {n}"} for n in (0, 1)]
    team.add_rows(project, [*rows, {"id": "twin", "language": "en", "text": "hate 0."}])
    team.give_gold(project, team.yes())
    api, own = Caller(lead), {"name": "own", "few_shot": True, "chooses": "scope"}
    assert "never asks for “Scope:”" in api.post("conditions/", 400, **own)["detail"]
    assert api.post("conditions/", 400, **own | {"chooses": "traits"})["field"] == "chooses"
    assert api.post("conditions/", 201, **own, system="Begin with {{ choice.heading }}:")["strips"]
    assert api.send("patch", "conditions/own/", 200, {"description": "Mine"})["chooses"] == "scope"

    planned = next(one for seed in range(9) if shown(one := plan(project, "own", seed=seed)) == ["0"])
    assert reasons(planned) == {AN_EXAMPLE: ["0"], AKIN: ["twin"]}
    asked = {"models": ["lab"], "conditions": ["own"], "seed": planned.design.seed, "dry_run": True}
    assert api.post("experiments/", **asked)["prompts"][0]["examples"] == [
        {"item": "0", "user": "Message: Hate 0", "assistant": "Scope: MAJORITY\nReply 0"}
    ]
    assert (
        api.post("experiments/", 400, **asked | {"conditions": ["A"], "examples": 1})["field"] == "examples"
    )


def test_the_pages_show_the_examples_the_post_and_the_label(client, server):
    server.respond = lambda request: completion("Relation: RESULT\nNot so.")
    project = pairs(list(map(pair, range(3))))
    client.force_login(team.member(project, "lead", "lead"))
    form = client.get("/p/study/experiments/new/").context["form"]
    assert form["conditions"].value() == ALL.split()
    typed = {name: value for name in form.fields if (value := form[name].value()) not in (None, False)}
    typed |= {"models": ["lab"], "examples": 2, "seed": 0, "sample_seed": 0}
    preview = client.post("/p/study/experiments/new/", typed)
    assert "2 examples" in preview.text
    address = client.post(
        "/p/study/experiments/new/", typed | {"start": preview.context["preview"]["digest"]}
    ).url
    run_to_end(project.jobs.get(kind="generate"))
    assert "from the gold as it was at the start" in client.get(address).text
    page, output = client.get("/p/study/outputs/").text, Output.objects.get(condition="chosen")
    assert f">Post {output.item.key}<" in page
    assert "chose RESULT" in page
    assert "As written" in client.get(output.get_absolute_url()).text

    job = trials.try_message(project, "lab", "Typed", "en", {}, Sampling())
    run_to_end(job)
    job.refresh_from_db()
    assert {name: job.result["chosen"][name] for name in ("text", "chosen", "examples")} == {
        "text": "Not so.",
        "chosen": {"relation": "RESULT"},
        "examples": 1,
    }
    assert list(conditions.conditions_of(project)) == ALL.split()


def test_conditions_that_use_none_of_this_keep_their_fingerprints(project, server):
    """Or the replies in existing projects would all be generated again."""
    assert fingerprint([one.as_json() for one in builtin_conditions().values()]) == "7d06729f9818d2a92496"
    team.add_items(project, 1)
    output = run(project).outputs.get()
    order = plan(project).cells[0].orders[0]
    common = [
        ["lab", "served", "other"],
        {name: float(value) for name, value in vars(Sampling(max_new_tokens=8)).items()},
    ]
    basis, prompt = fingerprint(output.message, {}), order.prompt
    assert output.fingerprint == fingerprint(
        common, output.item_id, "A", basis, prompt.system, prompt.user, prompt.seed
    )
