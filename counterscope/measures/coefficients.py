"""Agreement on a question with one value for an answer, from ratings or from a table of counts."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterscope.errors import InputError
from counterscope.measures import bootstrap
from counterscope.measures.alpha import Alpha
from counterscope.measures.gwet import fleiss_kappa, gwet
from counterscope.measures.ratings import Rating, Value, by_unit, check_domain, check_settings, domain_of
from counterscope.measures.result import (
    CEILING_SHARE,
    Agreement,
    may_be_ceiling,
    percent,
    reading_of,
    sentences,
    why_unpaired,
)
from counterscope.measures.tally import Block, Ints, Tally, count_blocks, count_raters


def agreement(
    ratings: Iterable[Rating],
    level: str = "nominal",
    *,
    domain: Sequence[Value] | None = None,
    clusters: Mapping[Any, Hashable] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Agreement:
    """Krippendorff's α and the figures beside it, from (unit, rater, value) rows.

    Leave missing answers out. `domain` lists every value of the schema, in order. `clusters` maps each unit
    to the group it is resampled with. With `resamples=0` there is no interval.
    """
    check_settings(level, resamples, seed)
    answers = by_unit(ratings)
    values = domain_of(answers, level, domain)
    blocks, singles = count_blocks(answers, codes_of(values, level), clusters)
    result = summarise(blocks, singles, values, level, resamples, seed, listed=domain is not None)
    if not blocks:
        everyone = {rater for given in answers.values() for rater in given}
        result = replace(result, note=why_unpaired(bool(answers), len(everyone)))
    return replace(result, raters=count_raters(answers))


def agreement_from_counts(
    counts: ArrayLike,
    domain: Sequence[Value],
    level: str = "nominal",
    *,
    weights: ArrayLike | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Agreement:
    """The same from a table of units × values. `weights` says how many units have each row."""
    check_settings(level, resamples, seed)
    values = check_domain(domain, level)
    table = _whole_numbers(counts, "counts")
    if table.shape == (0,):
        table = table.reshape(0, len(values))
    if table.ndim != 2 or table.shape[1] != len(values):
        raise InputError(
            f"The counts need a row for each unit and {len(values)} columns, one for each value.",
            field="counts",
        )
    times = np.ones(len(table), dtype=np.int64) if weights is None else _whole_numbers(weights, "weights")
    if times.shape != (len(table),):
        raise InputError(f"Give one weight for each of the {len(table):,} rows.", field="weights")

    code_of = codes_of(values, level)
    codes = [code_of[value] for value in values]
    blocks: Counter[Block] = Counter()
    singles: Counter[int] = Counter()
    for row, units in zip(table, times.tolist(), strict=True):
        pattern = tuple(sorted((code, n) for code, n in zip(codes, row.tolist(), strict=True) if n))
        if not units or not pattern:
            continue
        if len(pattern) == 1 and pattern[0][1] == 1:
            singles[pattern[0][0]] += units
        else:
            blocks[pattern,] += units
    return summarise(blocks, singles, values, level, resamples, seed)


def codes_of(values: Sequence[Value], level: str) -> dict[Value, int]:
    """Each value's place. Only an ordinal domain's order means anything, so only it may move an interval."""
    if level != "ordinal":
        values = sorted(values, key=str if level == "nominal" else float)
    return {value: code for code, value in enumerate(values)}


def summarise(
    blocks: Mapping[Block, int],
    singles: Mapping[int, int],
    values: Sequence[Value],
    level: str,
    resamples: int,
    seed: int,
    *,
    listed: bool = True,
) -> Agreement:
    """All but `raters`. The codes are those of `codes_of`; `listed` says that the schema gave the values."""
    code_of = codes_of(values, level)
    totals = Counter(singles)
    if not blocks:
        counts = {str(value): totals[code_of[value]] for value in values}
        return Agreement(level, counts=counts, note=why_unpaired(bool(singles), None))

    tally = Tally(blocks)
    totals.update(dict(zip(tally.codes.tolist(), map(int, tally.totals), strict=True)))
    coded = list(code_of)
    # Without a domain, ordinal 1 and 5 are not neighbours merely because nobody chose 2, 3 or 4.
    numeric = level in ("interval", "ratio") or (level == "ordinal" and not listed)
    points = np.array(coded if numeric else range(len(coded)), dtype=float)
    if len(np.unique(points)) < len(points):
        raise InputError("Some values are too close together to tell apart as floating-point numbers.")
    exact = tally.share_of_pairs_without(tally.unequal_pairs)
    within_one = None
    if level != "nominal":
        # The margin keeps 1.2 and 2.2 within one point, although their difference as floats is above 1.
        far = tally.pair_sums(points[tally.codes], lambda a, b: abs(a - b) > 1 + 1e-9)
        within_one = tally.share_of_pairs_without(far)
    basis = Agreement(
        level,
        units=tally.units,
        exact=exact,
        within_one=within_one,
        gwet=gwet(tally, singles, level, points),
        fleiss_kappa=fleiss_kappa(tally) if level == "nominal" else None,
        counts={str(value): totals[code_of[value]] for value in values},
    )
    commonest = coded[tally.codes[tally.totals.argmax()]]
    if len(tally.codes) == 1:
        why = f"α is undefined: every answer that can be compared is “{commonest}”, so nothing varies."
        return replace(basis, note=why)

    statistic = Alpha(tally, level, points[tally.codes])
    alpha = statistic.point()
    ci, note = bootstrap.interval(tally, statistic, alpha, resamples, seed)
    share = float(tally.totals.max() / tally.totals.sum())
    ceiling = may_be_ceiling(alpha, exact) and share >= CEILING_SHARE
    if ceiling:
        note = sentences(
            f"The value “{commonest}” makes up {percent(share)} of the compared answers, so α is low "
            f"although {percent(exact)} of pairs agree. Read it with the raw rates and Gwet's "
            f"{'AC1' if level == 'nominal' else 'AC2'}.",
            note,
        )
    return replace(basis, alpha=alpha, ci=ci, reading=reading_of(alpha), ceiling=ceiling, note=note)


def _whole_numbers(numbers: ArrayLike, name: str) -> Ints:
    fault = InputError(f"The {name} must be whole numbers, 0 or more, in rows of equal length.", field=name)
    try:
        array = np.asarray(numbers, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise fault from None
    if not ((array >= 0) & (array < 2**53) & (array == np.floor(array))).all():
        raise fault
    return array.astype(np.int64)
