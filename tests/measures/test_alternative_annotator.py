import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from counterscope.errors import InputError
from counterscope.measures import alternative_annotator_test
from tests import needs
from tests.measures.plain import assert_plain
from tests.measures.tables import repeatable

SCALE = [1, 2, 3, 4, 5]


def study(messages, centre=3, spread=1.5, raters=3):
    """People, a judge as good as they are, and clusters, for four replies to each message."""
    random = np.random.default_rng(messages)
    units = [(message, reply) for message in range(messages) for reply in range(4)]
    quality = random.normal(centre, spread, len(units))
    scores = np.clip(np.rint(quality + random.normal(0, 0.5, (raters + 1, len(units)))), 1, 5)
    judge, *people = (dict(zip(units, row.astype(int).tolist(), strict=True)) for row in scores)
    return dict(enumerate(people)), judge, {unit: unit[0] for unit in units}


def run(people, judge, clusters=None, **settings):
    settings = {"scoring": "neg_rmse", "epsilon": 0.2} | settings
    return alternative_annotator_test(people, judge, clusters=clusters, **settings)


def test_it_reproduces_the_published_figures():
    folder = needs.shared_data("alt-test")
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) == 24
    for row in rows:
        people, judges = (
            json.loads((folder / row["dataset"] / f"{who}_annotations.json").read_text())
            for who in ("human", "llm")
        )
        found = run(people, judges[row["llm"]], scoring=row["scoring"], epsilon=float(row["epsilon"]))
        for source, digits in (("published", 2), ("recomputed", 4)):
            expected = float(row[f"{source}_winning_rate"]), float(row[f"{source}_advantage_prob"])
            assert (round(found.winning_rate, digits), round(found.advantage, digits)) == expected, row
        assert found.passes is (float(row["published_winning_rate"]) >= 0.5) and not found.exploratory


def test_with_clusters_it_is_scipys_t_test_over_messages():
    people, judge, clusters = study(40)
    found = run(people, judge, clusters, domain=SCALE)
    scores, judged = np.array([list(given.values()) for given in people.values()]), list(judge.values())
    p_values = []
    for place, one in enumerate(found.raters):
        rest = np.delete(scores, place, axis=0)
        person, model = (((rest - own) ** 2).sum(axis=0).reshape(40, 4) for own in (scores[place], judged))
        leads = (person <= model).mean(axis=1) - (model <= person).mean(axis=1)
        p_values.append(stats.ttest_1samp(leads, 0.2, alternative="less").pvalue)
        assert (one.n, one.judge_wins, one.person_wins) == pytest.approx(
            (40, np.mean(model <= person), np.mean(person <= model))
        )
    assert [one.p for one in found.raters] == pytest.approx(p_values)
    assert [one.p_adjusted for one in found.raters] == pytest.approx(
        multipletests(p_values, method="fdr_by")[1]
    )
    assert (found.passes, found.constant_passes, found.messages, found.note) == (True, False, 40, None)


@pytest.mark.parametrize(("messages", "exploratory"), [(29, True), (30, False)])
def test_under_thirty_messages_it_is_exploratory_however_many_replies(messages, exploratory):
    found = run(*study(messages))
    assert found.exploratory is exploratory and found.passes is (found.winning_rate >= 0.5)


@pytest.mark.parametrize("domain", [SCALE, None])
def test_under_a_ceiling_a_constant_passes_so_there_is_no_verdict(domain):
    found = run(*study(40, centre=5.5, spread=0.3), domain=domain)
    assert (found.winning_rate, found.constant_passes, found.passes) == (1, True, None)
    assert "always answers 5" in found.note


@pytest.mark.parametrize(("n", "passes"), [(5, False), (30, True)])
def test_perfect_agreement_is_weak_evidence_on_few_messages(n, passes):
    given = {unit: unit % 5 for unit in range(n)}
    found = run(dict.fromkeys("abc", given), given)
    assert [one.p for one in found.raters] == pytest.approx([0.8**n] * 3) and found.passes is passes


def test_a_judge_that_always_loses_fails():
    found = run(
        {name: dict.fromkeys(range(30), "yes") for name in "abc"},
        dict.fromkeys(range(30), "no"),
        scoring="accuracy",
    )
    assert (found.advantage, found.passes, found.raters[0].p) == (0, False, 1)


@pytest.mark.parametrize(("raters", "kept", "tested"), [(4, 29, False), (3, 29, True), (3, 4, False)])
def test_someone_with_few_messages_is_tested_only_if_needed(raters, kept, tested):
    people, judge, clusters = study(40, raters=raters)
    people[0] = {unit: value for unit, value in people[0].items() if clusters[unit] < kept}
    found = run(people, judge, clusters)
    assert (found.raters[0].n, found.raters[0].p is not None, found.exploratory) == (kept, tested, tested)
    assert ("Not tested" in found.note) is not tested


RATED = st.dictionaries(st.integers(0, 6), st.integers(4, 5)) | st.just(dict.fromkeys(range(7), 5))


@repeatable
@given(st.dictionaries(st.sampled_from("abc"), RATED), RATED, st.sampled_from(["accuracy", "neg_rmse"]))
def test_tiny_studies_give_figures_or_a_reason(people, judge, scoring):
    found = run(people, judge, scoring=scoring, domain=SCALE)
    assert_plain(found)
    assert found.exploratory and ("undefined" in found.note) is (found.winning_rate is None)


@pytest.mark.parametrize(
    ("judge", "settings", "fault"),
    [
        ({1: 3}, {"scoring": "rmse"}, "not a scoring"),
        ({1: 3}, {"epsilon": 20}, "Epsilon"),
        ({1: 3}, {"clusters": {}}, "Unit 1 has no message"),
        ({1: 3}, {"domain": [1, 2, 3]}, "'b' gave unit 1 the value 4"),
        ({1: None}, {}, "'judge' gave unit 1"),
        ({1: "3"}, {"scoring": "accuracy"}, "as text and as a number"),
    ],
)
def test_bad_input_is_refused(judge, settings, fault):
    with pytest.raises(InputError, match=fault):
        run({"a": {1: 3}, "b": {1: 4}}, judge, **settings)
