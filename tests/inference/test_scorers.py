"""Each model scorer against its reference implementation, on real models, and what it refuses."""

import json

import pytest

from counterscope.errors import InputError
from counterscope.inference import loading
from counterscope.inference.scorers import Choice, ModelScorer
from counterscope.inference.scorers.choices import LAYERS
from tests import needs

needs.library("transformers")

import torch  # noqa: E402
import transformers  # noqa: E402

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
MBERT = "google-bert/bert-base-multilingual-cased"
MPNET = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
NLI = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
PAIRS = [
    ("Students are all lazy.", "That is not true: most students work hard, and many have a job as well."),
    ("Los estudiantes son unos vagos.", "  No es cierto.\n"),
    ("Gli studenti sono tutti pigri.", "Sì, gli studenti sono pigri."),
    ("Students are all lazy.", "Students are all lazy."),
]
LONG = ("Students are all lazy.", "Many of them work at night. " * 90)


@pytest.fixture(autouse=True, scope="module")
def _on_the_cpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COUNTERSCOPE_DEVICE", "cpu")
        patch.setenv("COUNTERSCOPE_DTYPE", "bfloat16")  # which scorers must not follow
        yield
    loading.unload()


def values(results, metric):
    return [result.values[metric] for result in results]


def saved_copy(folder, model_class=transformers.AutoModel, change=lambda model: None, **config):
    """The small model's first layer, as a folder."""
    model = model_class.from_pretrained(needs.model(SMALL), num_hidden_layers=1, **config)
    with torch.no_grad():
        change(model)
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(SMALL).save_pretrained(folder)
    return str(folder)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "layer", "pairs"),
    [
        (MBERT, None, PAIRS),
        (SMALL, 4, [*PAIRS, LONG, LONG[::-1]]),
        pytest.param("FacebookAI/roberta-base", None, [*PAIRS, LONG], marks=pytest.mark.slow),
    ],
)
def test_bertscore_equals_the_bert_score_package(name, layer, pairs):
    needs.library("bert_score")
    import bert_score

    scorer = ModelScorer(Choice("bertscore", needs.model(name), layer))
    results, (references, replies) = scorer.score(pairs), map(list, zip(*pairs, strict=True))
    layer = layer or bert_score.utils.model2layers[name.partition("/")[2]]
    _, _, expected = bert_score.score(replies, references, model_type=name, num_layers=layer, device="cpu")
    assert values(results, "bertscore") == pytest.approx(expected.tolist(), abs=1e-5)
    assert [result.truncated for result in results] == [LONG[1] in pair for pair in pairs]
    signature = scorer.signature
    assert (signature["model"], signature["layer"], signature["max_tokens"]) == (name, layer, 512)
    assert len(signature["revision"]) == 40 and signature["dtype"] == "float32"


def test_the_customary_layers_are_those_of_bert_score():
    needs.library("bert_score")
    from bert_score.utils import model2layers

    assert {name: model2layers.get(name) or model2layers[name.partition("/")[2]] for name in LAYERS} == LAYERS


def test_bertscore_truncates_where_the_tokenizer_states_no_limit(tmp_path):
    folder = saved_copy(tmp_path)
    edit_json(tmp_path / "tokenizer_config.json", model_max_length=10**30)
    scorer = ModelScorer(Choice("bertscore", folder, 1))
    long, longer = scorer.score([LONG, (LONG[0], LONG[1] + "Words that it never sees.")])
    assert scorer.signature["max_tokens"] == 512 and long.truncated
    assert long.values == pytest.approx(longer.values)


@pytest.mark.parametrize(("name", "limit"), [(SMALL, 256), pytest.param(MPNET, 128, marks=pytest.mark.slow)])
def test_cosine_equals_mean_pooling_in_plain_transformers(name, limit):
    pairs = [*PAIRS, (LONG[0], LONG[1][:1200])]
    scorer = ModelScorer(Choice("cosine", needs.model(name)))
    results = scorer.score(pairs)
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(name),
        transformers.AutoModel.from_pretrained(name),
    )

    def embedding(text):
        tokens = tokenizer(text.strip(), truncation=True, max_length=limit, return_tensors="pt")
        return model(**tokens).last_hidden_state.mean(dim=1)

    expected = [torch.cosine_similarity(embedding(a), embedding(b)).item() for a, b in pairs]
    assert values(results, "cosine") == pytest.approx(expected, abs=1e-5)
    assert [result.truncated for result in results] == [False] * 4 + [True]
    assert scorer.signature["max_tokens"] == limit


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        (NLI, PAIRS),
        pytest.param(NLI, [LONG], marks=pytest.mark.slow),
        # Its labels are in the opposite order.
        pytest.param("facebook/bart-large-mnli", PAIRS, marks=pytest.mark.slow),
    ],
)
def test_nli_equals_the_transformers_pipeline(name, pairs):
    results = ModelScorer(Choice("nli", needs.model(name))).score(pairs)
    pipeline = transformers.pipeline("text-classification", model=name, dtype=torch.float32, device="cpu")
    for (message, reply), result in zip(pairs, results, strict=True):
        answer = pipeline({"text": message, "text_pair": reply.strip()}, top_k=None, truncation=True)
        expected = {one["label"]: one["score"] for one in answer if one["label"] != "neutral"}
        assert result.values == pytest.approx(expected, abs=1e-4)
        assert result.truncated == ((message, reply) == LONG)


@pytest.fixture(scope="module")
def unnamed(tmp_path_factory):
    """A classifier fitted to the load check, whose outputs are neutral, contradiction and entailment."""
    from counterscope.inference.scorers.nli import OBVIOUS, PREMISE

    def fit(model):
        tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL)
        batch = tokenizer([PREMISE] * 2, list(OBVIOUS.values()), padding=True, return_tensors="pt")
        features = model.eval().bert(**batch).pooler_output
        model.classifier.weight.copy_((features.pinverse() @ torch.tensor([[0.0, 9, 0], [0, 0, 9]])).T)
        model.classifier.bias.zero_()

    folder = tmp_path_factory.mktemp("unnamed")
    return saved_copy(folder, transformers.AutoModelForSequenceClassification, fit, num_labels=3)


def test_given_labels_name_the_outputs_in_order(unnamed):
    from counterscope.inference.scorers.nli import OBVIOUS, PREMISE

    scorer = ModelScorer(Choice("nli", unnamed, labels=("neutral", "Contradiction", "entailment")))
    denial, long = scorer.score([(PREMISE, OBVIOUS["contradiction"]), LONG])
    assert denial.values["contradiction"] > 0.99 > 0.01 > denial.values["entailment"]
    assert (denial.truncated, long.truncated) == (False, True)
    assert scorer.signature["labels"] == ["neutral", "contradiction", "entailment"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("", r"\(LABEL_0, LABEL_1, LABEL_2\) do not name both.*--nli-labels"),
        ("contradiction entailment", "has 3 labels, but 2 were given"),
        ("neutral entailment contradiction", "for entailment, not contradiction"),
        ("entailment contradiction neutral", "for neutral, not entailment"),
    ],
)
def test_unnamed_or_misordered_labels_are_refused(unnamed, labels, message):
    with pytest.raises(InputError, match=message):
        ModelScorer(Choice("nli", unnamed, labels=tuple(labels.split())))


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (Choice("bertscore", SMALL), "no customary layer"),
        (Choice("bertscore", SMALL, 7), "layers 1 to 6, and no layer 7"),
        (Choice("bertscore", needs.CHAT_MODEL, 2), "needs an encoder"),
        (Choice("nli", SMALL, labels=("contradiction", "entailment")), "lacks 2 of its weights"),
    ],
)
def test_a_model_that_does_not_suit_is_refused(choice, message):
    needs.model(choice.model)
    with pytest.raises(InputError, match=message):
        ModelScorer(choice)


@pytest.mark.parametrize("kind", ["bertscore", "cosine"])
def test_a_folder_with_missing_weights_or_no_tokenizer_is_refused(tmp_path, kind):
    folder = saved_copy(tmp_path)
    edit_json(tmp_path / "config.json", num_hidden_layers=2)
    with pytest.raises(InputError, match="lacks 16 of its weights"):
        ModelScorer(Choice(kind, folder, 2))
    edit_json(tmp_path / "config.json", num_hidden_layers=1)
    for path in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")]:
        path.unlink()
    with pytest.raises(InputError, match="tokenizer"):
        ModelScorer(Choice(kind, folder, 1))


def test_a_model_that_brings_its_own_code_is_refused(tmp_path):
    folder = saved_copy(tmp_path)
    (tmp_path / "own.py").write_text("raise AssertionError('it was run')\n")
    (tmp_path / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]')
    with pytest.raises(InputError, match="needs to run its own Python code"):
        ModelScorer(Choice("cosine", folder))


def test_a_folders_revision_covers_its_pooling(tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tmp_path / "embedder"
    SentenceTransformer(saved_copy(tmp_path / "plain")).save(str(folder), create_model_card=False)
    before = ModelScorer(Choice("cosine", str(folder)))
    mean = before.score(PAIRS[:1])
    edit_json(folder / "1_Pooling" / "config.json", pooling_mode="cls")
    after = ModelScorer(Choice("cosine", str(folder)))
    assert after.signature["revision"] != before.signature["revision"] and after.score(PAIRS[:1]) != mean
