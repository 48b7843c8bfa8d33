import json
import subprocess
import sys

import numpy as np
import pytest

from counterscope.errors import InputError
from counterscope.measures import LEVELS, agreement, agreement_from_counts
from tests.measures.tables import noisy, rows
from tests.needs import ROOT

KEYS = "level alpha ci units raters exact within_one gwet fleiss_kappa reading ceiling note counts labels"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("domain", [None, [1, 2, 3]])
@pytest.mark.parametrize(
    ("table", "why"),
    [
        ([], "no answers"),
        ([[1], [2]], "only one rater"),
        ([[1, None], [None, 2]], "no unit has answers from two"),
        ([[1, 1]] * 9, "nothing varies"),
        ([[1, 1], [2, None]], "nothing varies"),
    ],
)
def test_an_undefined_alpha_says_why(level, domain, table, why):
    result = agreement(rows(table), level, domain=domain)
    assert (result.alpha, result.ci, result.reading, result.fleiss_kappa) == (None,) * 4
    assert why in result.note
    assert json.loads(json.dumps(result.as_dict(), allow_nan=False)) == result.as_dict()


@pytest.mark.parametrize("counts", [[], [[0, 0]], [[1, 0]], [[3, 0]]])
def test_counts_may_leave_alpha_undefined(counts):
    result = agreement_from_counts(counts, ["a", "b"], "nominal")
    assert result.alpha is None
    assert "undefined" in result.note


@pytest.mark.parametrize("level", LEVELS)
def test_numpy_input_gives_plain_python_output(level):
    found = agreement(np.array(rows(noisy(20)), dtype=float), level).as_dict()
    assert list(found) == KEYS.split()
    assert list(found["counts"]) == ["0", "1", "2", "3", "4"]
    inner = [*found.values(), *found["ci"], *found["counts"].values()]
    assert {type(value) for value in inner} <= {str, float, int, bool, list, dict, type(None)}


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        ([("u", "r", 1), ("u", "r", 1)], {}, "'r' answered unit 'u' twice"),
        ([("u", "r", "c")], {"domain": ["a", "b"]}, "unit 'u' the value 'c', which is outside the domain"),
        ([("u", "r", float("nan"))], {}, "finite"),
        ([("u", "r", float("inf"))], {"level": "interval"}, "finite"),
        ([("u", "r", 10**400)], {"level": "interval"}, "finite"),
        ([("u", "r", None)], {}, "Leave missing answers out"),
        ([("u", "r", -1)], {"level": "ratio"}, "negative"),
        ([("u", "r", "3")], {"level": "interval"}, "not a number"),
        ([("u", "r", "low")], {"level": "ordinal"}, "Give the domain"),
        ([("u", "r", ["a"])], {}, "multilabel"),
        ([(float("nan"), "r", 1)], {}, "no unit"),
        ([("u", None, 1)], {}, "no rater"),
        (rows([[1, "1"]]), {}, "both as text and as a number"),
        (rows([[2**60, 2**60 + 1]]), {"level": "interval"}, "too close"),
        (rows([[1, 2]]), {"clusters": {}}, "Unit 0 has no cluster"),
        ([], {"domain": [1, 1.0]}, "twice"),
        ([], {"level": "likert"}, "level must be one of"),
        ([], {"resamples": -1}, "resamples"),
        ([], {"seed": 0.5}, "seed"),
    ],
)
def test_bad_ratings_are_refused(ratings, options, message):
    with pytest.raises(InputError, match=message):
        agreement(ratings, **options)


@pytest.mark.parametrize(
    ("counts", "weights", "message"),
    [
        ([[1, -1]], None, "whole numbers"),
        ([[1, 1.5]], None, "whole numbers"),
        ([[1, np.nan]], None, "whole numbers"),
        ([[1, 1], [2]], None, "equal length"),
        ([[1, 1, 1]], None, "2 columns"),
        ([[1, 1]], [1, 2], "one weight for each"),
        ([[1, 1]], [0.5], "weights must be whole"),
    ],
)
def test_bad_counts_are_refused(counts, weights, message):
    with pytest.raises(InputError, match=message):
        agreement_from_counts(counts, ["a", "b"], "nominal", weights=weights)


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, counterscope.measures; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "counterscope.measures" in loaded
    assert not {"django", "krippendorff", "pandas", "scipy"} & set(loaded)
