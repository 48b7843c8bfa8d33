"""The figures on a round's questions and raters, as JSON-like data. All languages are taken together."""

from collections import defaultdict
from typing import Any

import numpy as np

from annotator.quality.reading import Campaign
from counterscope import measures
from counterscope.measures import Panel, kappa, peers
from counterscope.measures.panel import defined, quotient
from counterscope.measures.tally import Floats, Ints

Data = dict[str, Any]
# A pair's κ counts toward the summaries from this many shared units.
FEWEST_SHARED = 10
MOST_IN_MATRIX = 14
KAPPA_EDGES = np.linspace(-0.2, 1, 13)
MOST_STRETCHES, LEAST_IN_STRETCH = 10, 10


def _listed(numbers: Floats) -> list[float | None]:
    return [defined(number) for number in numbers]


def coefficients(panel: Panel) -> Data:
    """α, Fleiss' κ and Gwet's AC for a question with one value for an answer."""
    if not panel.values:
        return _coefficients(measures.agreement([]))
    rows = np.ascontiguousarray(panel.counts().astype(np.int32).toarray())
    as_bytes = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, firsts, times = np.unique(as_bytes, return_index=True, return_counts=True)
    return _coefficients(
        measures.agreement_from_counts(rows[firsts], panel.values, panel.level, weights=times, resamples=0)
    )


def _coefficients(found: measures.Agreement) -> Data:
    why = None
    if found.fleiss_kappa is None and found.alpha is not None:
        why = "Fleiss’ κ is undefined: " + (
            "it needs the same number of answers on every unit."
            if found.level == "nominal"
            else "it ignores a scale's order."
        )
    kept = {name: getattr(found, name) for name in ("alpha", "fleiss_kappa", "gwet", "exact", "units")}
    return kept | {"notes": [note for note in (found.note, why) if note]}


def _kappas(found: measures.Kappas, standing: measures.Standing) -> Data:
    ids, usable = found.panel.rater_names, (found.units >= FEWEST_SHARED) & np.isfinite(found.kappa)
    busiest = [at for at in np.argsort(-standing.units, kind="stable")[:MOST_IN_MATRIX] if standing.units[at]]
    shown = np.isin(found.first, busiest) & np.isin(found.second, busiest)
    return {
        "pairs": len(found.units),
        "counted": int(usable.sum()),
        "median": float(np.median(found.kappa[usable])) if usable.any() else None,
        "histogram": np.histogram(found.kappa[usable].clip(KAPPA_EDGES[0], 1), KAPPA_EDGES)[0].tolist(),
        "raters": int(np.count_nonzero(standing.units)),
        "busiest": [ids[at] for at in busiest],
        "matrix": [
            {"first": ids[found.first[at]], "second": ids[found.second[at]]}
            | pair(found.units[at], found.kappa[at])
            for at in np.flatnonzero(shown)
        ],
    }


def pair(units: int, value: float | None) -> Data:
    known = None if value is None else defined(value)
    return {"units": int(units), "kappa": known, "note": kappa.NO_VARIATION if known is None else None}


def of_question(name: str, panel: Panel) -> tuple[Data, list[Data | None]]:
    """The question's figures, and each rater's on it; None for one who shares none of its units."""
    standing, kappas = measures.standing(panel), measures.pairwise_kappa(panel)
    alpha, without = measures.alpha_without_each(panel)
    table, totals = measures.confusion_table(panel)
    labels = list(panel.labels)
    each = (
        [coefficients(panel.binary(at)) for at in range(len(labels))]
        if panel.multilabel
        else [coefficients(panel)]
    )
    question = {
        "question": name,
        "level": panel.level,
        "alpha": defined(alpha),
        "units": int(np.count_nonzero(panel.sizes > 1)),
        "coefficients": [
            {"label": label} | one
            for label, one in zip(labels if panel.multilabel else [None], each, strict=True)
        ],
        "kappa": _kappas(kappas, standing),
        "confusion": {
            "labels": labels,
            "pairs": table.astype(int).tolist(),
            "totals": totals.astype(int).tolist(),
        },
    }
    pairs: dict[int, list[list[Any]]] = defaultdict(list)
    arrays = (kappas.first, kappas.second, kappas.units, kappas.kappa.round(6))
    for first, second, units, value in zip(*(one.tolist() for one in arrays), strict=True):
        for one, other in ((first, second), (second, first)):
            pairs[one].append([panel.rater_names[other], units, value if value == value else None])
    raters = [
        {
            "question": name,
            "units": int(standing.units[at]),
            "agreement": defined(standing.agreement[at]),
            "others_agreement": defined(standing.others_agreement[at]),
            "alpha": defined(alpha),
            "alpha_without": defined(without[at]),
            "bias": [
                {"label": label, "own": own, "others": others}
                for label, own, others in zip(
                    [None] if panel.is_scale else labels,
                    _listed(standing.own[at]),
                    _listed(standing.others[at]),
                    strict=True,
                )
            ],
            "pairs": sorted(pairs[at], key=lambda one: (-one[1], one[0])),
        }
        if standing.units[at]
        else None
        for at in range(len(panel.rater_names))
    ]
    return question, raters


def _medians(groups: Ints, numbers: Floats, size: int) -> Floats:
    known = np.isfinite(numbers)
    groups, numbers = groups[known], numbers[known]
    ordered = np.append(numbers[np.lexsort((numbers, groups))], np.nan)
    counts = np.bincount(groups, minlength=size)
    starts = counts.cumsum() - counts
    return np.where(
        counts > 0, (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2, np.nan
    )


def over_all_questions(campaign: Campaign) -> list[Data]:
    """For each rater: their answers, agreement and time, in all and for each stretch of their work."""
    raters, sittings = len(campaign.rater_ids), len(campaign.raters)
    # For each sitting, the sum and the number of its agreements: the rater's own, and the others'.
    sums, counts = np.zeros((2, 2, sittings))
    for sheet in campaign.sheets.values():
        for side, apart in enumerate(peers.apart(sheet.panel, exact=True)):
            known = np.isfinite(apart)
            sums[side] += np.bincount(sheet.sittings[known], 1 - apart[known], sittings)
            counts[side] += np.bincount(sheet.sittings[known], minlength=sittings)

    def summed(groups: Ints, size: int, kept: Any) -> list[Data]:
        own, others = (
            quotient(
                np.bincount(groups, sums[side][kept], size), np.bincount(groups, counts[side][kept], size)
            )
            for side in (0, 1)
        )
        answers, seconds = np.bincount(groups, minlength=size), _medians(groups, campaign.seconds[kept], size)
        keys = ("answers", "agreement", "others_agreement", "seconds")
        rows = zip(answers.tolist(), _listed(own), _listed(others), _listed(seconds), strict=True)
        return [dict(zip(keys, row, strict=True)) for row in rows]

    timed = np.isfinite(campaign.progress)
    by = campaign.raters[timed]
    times = np.bincount(by, minlength=raters)
    stretches = (times // LEAST_IN_STRETCH).clip(1, MOST_STRETCHES)
    groups = by * MOST_STRETCHES + (campaign.progress[timed] * stretches[by]).astype(np.int64)
    drift = summed(groups, raters * MOST_STRETCHES, timed)
    return [
        whole
        | {
            "timed": int(times[at]),
            "drift": drift[start : start + stretches[at]] if stretches[at] > 1 else [],
        }
        for at, whole in enumerate(summed(campaign.raters, raters, slice(None)))
        for start in [at * MOST_STRETCHES]
    ]
