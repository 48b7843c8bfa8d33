"""Figures that were published for public data sets, or computed from them with other software."""

import csv
import json

import pytest

from counterscope.measures import LEVELS, agreement, agreement_from_counts
from tests.needs import shared_data


def read(name):
    with shared_data(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def near(expected):
    return pytest.approx(expected, abs=0.00005)


def test_krippendorffs_own_example():
    table = read("krippendorff-2011/example.csv")
    ratings = [(row["unit"], rater, int(row[rater])) for row in table for rater in "ABCD" if row[rater]]
    results = [agreement(ratings, level) for level in LEVELS]
    assert [each.alpha for each in results] == near([0.7434, 0.8154, 0.8491, 0.7974])
    # From irrCAC 0.4.4.
    assert [each.gwet for each in results] == near([0.77544, 0.89894, 0.91400, 0.85737])
    assert (results[0].units, results[0].raters) == (11, 4)


def test_hatexplain_tally():
    table = [list(map(int, row.values())) for row in read("hatexplain/vote_patterns_full.csv")]
    counts, posts = [row[:3] for row in table], [row[3] for row in table]
    result = agreement_from_counts(counts, ["hate", "offensive", "normal"], "nominal", weights=posts)
    assert (result.alpha, result.units, result.raters) == (near(0.4597), 20_148, None)


def test_hatexplain_labels():
    table = read("hatexplain/labels_val_test.csv")
    result = agreement((row["post_id"], row["annotator_id"], row["label"]) for row in table)
    assert (result.alpha, result.units, result.raters) == (near(0.5025), 3846, 236)


def test_hs_brexit():
    ratings = [
        ((row["split"], row["item"]), rater, label)
        for row in read("lewidi/HS-Brexit_labels.csv")
        for rater, label in zip(row["annotators"].split("|"), row["labels"].split("|"), strict=True)
    ]
    result = agreement(ratings)
    assert (result.alpha, result.fleiss_kappa) == near((0.3475, 0.3474))
    assert agreement(r for r in ratings if r[1] <= "Ann3").fleiss_kappa == near(0.4336)
    assert agreement(r for r in ratings if r[1] > "Ann3").fleiss_kappa == near(0.5814)


@pytest.mark.parametrize(
    ("raters", "aspect", "level", "expected"),
    [
        ("e0 e1 e2", None, "interval", 0.7187),
        ("e0 e1 e2", None, "ordinal", 0.6953),
        ("e0 e1 e2", "coherence", "interval", 0.5591),
        ("e0 e1 e2", "consistency", "interval", 0.8993),
        ("e0 e1 e2", "fluency", "interval", 0.7262),
        ("e0 e1 e2", "relevance", "interval", 0.4526),
        ("t0 t1 t2 t3 t4", None, "interval", 0.4459),
    ],
)
def test_summeval(raters, aspect, level, expected):
    ratings = [
        (unit, rater, float(row[rater]))
        for unit, row in enumerate(read("summeval/ratings.csv"))
        for rater in raters.split()
        if row[rater] and aspect in (None, row["aspect"])
    ]
    assert agreement(ratings, level, resamples=0).alpha == near(expected)


def test_rte():
    result = agreement((row["item"], row["worker"], row["label"]) for row in read("rte/label.csv"))
    assert (result.alpha, result.fleiss_kappa) == near((0.2415, 0.2414))


@pytest.mark.parametrize(("name", "exact", "alpha"), [("wax", 0.3259, 0.2648), ("mtbench", 0.6591, 0.5190)])
def test_alt_test(name, exact, alpha):
    people = json.loads(shared_data(f"alt-test/{name}/human_annotations.json").read_text(encoding="utf-8"))
    result = agreement((unit, rater, value) for rater in people for unit, value in people[rater].items())
    assert (result.exact, result.alpha) == near((exact, alpha))
