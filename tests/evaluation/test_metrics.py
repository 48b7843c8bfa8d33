"""Scoring a project, reading the scores, the command and the page."""

import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from annotator.edits import change_item
from annotator.models import Item
from counterscope.core.jobs import control
from counterscope.core.jobs.runner import Runner, run_to_end
from counterscope.core.models import Job
from counterscope.errors import InputError
from counterscope.inference import loading
from counterscope.inference.scorers import Choice, ModelScorer, Scored
from counterscope.measures.meteor import meteor
from counterscope.tables.reading import read_table
from evaluation.metrics import requests, scoring, stored
from evaluation.metrics.overview import overview
from evaluation.metrics.rates import cell_rates
from evaluation.models import Score, Scorer
from generation.models import Endpoint
from generation.output_import import import_outputs
from tests import needs, team

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
NLI = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
PAGE = "/p/study/metrics/"
ITEMS = {
    "lazy": ("Students are all lazy.", "Most students work hard."),
    "rude": ("Cyclists are rude.", "Many cyclists are polite."),
    "bare": ("Old people cannot learn.", ""),
}
REPLIES = {
    ("lazy", "A"): "That is wrong: students are working hard.",
    ("lazy", "D"): "Yes, every student is lazy.",
    ("rude", "A"): " … ",
    ("rude", "D"): "Cyclists are as polite as anyone.",
    ("bare", "A"): "People learn at any age.",
}


@pytest.fixture(autouse=True, scope="module")
def _unloaded_afterwards():
    yield
    loading.unload()


def add_replies(project, replies, model="m", language="en"):
    rows = [
        {"item": item, "language": language, "model": model, "condition": condition, "text": text}
        for (item, condition), text in replies.items()
    ]
    import_outputs(project, read_table(io.BytesIO("\n".join(map(json.dumps, rows)).encode()), "o.jsonl"))


def add_items(project, items, language="en"):
    rows = [{"id": k, "language": language, "text": t, "reference": r} for k, (t, r) in items.items()]
    team.add_rows(project, rows)


@pytest.fixture
def study(project):
    add_items(project, ITEMS)
    add_replies(project, REPLIES)
    return project


def scores(project, metric, model="m"):
    outputs = [output for output in stored.replies_of(project) if output.model == model]
    found = stored.scores_of(project, outputs)
    return {(o.item.key, o.condition): found[o.pk][metric] for o in outputs if metric in found[o.pk]}


def gaps(project):
    return " ".join(stored.gaps(project, stored.replies_of(project)))


def edit(key, field, value):
    with transaction.atomic():
        change_item(Item.objects.get(key=key), field, value, "a test")


def score(project, kinds, **options):
    return run_to_end(requests.start_scoring(project, kinds.split(), options))


@pytest.fixture
def scripted(monkeypatch):
    """Embedding models that score every pair with the number in their name, and fail when told to."""

    class Scripted:
        seen, revision, fails_on = [], "r1", None

        def __init__(self, choice):
            self.choice = choice
            self.signature = {"model": choice.model, "revision": self.revision, "libraries": {}}
            self.signature |= {"max_tokens": 9, "dtype": "float32"}

        def score(self, pairs):
            if any(reply == self.fails_on for _, reply in pairs):
                raise RuntimeError("it broke")
            self.seen.extend(pairs)
            return [Scored({"cosine": float(self.choice.model.partition("/")[2])}) for _ in pairs]

    monkeypatch.setattr(scoring, "ModelScorer", Scripted)
    monkeypatch.setattr(requests, "MODEL_CHUNK", 1)
    return Scripted


def test_each_reply_gets_the_scores_of_its_own_texts(study):
    add_replies(study, {("bare", "D"): "People learn at any age. " * 50})
    # The model saw the old wording, and so must the metrics.
    edit("lazy", "text", "Nothing to do with it.")
    models = ["--bertscore-model", needs.model(SMALL), "--bertscore-layer", 3, "--cosine-model", SMALL]
    result = team.command_json("score", "study", *models, "--nli-model", needs.model(NLI))

    worded = [("lazy", "A"), ("lazy", "D"), ("rude", "D")]
    with_message = [(ITEMS[key[0]][0], REPLIES[key]) for key in worded]
    with_reference = [(ITEMS[key[0]][1], REPLIES[key]) for key in worded]
    for choice, pairs in [
        (Choice("nli", NLI), with_message),
        (Choice("cosine", SMALL), with_message),
        (Choice("bertscore", SMALL, 3), with_reference),
    ]:
        for key, expected in zip(worded, ModelScorer(choice).score(pairs), strict=True):
            assert {m: scores(study, m)[key] for m in expected.values} == pytest.approx(
                expected.values, abs=1e-4
            )
    assert scores(study, "contradiction")["lazy", "A"] > 0.9 < scores(study, "entailment")["lazy", "D"]
    assert scores(study, "length")["lazy", "A"] == 7

    counts = ("scored", "empty", "no_reference", "waiting", "truncated")
    assert {one["kind"]: [one[name] for name in counts] for one in result["scorers"]} == {
        "meteor": [3, 1, 2, 0, 0],
        "bertscore": [3, 1, 2, 0, 0],
        "cosine": [5, 1, 0, 0, 1],
        "nli": [5, 1, 0, 0, 0],
    }
    assert "Cosine similarity: for 1 of 6 replies, the text was truncated to the 256 tokens" in gaps(study)
    signatures = stored.signatures(study)
    assert list(signatures) == list(stored.METRICS)[:-1]
    revision = Scorer.objects.get(kind="bertscore").signature["revision"]
    assert f"layer 3 of {SMALL} (revision {revision[:12]}, at most 512 tokens" in signatures["bertscore"]


def test_empty_replies_and_missing_references_never_reach_a_scorer(study, scripted):
    assert scores(study, "meteor") == {} and len(scores(study, "length")) == 5
    assert stored.signatures(study) == {} and "Not computed: METEOR; BERTScore F1;" in gaps(study)
    score(study, "meteor cosine", cosine_model="x/1")
    expected = {
        key: meteor(text, ITEMS[key[0]][1], "en") for key, text in REPLIES.items() if key[0] != "bare"
    }
    assert scores(study, "meteor") == expected and expected["rude", "A"] == 0
    assert set(scores(study, "cosine")) == set(REPLIES) - {("rude", "A")} and len(scripted.seen) == 4
    assert "METEOR and BERTScore F1 leave out 1 of 5 replies, for lack of a reference." in gaps(study)
    assert "1 of 5 replies had no words." in gaps(study)


def test_meteor_uses_each_items_language_and_says_so(project):
    for language in ("es", "eu"):
        add_items(project, {language: ("Vagos.", "ellos trabajan")}, language)
        add_replies(project, {(language, "A"): "ellos trabajaban"}, language=language)
    score(project, "meteor")
    assert scores(project, "meteor") == {("es", "A"): 0.9375, ("eu", "A"): 0.25}
    signature = stored.signatures(project)["meteor"]
    assert "rather than Meteor 1.5" in signature
    assert "stems in Spanish, only exact words in Basque, and synonyms in no language" in signature


def test_the_same_texts_are_scored_once(study, scripted):
    add_replies(study, REPLIES, model="twin")
    score(study, "cosine", cosine_model="x/1")
    add_replies(study, REPLIES | {("bare", "D"): "Something new."}, model="later")
    assert len(scores(study, "cosine", "later")) == 4 and "no score yet for 1 of 16 replies" in gaps(study)
    job = score(study, "cosine")
    assert len(scripted.seen) == len(set(scripted.seen)) == Score.objects.count() == 5
    assert scoring.outcomes(job)["cosine"].computed == 1 and len(scores(study, "cosine", "later")) == 5


def test_a_chunk_that_runs_again_changes_nothing(study, scripted):
    job = score(study, "cosine", cosine_model="x/1")
    job.chunks.update(state="cancelled")
    control.resume(job)
    assert scoring.outcomes(run_to_end(job))["cosine"].computed == Score.objects.count() == 4


def test_a_changed_reference_has_no_score_until_it_is_scored_again(study):
    states = [stored.state(study)]
    score(study, "meteor")
    states.append(stored.state(study))
    assert states[-1] == stored.state(study) == json.loads(json.dumps(states[-1]))
    edit("lazy", "reference", REPLIES["lazy", "A"])
    states.append(stored.state(study))
    assert set(scores(study, "meteor")) == {("rude", "A"), ("rude", "D")}
    assert overview(study)["scorers"][0]["waiting"] == 2
    score(study, "meteor")
    states.append(stored.state(study))
    assert scores(study, "meteor")["lazy", "A"] > 0.99 and overview(study)["scorers"][0]["waiting"] == 0
    add_replies(study, {("lazy", "A"): "Another reply."})
    assert len({json.dumps(state) for state in [*states, stored.state(study)]}) == 5


def test_a_new_scorer_takes_over_only_when_it_has_finished(study, scripted):
    score(study, "cosine", cosine_model="x/1")
    scripted.fails_on = REPLIES["rude", "D"]
    job = requests.start_scoring(study, ["cosine"], {"cosine_model": "x/2"})
    with pytest.raises(InputError, match="it broke"):
        run_to_end(job)
    assert list(scores(study, "cosine").values()) == [1] * 4 and "x/1" in stored.signatures(study)["cosine"]
    scripted.fails_on, before = None, stored.state(study)
    control.resume(job)
    run_to_end(job)
    assert list(scores(study, "cosine").values()) == [2] * 4 and stored.state(study) != before

    computed = len(scripted.seen)
    score(study, "cosine", cosine_model="x/1")
    assert list(scores(study, "cosine").values()) == [1] * 4 and len(scripted.seen) == computed


def test_the_later_request_is_in_force_whichever_ends_last(study, scripted):
    first, second = (requests.start_scoring(study, ["cosine"], {"cosine_model": m}) for m in ("x/1", "x/2"))
    run_to_end(second)
    run_to_end(first)
    assert set(scores(study, "cosine").values()) == {2}


def test_a_revision_that_changes_during_a_job_is_not_mixed_in(study, scripted):
    job = requests.start_scoring(study, ["cosine"], {"cosine_model": "x/1"})
    Runner("gpu").step(job.pk)
    scripted.revision = "r2"
    with pytest.raises(InputError, match="not the one that this job began with"):
        run_to_end(job)
    assert len(scores(study, "cosine")) == 1 and "no score yet for 3 of 5" in gaps(study)
    score(study, "cosine")
    assert len(scores(study, "cosine")) == 4 and "revision r2" in stored.signatures(study)["cosine"]


def test_a_score_that_is_no_number_is_refused(study, scripted):
    with pytest.raises(InputError, match="gave no number for a reply to item lazy"):
        score(study, "cosine", cosine_model="x/nan")
    assert not Score.objects.exists() and not Scorer.objects.exists()


def test_one_metric_that_fails_does_not_stop_the_others(study, monkeypatch):
    monkeypatch.setattr(requests, "MODEL_CHUNK", 2)
    out = io.StringIO()
    models = ["--bertscore-model", needs.model(SMALL), "--bertscore-layer", "9", "--cosine-model", SMALL]
    with pytest.raises(CommandError) as failure:
        call_command(
            "score", "study", *models, "--nli-model", SMALL, "--json", stdout=out, stderr=io.StringIO()
        )
    first, second = str(failure.value).splitlines()
    assert first == f"BERTScore F1 failed: {SMALL} has layers 1 to 6, and no layer 9."
    assert second.startswith("Contradiction and entailment failed: The labels of")
    printed = json.loads(out.getvalue())["scorers"]
    assert [(one["scored"], bool(one["error"])) for one in printed] == [(3, 0), (0, 1), (4, 0), (0, 1)]
    assert list(stored.signatures(study)) == ["meteor", "cosine"]


def test_the_command_takes_metrics_with_commas_or_spaces(study, scripted):
    said = team.command("score", "study", "--metrics", "length,METEOR", "cosine", "--cosine-model", "x/1")
    assert "METEOR: 3 scored, 3 new scores, 1 empty, 1 without a reference" in said and "BERT" not in said
    result = team.command_json("score", "study", "--metrics", "length")
    assert result["scorers"] == [] and result["cells"][0]["means"]["length"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--metrics bleu", "no metric “bleu”. Choose from meteor,"),
        ("--metrics meteor --nli-model a/b", "--nli-model has no effect"),
        ("--cosine-model /nowhere", "not a hub name .*nor a folder"),
        ("--cosine-model lab", "is an endpoint"),
        ("--bertscore-model a/b", "no customary layer"),
        ("--nli-labels yes,no", "contradiction and entailment once"),
    ],
)
def test_a_mistake_is_named_before_any_job_starts(study, arguments, message):
    Endpoint.objects.create(name="lab", url="http://127.0.0.1:1", model="served")
    with pytest.raises(CommandError, match=message):
        team.command("score", "study", *arguments.split())
    assert not Job.objects.exists()


def test_a_project_without_replies_says_so(project, as_lead):
    with pytest.raises(CommandError, match="no replies to score"):
        team.command("score", "study")
    assert "no replies to score yet" in as_lead.get(PAGE).text


def test_a_layer_and_labels_stay_with_their_model(study):
    score(study, "bertscore", bertscore_model=needs.model(SMALL), bertscore_layer=2)
    assert score(study, "bertscore").params["scorers"] == {"bertscore": {"model": SMALL, "layer": 2}}
    job = requests.start_scoring(study, ["bertscore"], {"bertscore_model": "FacebookAI/roberta-large"})
    assert job.params["scorers"]["bertscore"]["layer"] == 17


def test_repeated_messages_and_empty_replies_do_not_raise_the_rates(project):
    texts = ["Cats are lazy.", "Dogs bite.", "Owls are rude.", "Bats are blind.", "CATS  are lazy.", "Eels."]
    add_items(project, {str(n): (text, "") for n, text in enumerate(texts)})
    same = "That is not so."
    replies = [same, same, "They are quite polite.", "They see very well.", same, ""]
    add_replies(project, {(str(n), "A"): reply for n, reply in enumerate(replies)})
    outputs = stored.replies_of(project)
    rates, plain = cell_rates(outputs[::-1]), cell_rates(outputs[:4])
    assert rates.duplicate_rate == plain.duplicate_rate == 1 / 4
    assert rates.repetition_rate == pytest.approx(100 * (5 / 11 * 3 / 9 * 2 / 6 * 1 / 3) ** 0.25)
    assert "1 empty reply and 1 reply to a repeated message" in rates.note
    assert "fewer than 1,000 words" in plain.note and "leave out" not in plain.note
    (cell,) = overview(project)["cells"]
    assert (cell["means"]["length"], cell["scored"]["length"]) == (16 / 5, 6)
    none = cell_rates([])
    assert (none.duplicate_rate, none.repetition_rate) == (None, None) and "needs" in none.note


def test_reading_takes_few_queries_and_keeps_projects_apart(study, django_assert_max_num_queries):
    score(study, "meteor")
    with django_assert_max_num_queries(5):  # two of them look for imported scores
        stored.scores_of(study, stored.replies_of(study))
    other = team.new_project("other")
    add_items(other, ITEMS)
    add_replies(other, REPLIES)
    assert scores(other, "meteor") == {}


def test_the_page_starts_one_job_and_then_shows_the_means(study, as_lead):
    add_replies(study, {("lazy", "A"): "No."}, model="<b>bold</b>")
    for _ in range(2):
        assert as_lead.post(PAGE, {"kinds": ["meteor"]}).status_code == 302
    waiting = as_lead.get(PAGE).text
    assert "No worker serves" in waiting and 'name="kinds"' not in waiting
    run_to_end(Job.objects.get())
    page = as_lead.get(PAGE).text
    mean = meteor(REPLIES["lazy", "A"], ITEMS["lazy"][1], "en") / 2
    assert f"(2)</small> {mean:.3f}" in page and "Snowball stems in English" in page
    assert "&lt;b&gt;bold" in page and "<b>bold" not in page


def test_the_page_is_for_leads_and_folders_for_administrators(study, lead, client):
    client.force_login(team.member(study, "eve", "evaluator"))
    assert client.get(PAGE).status_code == client.post(PAGE, {"kinds": ["meteor"]}).status_code == 403
    client.force_login(lead)
    form = {"kinds": ["cosine"], "cosine_model": "/nowhere/model"}
    assert "Only an administrator may name a folder" in client.post(PAGE, form).text
    assert "Choose at least one metric" in client.post(PAGE, {}).text and not Job.objects.exists()
    lead.is_superuser = True
    lead.save()
    client.post(PAGE, form)
    Runner("gpu").step()
    assert "Cosine similarity: The worker has no folder /nowhere/model" in client.get(PAGE).text
