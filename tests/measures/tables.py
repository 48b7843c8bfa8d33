"""Tables of units × raters for the tests, with None for a missing answer."""

import krippendorff
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def rows(table):
    return [(u, r, value) for u, row in enumerate(table) for r, value in enumerate(row) if value is not None]


def tables(values=(0, 1, 2, 3.5, 7, 40), min_size=1):
    cell = st.sampled_from([None, *values])
    return st.lists(st.lists(cell, min_size=4, max_size=4), min_size=min_size, max_size=14)


def package_alpha(table, level):
    """α from the raw matrix, by a route that shares no code with ours."""
    answered = [[value for value in row if value is not None] for row in table]
    if len({value for row in answered if len(row) > 1 for value in row}) < 2:
        return None
    return krippendorff.alpha(np.array(table, dtype=float).T, level_of_measurement=level)


def noisy(units, seed=0, values=5):
    rng = np.random.default_rng(seed)
    return (
        (rng.integers(values, size=(units, 1)) + rng.integers(-1, 2, (units, 3))).clip(0, values - 1).tolist()
    )
