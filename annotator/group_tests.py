"""Testing whether a table's groups differ."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict

from annotator.grouping import Row
from counterscope.core.formats import UNDEFINED, figure, p_value
from counterscope.core.grids import Grid, Line, footnoted, footnotes
from counterscope.measures import contingency, holm
from counterscope.measures.result import sentences

# A group, a label, and the cluster of the item.
Observation = tuple[str, Hashable, Hashable]
METHOD = (
    "Groups were compared by Pearson’s χ² without a continuity correction, with Cramér’s V as the effect "
    "size. Where an expected count was under 1, or over a fifth were under 5, we also give Fisher’s exact "
    f"test for a 2 × 2 table, and else a seeded test on {contingency.PERMUTATIONS:,} permutations. Where "
    "items shared a thread, a message or a translation, we also give Rao and Scott’s second-order "
    "correction, which takes only these clusters to be independent. Holm’s correction covers the tests of "
    "one table."
)
SMALL = "Some expected counts are small, so χ²’s own p is unreliable and V runs high: read the exact p"
EXACT = {"fisher": "Fisher’s", "permutation": f"from {contingency.PERMUTATIONS:,} permutations"}
RELATED = "Some of these share a thread or a text, answer one message or are translations, so they are not "


def tested(observations: Sequence[Observation], seed: int = 0, caution: str | None = None) -> Row:
    """A row of the table of tests. `p_best` is the larger of the exact and the clustered p, else χ²'s."""
    counts = Counter((group, str(label)) for group, label, _ in observations)
    groups, labels = (sorted({cell[side] for cell in counts}) for side in (0, 1))
    found = contingency.association([[counts[g, label] for label in labels] for g in groups], seed=seed)
    clusters = len({cluster for _, _, cluster in observations})
    p_clustered, notes = None, [found.note]
    if found.exact_method:
        notes.append(f"{SMALL} ({EXACT[found.exact_method]}).")
    if found.p is not None and clusters < found.n:
        p_clustered = contingency.clustered_p(observations)
        advice = "read the p by cluster" + " too, and go by the larger" * found.small
        if p_clustered is None:
            advice = "their clusters are too few to allow for it, so p may be too small"
        notes.append(f"{RELATED}independent, as χ² assumes: {advice}.")
    best = max((p for p in (p_clustered, found.p_exact) if p is not None), default=found.p)
    more = {"groups": len(groups), "clusters": clusters, "p_clustered": p_clustered, "p_best": best}
    return asdict(found) | more | {"note": sentences(*notes, caution if found.p is not None else None)}


def corrected(tests: list[Row]) -> list[Row]:
    adjusted = holm([test["p_best"] for test in tests])
    return [test | {"p_holm": p} for test, p in zip(tests, adjusted, strict=True)]


def tests_grid(key: str, title: str, tests: Sequence[Row], names: Mapping[str, str], about: str = "") -> Grid:
    """`names` gives the heading of each key that tells the tests apart."""
    names = {name: heading for name, heading in names.items() if any(test.get(name) for test in tests)}
    optional = {"p_exact": "Exact p", "p_clustered": "p by cluster", "p_ranks": "p by ranks"}
    ps = {"p": "p"} | {p: text for p, text in optional.items() if any(t.get(p) is not None for t in tests)}
    if sum(test["p"] is not None for test in tests) > 1:
        ps["p_holm"] = "Holm’s p"
        about += " Holm’s p allows for the number of tests here, and starts from the p that the notes advise."
    lines: list[Line] = []
    notes: dict[str, int] = {}
    for test in tests:
        chi2 = "undefined" if test["chi2"] is None else figure(test["chi2"], 2)
        cells = [chi2 + footnoted(notes, test["note"]), str(test["df"] or UNDEFINED)]
        cells += [figure(test["cramers_v"]), *(p_value(test.get(p)) for p in ps)]
        lines.append(Line([*(test.get(name) or "" for name in names), f"{test['n']:,}", *cells]))
    columns = [*names.values(), "n", "χ²", "df", "Cramér’s V", *ps.values()]
    return Grid(key, title, columns, len(names), lines, about.strip(), footnotes(notes), grouped=0)
