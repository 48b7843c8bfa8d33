"""How often the 95% intervals of means, differences, shares and strengths hold the true value.

OPENBLAS_NUM_THREADS=1 python benchmarks/interval_coverage.py [--runs 2000] [--messages 30 100]
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np
from simulated_ratings import (
    CASES,
    RATERS,
    arguments,
    covers,
    header,
    leniencies,
    mean_ratings,
    qualities,
    row,
    true_mean,
)

from counterscope.measures import (
    Choice,
    mean_interval,
    prediction_powered_mean,
    preferences,
    share_interval,
    signed_rank_test,
)

Random = np.random.Generator
# One run gives an interval and its true value for each figure.
Run = list[tuple[tuple[float, float] | None, float]]

OPTIONS = (0, 1, 2, 3)
STRENGTHS = {"spread": [0.1, 0.15, 0.3, 0.45], "lopsided": [0.03, 0.07, 0.3, 0.6]}
# The chance that a rater follows the message's shared order, which makes raters agree beyond chance.
FOLLOWS = 0.55
OTHER_MESSAGES = 400
TRUE_EFFECT = 0.4


def mean(centre: float, random: Random, messages: int) -> Run:
    leniency = leniencies(random)
    scores = mean_ratings(random, qualities(random, messages, [centre]), leniency)[:, 0]
    return [(mean_interval(scores.tolist()).ci, true_mean(centre, leniency))]


def difference(centre: float, random: Random, messages: int) -> Run:
    leniency = leniencies(random)
    scores = mean_ratings(random, qualities(random, messages, [centre - TRUE_EFFECT, centre]), leniency)
    truth = true_mean(centre, leniency) - true_mean(centre - TRUE_EFFECT, leniency)
    return [(signed_rank_test(np.diff(scores)[:, 0].tolist()).ci, truth)]


def powered(centre: float, good: bool, random: Random, messages: int) -> Run:
    """Three judges, half a point too kind. Useless ones rate qualities unrelated to the replies'."""
    leniency, everything = leniencies(random), messages + OTHER_MESSAGES
    quality = qualities(random, everything, [centre])[:, 0]
    seen = quality if good else qualities(random, everything, [centre])[:, 0]
    judged = mean_ratings(random, seen, np.full(3, 0.5), slip=0.4).tolist()
    people = mean_ratings(random, quality[:messages], leniency).tolist()
    found = prediction_powered_mean(people, judged[:messages], judged[messages:])
    return [(found.ci, true_mean(centre, leniency))]


def orders(strengths: list[float], random: Random, messages: int) -> np.ndarray:
    """Messages × raters × options, best first. Gumbel noise gives each rater's order these strengths."""
    shared, own = random.gumbel(size=(messages, 1, 4)), random.gumbel(size=(messages, RATERS, 4))
    noise = np.where(random.random((messages, RATERS, 1)) < FOLLOWS, shared, own)
    return np.argsort(-np.log(strengths) - noise)


def share(strengths: list[float], random: Random, messages: int) -> Run:
    firsts = orders(strengths, random, messages)[..., 0]
    return [(share_interval((firsts == o).mean(axis=1).tolist()).ci, strengths[o]) for o in OPTIONS]


def strength(strengths: list[float], shown: int, ranks: int, random: Random, messages: int) -> Run:
    """Every rater sees every set of `shown` options: all four at once, or each of the six pairs."""
    choices = [
        Choice(message, offered, tuple([option for option in order if option in offered][:ranks]))
        for message, raters in enumerate(orders(strengths, random, messages).tolist())
        for offered in combinations(OPTIONS, shown)
        for order in raters
    ]
    found = preferences(choices, OPTIONS).strengths
    return [(found[option].ci, strengths[option]) for option in OPTIONS]


def cases() -> Iterator[tuple[str, str, Callable[[Random, int], Run]]]:
    for name, centre in CASES.items():
        yield "mean", name, partial(mean, centre)
        yield "mean difference", name, partial(difference, centre)
        yield "prediction-powered, good judge", name, partial(powered, centre, True)
        yield "prediction-powered, useless judge", name, partial(powered, centre, False)
    for name, strengths in STRENGTHS.items():
        yield "share", name, partial(share, strengths)
        yield "strength, picks", name, partial(strength, strengths, 4, 1)
    yield "strength, first and second", "spread", partial(strength, STRENGTHS["spread"], 4, 2)
    yield "strength, pairs", "spread", partial(strength, STRENGTHS["spread"], 2, 1)


def summary(runs: list[Run]) -> list[str]:
    hits = np.array([[covers(*figure) for figure in run] for run in runs])
    width = np.mean([ci[1] - ci[0] for run in runs for ci, _ in run if ci])
    coverage = ", ".join(f"{100 * each:.1f}" for each in np.nanmean(hits, axis=0))
    return [coverage, f"{width:.2f}", f"{np.isnan(hits).mean():.1%}"]


def main() -> None:
    options = arguments(__doc__, runs=2000)
    header("Interval", "Case", "Messages", "Covers (%)", "Width", "No interval")
    for interval, case, run in cases():
        for messages in options.messages:
            random = np.random.default_rng([messages, zlib.crc32(f"{interval} {case}".encode())])
            row(interval, case, messages, *summary([run(random, messages) for _ in range(options.runs)]))


if __name__ == "__main__":
    main()
