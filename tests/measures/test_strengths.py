import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from counterscope.errors import InputError
from counterscope.measures import Choice, Mean, preferences
from tests.measures.plain import assert_plain
from tests.measures.tables import repeatable

OPTIONS = (0, 1, 2, 3)


def simulated(shown, ranks, messages=60):
    random, choices = np.random.default_rng([shown, ranks]), []
    for message in list(range(messages)) * 3:
        order = np.argsort(-np.log([0.1, 0.2, 0.3, 0.4]) - random.gumbel(size=4)).tolist()
        offered = tuple(random.permutation(4)[:shown].tolist())
        choices.append(Choice(message, offered, tuple(o for o in order if o in offered)[:ranks]))
    return choices


def duels(*results):
    """Each result is a winner and a loser, such as "AB", on a message of its own."""
    return [Choice(message, tuple(pair), (pair[0],)) for message, pair in enumerate(results)]


def means(found):
    return [strength.mean for strength in found.strengths.values()]


def by_choix(choices):
    picks = [
        (winner, losers)
        for choice in choices
        for place, winner in enumerate(choice.ranked, 1)
        if (losers := [option for option in choice.offered if option not in choice.ranked[:place]])
    ]
    weights = np.exp(choix.mm_top1(4, picks, tol=1e-9))
    return weights / weights.sum()


@pytest.mark.parametrize(("shown", "ranks"), [(2, 1), (4, 1), (4, 2), (3, 2), (4, 4)])
def test_strengths_equal_choix(shown, ranks):
    choices = simulated(shown, ranks)
    found = preferences(choices, OPTIONS)
    assert means(found) == pytest.approx(by_choix(choices), abs=1e-7)
    assert (found.choices, found.messages, found.note) == (180, 60, None)


def test_whole_rankings_equal_choixs_plackett_luce():
    choices = simulated(4, 3)
    rankings = [(*choice.ranked, *set(OPTIONS) - set(choice.ranked)) for choice in choices]
    weights = np.exp(choix.ilsr_rankings(4, rankings))
    assert means(preferences(choices, OPTIONS)) == pytest.approx(weights / weights.sum(), abs=1e-7)


def test_a_pick_among_four_is_one_observation_and_a_message_one_unit():
    winners = [0] * 40 + [1] * 80 + [2] * 120 + [3] * 160
    once = [Choice(message, OPTIONS, (winner,)) for message, winner in enumerate(winners)]
    found = preferences(once, OPTIONS, resamples=8000)
    assert means(found) == pytest.approx([0.1, 0.2, 0.3, 0.4])
    for option, strength in found.strengths.items():
        wilson = stats.binomtest(winners.count(option), 400).proportion_ci(method="wilson")
        assert strength.ci == pytest.approx(tuple(wilson), abs=0.001)
    echoed = preferences(once * 3, OPTIONS, resamples=8000)
    assert echoed.strengths[3].ci == pytest.approx(found.strengths[3].ci)


def test_the_seed_moves_the_intervals_and_the_order_does_not():
    choices = simulated(2, 1)
    assert preferences(choices[::-1], OPTIONS) == preferences(choices, OPTIONS)
    assert preferences(choices, OPTIONS, seed=1) != preferences(choices, OPTIONS)


def test_a_long_chain_of_lopsided_pairs_converges():
    results = [pair for link in ["AB", "BC", "CD", "DE", "EF"] for pair in [link] * 30 + [link[::-1]]]
    expected = 30.0 ** -np.arange(6)
    found = preferences(duels(*results), "ABCDEF", resamples=0)
    assert means(found) == pytest.approx(expected / expected.sum(), rel=1e-6)


def test_an_option_never_chosen_is_at_zero_with_no_interval():
    found = preferences(duels(*["AB"] * 18, *["BA"] * 6, "AC", "BC"), "ABCD")
    assert means(found) == [pytest.approx(0.75), pytest.approx(0.25), 0, None]
    assert found.strengths["C"] == Mean(0, None, 2) and found.strengths["A"].ci
    assert "no interval: C." in found.note and "without a strength: D." in found.note


def test_an_option_always_chosen_takes_all_the_strength_but_no_certainty():
    found = preferences(duels(*["AB", "AC", "BC", "CB"] * 10), "ABC")
    assert found.strengths == {"A": Mean(1, None, 20), "B": Mean(0, None, 30), "C": Mean(0, None, 30)}
    assert "Never chosen over A" in found.note


@pytest.mark.parametrize("results", [["AB", "BA", "CD", "DC"], ["AC", "BC", "CD", "DC"]])
def test_options_that_cannot_be_compared_get_no_strengths(results):
    found = preferences(duels(*results * 5), "ABCD")
    assert means(found) == [None] * 4 and "one scale" in found.note


def test_a_scale_that_hangs_on_two_messages_gets_no_intervals():
    found = preferences(duels(*["AB", "BA", "CD", "DC"] * 10, "BC", "CB"), "ABCD")
    assert means(found) == pytest.approx([0.25] * 4)
    assert {strength.ci for strength in found.strengths.values()} == {None} and "no fit" in found.note


@repeatable
@given(
    st.lists(st.tuples(st.integers(0, 9), st.permutations(OPTIONS), st.integers(1, 4), st.integers(0, 2))),
)
def test_sparse_choices_give_figures_or_a_reason(drawn):
    choices = [Choice(m, tuple(order[:shown]), tuple(order[:shown][:n])) for m, order, shown, n in drawn]
    found = preferences(choices, OPTIONS, resamples=20)
    assert_plain(found)
    defined = [mean for mean in means(found) if mean is not None]
    assert sum(defined) == pytest.approx(1) if defined else "undefined" in found.note
    for one in found.strengths.values():
        assert 0 <= one.ci[0] <= one.mean <= one.ci[1] <= 1 if one.ci else found.note


@pytest.mark.parametrize(
    ("choice", "fault"),
    [
        (Choice(1, ("A", "Z"), ("A",)), "Choice 2 offers Z"),
        (Choice(1, ("A", "B"), ("C",)), "Choice 2 ranks C"),
        (Choice(1, ("A", "B"), ("A", "A")), "twice"),
        (Choice(1, ("A", "B"), "A"), "text in place of a tuple"),
        (Choice(None, ("A", "B"), ("A",)), "no message"),
    ],
)
def test_bad_choices_are_refused(choice, fault):
    with pytest.raises(InputError, match=fault):
        preferences([*duels("AB"), choice], "ABC")
