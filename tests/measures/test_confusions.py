import pytest

from counterscope.errors import InputError
from counterscope.measures import Confusion, confusions
from tests.measures.tables import rows


def test_most_pairs_come_first_then_most_units_then_values():
    ratings = rows([["b", "a", "a"], ["d", "c"], ["c", "d"], ["a", "c", "e"], ["a", "a"], ["f"]])
    assert confusions(ratings) == [
        Confusion("c", "d", 2, 2),
        Confusion("a", "b", 2, 1),
        Confusion("a", "c", 1, 1),
        Confusion("a", "e", 1, 1),
        Confusion("c", "e", 1, 1),
    ]
    assert confusions(reversed(ratings)) == confusions(ratings)


def test_labels_are_confused_only_where_each_rater_has_one_the_other_lacks():
    table = [[["a", "x"], ["b", "c", "x"], ["x", "a"]], [["a"], ["a", "b"]], [["b"], ["a"]], [[], ["c"]]]
    assert confusions(rows(table), multilabel=True) == [Confusion("a", "b", 3, 2), Confusion("a", "c", 2, 1)]


def test_no_disagreement_gives_nothing():
    assert confusions([]) == confusions(rows([[1, 1]])) == []


def test_a_second_answer_is_refused():
    with pytest.raises(InputError, match="twice"):
        confusions([(1, 1, "a"), (1, 1, "b")])
