"""Pairwise κ, the aggregators and the figures on raters, against other libraries on public data."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from counterscope import measures
from counterscope.errors import InputError
from counterscope.measures import Panel, Sheet
from tests import needs
from tests.measures.tables import noisy, package_alpha, rows
from tests.measures.test_public_data import read


def rte():
    return [(row["item"], row["worker"], row["label"]) for row in read("rte/label.csv")]


def hatexplain(column="label"):
    return [
        (row["post_id"], row["annotator_id"], row[column]) for row in read("hatexplain/labels_val_test.csv")
    ]


def targets():
    return [(post, rater, set(cell.split("|")) - {""}) for post, rater, cell in hatexplain("targets")[:1500]]


def summeval():
    table = [row for row in read("summeval/ratings.csv") if row["aspect"] == "coherence"]
    return [[int(row[expert]) for expert in ("e0", "e1", "e2")] for row in table]


def answers_of(panel, aggregate):
    best = aggregate.probabilities.argmax(axis=1)
    return {unit: panel.labels[at] for unit, at in zip(panel.unit_names, best, strict=True)}


def test_kappa_is_scikit_learns_on_hatexplain_and_with_quadratic_weights_on_summeval():
    from sklearn.metrics import cohen_kappa_score

    by_rater, found = defaultdict(dict), measures.pairwise_kappa(Panel.of(hatexplain()))
    for post, rater, label in hatexplain():
        by_rater[rater][post] = label
    shared = {pair: by_rater[pair[0]].keys() & by_rater[pair[1]].keys() for pair in combinations(by_rater, 2)}
    assert len(found.units) == sum(map(bool, shared.values()))
    for pair in sorted(shared, key=lambda pair: -len(shared[pair]))[:40]:
        theirs = cohen_kappa_score(*([by_rater[one][post] for post in shared[pair]] for one in pair))
        assert found.between(*pair) == measures.Kappa(pytest.approx(theirs), len(shared[pair]))

    table = summeval()
    found = measures.pairwise_kappa(Panel.of(rows(table), "ordinal"))
    for a, b in combinations(range(3), 2):
        theirs = cohen_kappa_score(*np.array(table).T[[a, b]], weights="quadratic")
        assert found.between(a, b).kappa == pytest.approx(theirs)


def test_fleiss_kappa_of_the_pages_is_statsmodels_on_rte():
    from statsmodels.stats.inter_rater import fleiss_kappa

    from annotator.quality.figures import coefficients

    panel = Panel.of(rte())
    assert coefficients(panel)["fleiss_kappa"] == pytest.approx(fleiss_kappa(panel.counts().toarray()))


@pytest.mark.parametrize("method", [measures.dawid_skene, measures.mace])
def test_an_aggregator_beats_the_majority_on_rte(method):
    truth, panel = {row["item"]: row["truth"] for row in read("rte/truth.csv")}, Panel.of(rte())
    right = measures.vote_shares(panel)[range(800), [int(truth[unit]) for unit in panel.unit_names]]
    assert np.mean((right > 0.5) + (right == 0.5) / 2) == pytest.approx(0.897, abs=0.0005)
    assert np.mean([truth[unit] == label for unit, label in answers_of(panel, method(panel)).items()]) >= 0.92


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::crowdkit")
@pytest.mark.parametrize("ratings", [rte, hatexplain])
@pytest.mark.parametrize("method", ["dawid_skene", "mace"])
def test_an_aggregator_answers_as_crowd_kits_does(method, ratings):
    needs.library("crowdkit")
    import pandas as pd
    from crowdkit.aggregation import MACE, DawidSkene

    # Its MACE takes workers and labels now as they first appear and now sorted, so make these the same.
    frame = pd.DataFrame(ratings(), columns=["task", "worker", "label"]).apply(lambda one: one.factorize()[0])
    panel = Panel.of(frame.itertuples(index=False))
    if method == "mace":
        ours, theirs = measures.mace(panel), MACE(n_restarts=1)
    else:
        ours, theirs = measures.dawid_skene(panel, smoothing=1e-10), DawidSkene(n_iter=200, tol=-np.inf)
    expected = theirs.fit_predict(frame)
    assert np.mean([expected[unit] == label for unit, label in answers_of(panel, ours).items()]) >= 0.99


def test_shares_and_entropy_are_those_of_scipy():
    from scipy.stats import entropy

    panel = Panel.of(hatexplain())
    ours = [measures.entropy(panel.codes[panel.units == unit].tolist()) for unit in range(200)]
    assert ours == pytest.approx(entropy(measures.vote_shares(panel)[:200], base=2, axis=1))
    assert measures.entropy([]) is None


@pytest.mark.parametrize("level", measures.LEVELS)
def test_alpha_without_a_rater_is_the_packages(level):
    table = [
        [None if (n + at) % 5 == 0 else v for at, v in enumerate(row)] for n, row in enumerate(summeval())
    ]
    panel = Panel.of(rows(table), level)
    alpha, without = measures.alpha_without_each(panel)
    rest = [[[v for at, v in enumerate(row) if at != gone] for row in table] for gone in panel.rater_names]
    assert [alpha, *without] == pytest.approx([package_alpha(one, level) for one in (table, *rest)])


def test_sets_of_labels_go_label_by_label():
    ratings = targets()
    panel = Panel.of(ratings, multilabel=True)
    alpha, without = measures.alpha_without_each(panel)
    for found, gone in ((alpha, None), *zip(without[:2], panel.rater_names, strict=False)):
        rest = [one for one in ratings if one[1] != gone]
        assert found == pytest.approx(measures.multilabel_agreement(rest, resamples=0).alpha)
    women = Panel.of([(post, rater, int("Women" in labels)) for post, rater, labels in ratings])
    together = measures.dawid_skene(panel).probabilities[:, panel.labels.index("Women")]
    assert together == pytest.approx(measures.dawid_skene(women).probabilities[:, 1])


def test_standing_and_confusion_on_a_table_small_enough_to_count():
    panel = Panel.of(rows([["a", "a", "b"], ["b", "b", "b"], ["a", None, "b"], ["a", None, None]]))
    found = measures.standing(panel)
    assert found.units.tolist() == [3, 2, 3]
    assert found.agreement == pytest.approx([0.5, 0.75, 1 / 3])
    assert found.others_agreement == pytest.approx([0.5, 0.5, 1])
    assert (found.own[2, 1], found.others[2, 1]) == pytest.approx((1, 1 / 3))
    assert [one.tolist() for one in measures.confusion_table(panel)] == [[[2, 3], [3, 6]], [5, 9]]
    sets = Panel.of(rows([[["a", "b"], ["a", "c"]]]), multilabel=True)
    assert measures.confusion_table(sets)[0].tolist() == [[2, 0, 0], [0, 0, 1], [0, 1, 0]]


def test_what_is_undefined_says_why():
    found = measures.pairwise_kappa(Panel.of(rows([["a", "a", None], ["a", "a", None], [None, None, "b"]])))
    assert found.between(0, 1).kappa is None and "the same answer" in found.between(0, 1).note
    assert found.between(0, 2).kappa is None and "no unit in common" in found.between(0, 2).note
    for table, why in (([], "no unit"), ([["a", None]], "no unit"), ([["a", "b"]], "two raters, nothing")):
        for method in (measures.dawid_skene, measures.mace):
            result = method(Panel.of(rows(table)))
            assert result.probabilities is None and why in result.note
    assert np.isnan(measures.alpha_without_each(Panel.of(rows([["a", "b"], ["a", "a"]])))[1]).all()
    with pytest.raises(InputError, match="twice"):
        Panel.of([(1, "ann", "a"), (1, "ann", "b")])


def flags_in(table, level="nominal", **options):
    panel = Panel.of(rows(table), level, **options)
    flags = measures.screen({"q": Sheet.of(panel)}).flags
    return [(panel.rater_names[flag.rater], flag.kind, flag.label) for flag in flags]


def test_a_harsh_rater_on_a_scale_is_flagged_and_the_two_who_seem_mild_beside_them_are_not():
    table = noisy(300)
    assert flags_in(table, "ordinal") == []
    assert flags_in([[max(a - 2, 0), b, c] for a, b, c in table], "ordinal") == [(0, "leans", None)]


def test_of_two_raters_neither_is_blamed():
    assert flags_in([["a", "ab"[n % 2]] for n in range(300)]) == []


def test_a_small_lean_is_not_flagged_however_certain_and_a_large_one_in_a_set_is():
    def table(every):
        return [
            [["a", "b"] if n % every == 1 else truth, truth, truth]
            for n in range(4000)
            for truth in [["a"] * (n % 2)]
        ]

    assert flags_in(table(50), multilabel=True) == []
    assert flags_in(table(4), multilabel=True) == [(0, "leans", "b")]
