"""How often the Quality pages flag a bad rater, and how often a good one, in simulated campaigns.

python benchmarks/rater_flags.py [--seeds 200]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from counterscope.measures import Panel, Sheet, screen

# Each question's labels, by how common they truly are. The biased rater leans to label 1 of "stereotype".
QUESTIONS = {"hs_implicit": (0.7, 0.3), "stereotype": (0.5, 0.3, 0.2)}
CARELESS, BIASED, TIRING = "careless", "biased", "tiring"
EXPECTED = {CARELESS: "disagrees", BIASED: "leans", TIRING: "drifts"}


@dataclass(frozen=True)
class Design:
    """The first raters are the `bad` ones."""

    raters: int
    items: int
    overlap: int
    bad: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.raters} | {self.items:,} | {self.overlap} | {', '.join(self.bad) or 'none'}"


def simulate(design: Design, seed: int) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The item, the rater and the labels of each answer, in order of time.

    Good raters guess on 5% to 20% of items, and twice as often on the hard fifth. A careless one guesses
    on 70%, and a tiring one does so in the later half. A biased one gives one label to 35% whatever they say.
    """
    rng = np.random.default_rng(seed)
    items = np.repeat(np.arange(design.items), design.overlap)
    raters = rng.random((design.items, design.raters)).argsort(axis=1)[:, : design.overlap].ravel()
    kinds = np.array([*design.bad, *["good"] * (design.raters - len(design.bad))])[raters]
    guessing = rng.uniform(0.05, 0.2, design.raters)[raters] * (1 + (rng.random(design.items) < 0.2))[items]
    guessing[(kinds == CARELESS) | ((kinds == TIRING) & (items >= design.items / 2))] = 0.7
    answers = {}
    for name, shares in QUESTIONS.items():
        truth = rng.choice(len(shares), design.items, p=shares)[items]
        answers[name] = np.where(
            rng.random(len(items)) < guessing, rng.choice(len(shares), len(items)), truth
        )
    answers["stereotype"][(kinds == BIASED) & (rng.random(len(items)) < 0.35)] = 1
    return items, raters, answers


def outcomes(design: Design, seed: int) -> Iterator[str]:
    items, raters, answers = simulate(design, seed)
    late, sheets = (items >= design.items / 2).astype(int), {}
    for name, codes in answers.items():
        labels = range(len(QUESTIONS[name]))
        panel = Panel(items, raters, codes, labels, labels, range(design.items), range(design.raters))
        sheets[name] = Sheet(panel, np.arange(len(items)), late)
    flags = screen(sheets).flags
    if any(flag.rater >= len(design.bad) for flag in flags):
        yield "false"
    for rater, kind in enumerate(design.bad):
        if found := {flag.kind for flag in flags if flag.rater == rater}:
            yield kind
            if EXPECTED[kind] in found:
                yield f"{kind} named"


BOTH = (CARELESS, BIASED)
DESIGNS = [
    *(Design(8, items, 3, bad) for items in (100, 400, 4000) for bad in ((), BOTH)),
    Design(8, 800, 3, (TIRING,)),
    *(Design(8, 800, 2, bad) for bad in ((), BOTH)),
    Design(4, 300, 3, BOTH),
    *(Design(3, 300, 3, bad) for bad in ((), (CARELESS,), (BIASED,), BOTH)),
    *(Design(100, 5000, 3, bad) for bad in ((), BOTH)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = parser.parse_args().seeds
    print(
        "| Raters | Items | Overlap | Bad raters | Flagged (for the right reason) | Any good rater flagged |"
    )
    print("|---|---|---|---|---|---|")
    for design in DESIGNS:
        seen = Counter(outcome for seed in range(seeds) for outcome in outcomes(design, seed))
        found = [f"{seen[kind] / seeds:.1%} ({seen[f'{kind} named'] / seeds:.1%})" for kind in design.bad]
        print(f"| {design} | {', '.join(found) or '–'} | {seen['false'] / seeds:.1%} |", flush=True)


if __name__ == "__main__":
    main()
