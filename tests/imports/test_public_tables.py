"""The public data sets' tables import as they are. Dry runs check every row, and keep this quick."""

import json

import pytest

from counterscope.tables.reading import read_table
from tests import needs
from tests.team import command_json

TWIT = "counter-twit/counter_twit_corpus.csv"
ITEMS = [
    ("ml-mtconan-kn/ML_MTCONAN_KN_Train_Set.csv", "", 1584),
    ("ml-mtconan-kn/dev_rl_scores.json", "", 400),
    ("hatexplain/posts_test.csv", "", 1924),
    ("lewidi/HS-Brexit_dev.json", "", 168),
    (TWIT, "--map id=reply_id --map text=reply_text --map context=tweet_text", 624),
    ("discgen/DisCGen-data.tsv", "--map text=Candidate-HS --map reference=Candidate-CS", 3855),
    ("sbic/sbic.csv", "--map implied_statement=targetStereotype", 1924),
    ("open-stereotype/every_4th_post.csv", "", 256),
]
ANSWERS = [
    ("hatexplain/labels_val_test.csv", "", 11538, 3846),
    ("lewidi/HS-Brexit_labels.csv", "--map item=split+item", 6720, 1120),
    ("lewidi/HS-Brexit_dev.json", "--questions annotations", 1008, 168),
    ("summeval/ratings.csv", "--map item=doc_id+system --map question=aspect", 10800, 1600),
    ("krippendorff-2011/example.csv", "", 41, 12),
    ("rte/label.csv", "", 8000, 800),
    ("rte/truth.csv", "", 800, 800),
    (
        "mcg-sample-outputs/7_ilv_results.csv",
        "--map item=question_id+model_a+model_b --map rater=judge_model",
        3000,
        3000,
    ),
    (
        TWIT,
        "--map item=reply_id --map text=reply_text --rater authors --questions counterspeech,irony",
        624,
        624,
    ),
    ("open-stereotype/every_4th_post.csv", "--join-rows", None, 256),
    *(
        (f"alt-test/{name}/human_annotations.json", "--raters-in-rows", None, items)
        for name, items in {"wax": 246, "mtbench": 120, "cebab_stars": 711, "10k_prompts": 1698}.items()
    ),
]
BOTH_WAYS = pytest.mark.parametrize("dry", [["--dry-run"], pytest.param([], marks=pytest.mark.slow)], ids=str)


@BOTH_WAYS
@pytest.mark.parametrize(("name", "options", "items"), ITEMS)
def test_messages(project, name, options, items, dry):
    path = needs.shared_data(name)
    assert (
        command_json("import_items", "study", path, "--language", "en", *options.split(), *dry)["added"]
        == items
    )


@BOTH_WAYS
@pytest.mark.parametrize(("name", "options", "answers", "items"), ANSWERS)
def test_labels(project, name, options, answers, items, dry):
    path = needs.shared_data(name)
    if path.name == "human_annotations.json":
        answers = sum(map(len, json.loads(path.read_text()).values()))
    elif answers is None:
        answers = len({(row.cells["id"], row.cells["annotatore"]) for row in read_table(path).rows()})
    result = command_json("import_answers", "study", path, *options.split(), *dry)
    assert (result["added"], result["items_added"]) == (answers, items)


@BOTH_WAYS
def test_outputs_with_no_ids(project, dry):
    first, second = (needs.shared_data(f"mcg-sample-outputs/system_{n}.csv") for n in (1, 2))
    items = command_json("import_items", "study", first, "--language", "en", "--map", "reference=Label")
    added = [command_json("import_outputs", "study", path, *dry)["added"] for path in (first, second)]
    assert [items["added"], *added] == [1000] * 3
