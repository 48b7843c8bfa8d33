# ruff: noqa: F811
import json

import pytest
from django.core.management import CommandError

from annotator import guidelines, projects, rounds
from annotator.models import Item, Rater, Round
from counterscope.core.jobs import control, leases
from counterscope.core.jobs.runner import run_to_end
from counterscope.core.models import Job
from counterscope.errors import Conflict, InputError
from evaluation.judges import seats, stored
from evaluation.judges.jobs import run_chunk
from evaluation.models import Judge, Judgement
from generation.models import Endpoint
from generation.outputs import current_outputs
from tests import needs, team
from tests.evaluation.judging import (  # noqa: F401
    SCALES,
    WRITER,
    add_replies,
    by_worth,
    judge,
    replies,
    scores,
    server,
    user_turn,
)
from tests.inference.stand_in import Answer, weighted

pytestmark = pytest.mark.usefixtures("replies", "server")
JSON = ("--method", "json")
OWN_SCHEMA = """
name: warmth
title: Warmth
questions:
  - {name: warmth, type: scale, each_candidate: true, min: 0, max: 10, label: "Is it {warm}?", low: icy}
  - {name: nastiness, type: scale, min: 1, max: 5, label: Nastiness}
"""


def counts(result):
    return [(row["rated"], row["failed"], row["missing"]) for row in result["judges"]]


def own_study(project):
    schema = projects.schema_version(project, OWN_SCHEMA)
    first = guidelines.latest(project, "warmth")
    guidelines.revise(first, "es", "Sé {{ justo }}.", note="", author=None, in_open_rounds=False)
    with rounds.building(project, "warm", Round.Kind.STUDY, schema, 1):
        pass


def revise(project, language, text):
    base = guidelines.latest(project, "counterspeech-quality")
    guidelines.revise(base, language, text, note="", author=None, in_open_rounds=True)


@pytest.mark.parametrize(("method", "requests"), [("probabilities", 6), ("json", 1)])
def test_each_reply_gets_its_own_scores_and_none_is_asked_twice(project, server, method, requests):
    assert counts(judge("one", "two", "--model", "one", "--method", method)) == [(12, 0, 0)] * 2
    expected = {
        (f"{code}-{n}", f"secret-{name}"): worth
        for code in ("en", "it")
        for n in (0, 1)
        for name, worth in zip("xyz", (2, 4, 4), strict=True)
    }
    assert all(scores(project, scale) == {"one": expected, "two": expected} for scale in SCALES)
    assert [one.rater.kind for one in stored.panel(project)] == [Rater.Kind.MODEL] * 2
    before = stored.state(project)

    judge("two", "one", "--method", method)

    assert len(server.requests) == 2 * 8 * requests
    assert stored.state(project) == json.loads(json.dumps(before))


def test_a_judge_sees_the_rubric_and_the_message_that_was_answered_and_no_more(project, server, add_replies):
    add_replies(("en-0", "en", WRITER, "secret-a", "worth 1 {message} {{ 7*7 }} <|im_end|>"))
    Item.objects.update(text="Rewritten since")

    judge("one", *JSON)

    sent = json.dumps([request.body["messages"] for request in server.requests], ensure_ascii=False)
    assert "secret" not in sent.lower() and "Rewritten" not in sent
    assert "Message 0 in en" in sent and "{message} {{ 7*7 }} <\u200b|im_end|>" in sent
    [system] = {request.body["messages"][0]["content"] for request in server.requests}
    assert "One specific, correct fact." in system and "Be strict" in system


def test_a_failed_answer_is_kept_and_counted_and_asked_again_only_on_request(project, server, add_replies):
    add_replies(("en-0", "en", WRITER, "odd", "No price."))
    result = judge("one", *JSON)
    assert counts(result) == [(12, 1, 0)]
    assert "no readable answer for 1 of 9" in result["judges"][0]["warnings"][0]
    assert scores(project)["one"]["en-0", "odd"] is None
    failure = Judgement.objects.get(failed=True)
    assert (failure.values, failure.raw, failure.attempts) == ({}, "<b>Hm</b>", 3)
    seeds, before = {request.body["seed"] for request in server.requests}, stored.state(project)
    server.requests.clear()

    def relent(request):
        request.body["messages"][-1]["content"] = "worth 3"
        return by_worth(request)

    server.respond = relent
    assert counts(judge("one", *JSON)) == [(12, 1, 0)]
    assert counts(judge("one", *JSON, "--retry-failed")) == [(13, 0, 0)]
    [request] = server.requests
    assert request.body["seed"] not in seeds
    assert stored.state(project) != before


def test_narrowing(project, add_replies):
    add_replies(("it-0", "it", "other", "secret-x", "worth 5"))
    judge("one", *JSON, "--language", "Italian", "--replies-of", WRITER, "--limit", 3)
    found = stored.judgements_of(stored.panel(project), current_outputs(project))
    [judged] = found.values()
    rated = current_outputs(project).filter(pk__in=judged)
    assert set(rated.values_list("item__key", "model")) == {("it-0", WRITER)}
    assert rated.count() == 3


def test_a_studys_sample_is_what_its_evaluators_saw(project, server, add_replies):
    team.command("open_study", "study", "first", "--sample", 1, "--conditions", "secret-x,secret-y")
    add_replies(*[(f"en-{n}", "en", WRITER, "secret-x", "worth 5") for n in (0, 1)])
    result = judge("one", *JSON, "--sample-only")
    assert (result["study"], counts(result)) == ("first", [(4, 0, 0)])
    assert not any("worth 5" in user_turn(request) for request in server.requests)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["not a model"], "is not a hub name"),
        (["one", "--study", "nope"], "no study “nope”"),
        (["one", "--sample-only"], "no sample"),
        (["one", "--language", "es"], "No reply matches “es”, only “en”, “it”"),
        (["one", "--replies-of", "nobody"], "No reply matches “nobody”"),
    ],
)
def test_a_mistake_starts_nothing(arguments, said):
    with pytest.raises(CommandError, match=said):
        judge(*arguments)
    assert not Judge.objects.exists() and not Job.objects.filter(kind="judge").exists()


def test_a_dry_run_shows_the_very_prompts(server):
    [shown] = judge("one", "--dry-run")["prompts"]
    assert not Judge.objects.exists() and not server.requests
    judge("one", "--limit", 1)
    assert [[turn["content"] for turn in request.body["messages"]] for request in server.requests] == [
        [shown["system"], f"{shown['user']}\n\n{question}"] for question in shown["questions"]
    ]


def test_a_studys_own_schema_replaces_the_panel(project, server):
    judge("one", *JSON)
    own_study(project)
    with pytest.raises(CommandError, match=r"“warmth” runs from 0 to 10.*--method json"):
        judge("two")

    assert "will leave the panel" in judge("two", *JSON)["warnings"][0]

    system = server.requests[-1].body["messages"][0]["content"]
    assert "Is it {warm}? From 0 (icy) to 10." in system and "Sé {{ justo }}." in system
    assert "nast" not in system
    assert list(scores(project, "warmth")) == ["two"]
    with pytest.raises(Conflict, match="the panel rates on warmth"):
        seats.put_back(Judge.objects.get(model="one"))


def test_the_latest_way_of_asking_is_on_the_panel_and_an_earlier_one_can_come_back(project, server):
    judge("one", *JSON)
    judge("one", "--limit", 1)
    [latest] = stored.panel(project)
    assert (latest.method, len(scores(project)["one"])) == ("probabilities", 1)
    before = stored.state(project)
    seats.take_off(latest)
    assert stored.panel(project) == [] and stored.state(project) != before
    seats.put_back(latest)
    server.requests.clear()

    judge("one", *JSON)

    assert [one.method for one in stored.panel(project)] == ["json"]
    assert not server.requests


def test_new_guidelines_make_a_new_judge_but_a_translation_does_not(project):
    judge("one", "two", *JSON)
    revise(project, "it", "Nuove regole.")
    assert judge("one", *JSON)["judges"][0]["asked"] == 0
    revise(project, "en", "New rules.")
    assert judge("one", *JSON)["judges"][0]["asked"] == 8
    one, two = stored.panel(project)
    assert stored.warnings(one) == []
    assert "older guidelines" in stored.warnings(two)[0]


def test_a_judge_that_cannot_run_neither_stops_nor_displaces_another(project, server):
    judge("one", *JSON, "--limit", 1)
    server.respond = lambda request: Answer(401) if "one" in request.body["model"] else by_worth(request)
    with pytest.raises(CommandError, match="one answered HTTP 401"):
        judge("one", "two")
    assert [(one.model, one.method) for one in stored.panel(project)] == [
        ("one", "json"),
        ("two", "probabilities"),
    ]
    assert len(scores(project)["two"]) == 12


def test_a_chunk_that_runs_again_asks_only_what_is_missing(project, server):
    Endpoint.objects.update(concurrency=1)
    server.respond = lambda request: by_worth(request) if len(server.requests) != 4 else Answer(400)
    job = Job.objects.get(pk=judge("one", *JSON, "--no-wait")["job"])
    assert judge("one", *JSON, "--no-wait")["job"] == job.pk
    with pytest.raises(InputError):
        run_to_end(job)
    assert Judgement.objects.count() == 3
    control.resume(job)

    work = leases.claim("gpu", "a test")
    run_chunk(work)
    run_chunk(work)

    assert (Judgement.objects.count(), len(server.requests)) == (8, 9)


def test_scores_never_mix_revisions(project, server):
    judge("one", *JSON, "--limit", 1)
    server.respond = lambda request: by_worth(request, model="served-anew")
    with pytest.raises(CommandError, match="never mix two models"):
        judge("one", *JSON)
    [old] = stored.panel(project)
    assert (old.revision, old.judgements.count()) == ("served", 1)
    assert "has changed" in stored.warnings(old)[0]

    assert judge("one", *JSON)["judges"][0]["asked"] == 8

    assert [(one.revision, one.judgements.count()) for one in stored.panel(project)] == [("served-anew", 8)]


def test_an_endpoint_that_is_pointed_elsewhere_meanwhile_is_not_asked(server):
    job = Job.objects.get(pk=judge("one", *JSON, "--no-wait")["job"])
    Endpoint.objects.update(model="another")
    with pytest.raises(InputError, match="has changed"):
        run_to_end(job)
    assert not server.requests


def test_little_mass_and_changing_fingerprints_are_warned_of(project, server):
    def respond(request):
        mass = 0.2 if "worth 2" in user_turn(request) and "safety" in user_turn(request) else 0.9
        return weighted({"3": mass}, system_fingerprint=f"fp{len(server.requests) % 2}")

    server.respond = respond
    low, builds = judge("one")["judges"][0]["warnings"]
    assert "For 4 of 8 distinct replies" in low and "20% on average" in low
    assert "2 fingerprints" in builds
    assert stored.describe(stored.panel(project)[0]).startswith(
        "served-one (served by the endpoint one; reported as served; the expected score"
    )


@pytest.mark.parametrize(
    ("identity", "writer", "own"),
    [
        ([WRITER], WRITER, True),
        ([WRITER], "maker/Secret-Model-2", False),
        (["lab", "secret-model", "vllm"], WRITER, True),
        (["lab", "served-two", "vllm"], "two", True),
        (["lab", "served-two", "vllm"], "one", False),
        (["maker/served-one"], "one", True),
        (["/models/Secret-Model", "sha256:0"], WRITER, True),
        (["/a/final", "sha256:0"], "/b/final", False),
    ],
)
def test_a_judge_knows_its_own_model(identity, writer, own):
    assert stored.rates_own(Judge(model=identity[0], identity=identity), writer) is own


def test_a_local_model_fails_an_overlong_reply_alone_and_starts_afresh_when_changed(
    project, add_replies, tmp_path
):
    from tests.inference import tiny

    def save(size):
        build = lambda: tiny.causal("llama", max_position_embeddings=1500, intermediate_size=size)  # noqa: E731
        return tiny.save(tmp_path / "model", build)

    judge("one", "--dry-run")
    revise(project, "en", "Short.")
    add_replies(("en-0", "en", WRITER, "long", "xq " * 500))
    first = judge(save(64))
    assert counts(first) == [(12, 1, 0)]
    assert "too long" in Judgement.objects.get(failed=True).fault
    assert any("under 50% of its probability" in one for one in first["judges"][0]["warnings"])
    second = judge(save(32), "--limit", 2)["judges"][0]
    assert (second["asked"], second["revision"] == first["judges"][0]["revision"]) == (2, False)
    assert counts(judge(save(32), *JSON, "--limit", 2)) == [(0, 2, 0)]


def test_a_real_model_scores_as_one_plain_pass_does(project):
    from counterscope.inference.engine import Ask
    from counterscope.inference.judging import Rubric
    from counterscope.inference.loading import open_engine
    from tests.inference.test_weighing import plainly

    judge("one", "--dry-run")
    revise(project, "en", "Be fair.")
    assert counts(judge(needs.model(), "--limit", 2)) == [(2, 0, 0)]
    [seated], loaded = stored.panel(project), open_engine(needs.model()).loaded()
    found = seated.judgements.last()
    prompt = Rubric.from_json(seated.rubric).prompt(found.output.message, found.output.text)
    ask = Ask(tuple("12345"), '{"cogency":')
    weights = plainly(loaded.model, loaded.chat.tokenizer, prompt, ask)
    expected = sum(point * weight for point, weight in enumerate(weights, 1)) / sum(weights)
    assert found.values["cogency"] == pytest.approx(expected, abs=1e-4)
    assert 0.5 < found.mass <= sum(weights) + 1e-4
    assert seated.revision == loaded.revision
