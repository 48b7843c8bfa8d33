from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given

from counterscope.errors import InputError
from counterscope.measures import agreement, multilabel_agreement
from counterscope.measures.multilabel import MeanAlpha
from counterscope.measures.ratings import by_unit
from counterscope.measures.tally import Tally, count_blocks
from tests.measures.tables import noisy, package_alpha, repeatable, rows, tables

SETS = [(), ("a",), ("b",), ("a", "b"), ("b", "c")]


def by_definition(table):
    alphas, weights = {}, {}
    for label in "abc":
        binary = [[None if cell is None else int(label in cell) for cell in row] for row in table]
        if (alpha := package_alpha(binary, "nominal")) is not None:
            alphas[label], weights[label] = alpha, sum(row.count(1) for row in binary)
    return (np.average([*alphas.values()], weights=[*weights.values()]) if alphas else None), alphas


@repeatable
@given(tables(SETS))
def test_alpha_is_the_weighted_mean_of_the_packages_binary_alphas(table):
    mean, alphas = by_definition(table)
    result = multilabel_agreement(rows(table), domain=["a", "b", "c", "unused"], resamples=0)
    assert result.alpha == pytest.approx(mean)
    assert {k: each.alpha for k, each in result.labels.items() if each.alpha is not None} == pytest.approx(
        alphas
    )
    pairs = [a == b for row in table for a, b in combinations([c for c in row if c is not None], 2)]
    assert result.exact == pytest.approx(np.mean(pairs) if pairs else None)


@repeatable
@given(tables(SETS))
def test_a_resample_equals_the_definition_on_the_repeated_units(table):
    assume(by_definition(table)[0] is not None)
    blocks, singles = count_blocks(by_unit(rows(table)), {s: code for code, s in enumerate(SETS)}, None)
    tally = Tally(blocks)
    chosen = np.array([[label in SETS[code] for label in "abc"] for code in tally.codes], dtype=float)
    frequencies = np.array([sum(label in cell for *_, cell in rows(table)) for label in "abc"], dtype=float)
    weights = np.arange(len(tally.sizes)) % 3 + 1
    units = [np.repeat(tally.codes, row.astype(int)) for row in tally.counts.toarray().repeat(weights, 0)]
    units += [[code] for code in singles.elements()]
    repeated = [([SETS[code] for code in unit] + [None] * 4)[:4] for unit in units]
    found = MeanAlpha(tally, chosen, frequencies).weighted(weights[:, None] * 1.0)
    assert found[0] == pytest.approx(by_definition(repeated)[0])


def test_each_label_gets_what_its_own_yes_or_no_question_would():
    ratings = [(u, r, SETS[value]) for u, r, value in rows(noisy(40))]
    clusters = {u: u // 2 for u in range(40)}
    binary = [(u, r, "yes" if "b" in labels else "no") for u, r, labels in ratings]
    assert multilabel_agreement(ratings, clusters=clusters).labels["b"] == agreement(
        binary, clusters=clusters
    )


def test_labels_that_always_go_together_add_no_certainty():
    result = multilabel_agreement([(u, r, ["a", "b"] if v > 1 else []) for u, r, v in rows(noisy(40))])
    assert result.ci == pytest.approx(result.labels["a"].ci)


def test_order_does_not_matter():
    ratings = [(u, r, SETS[value]) for u, r, value in rows(noisy(40))]
    turned = [(str(u), r, labels[::-1]) for u, r, labels in reversed(ratings)]
    assert multilabel_agreement(turned, domain=["c", "b", "a"]) == multilabel_agreement(ratings)


def test_a_rare_label_is_flagged():
    result = multilabel_agreement(rows([[[], []]] * 27 + [[["a"], []]] * 3))
    assert result.ceiling
    assert result.as_dict()["labels"]["a"]["counts"] == {"no": 57, "yes": 3}
    assert result.counts == {"a": 3}


@pytest.mark.parametrize("table", [[], [[["a"]]], [[[], []]], [[["a"], ["a"]]]])
def test_undefined(table):
    result = multilabel_agreement(rows(table))
    assert (result.alpha, result.ci, result.reading) == (None, None, None)
    assert "undefined" in result.note


@pytest.mark.parametrize(
    ("value", "message"), [("a", "list of labels"), (None, "list of"), (["z"], "outside")]
)
def test_bad_answers_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        multilabel_agreement([("u", "r", value)], domain=["a"])
