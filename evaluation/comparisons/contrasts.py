"""Which conditions are compared, and which comparisons are corrected together."""

from collections.abc import Sequence
from itertools import combinations

from counterscope.errors import InputError
from counterscope.tables.columns import normal
from counterscope.tables.table import listed, quoted

Contrast = tuple[str, str]

PAPER = [("A", "C"), ("A", "D"), ("B", "C"), ("B", "D")]
CONTROLS = [("A", "B"), ("C", "D"), ("A-long", "D"), ("C-shuffled", "C")]


def default_contrasts(conditions: Sequence[str]) -> tuple[list[Contrast], list[str]]:
    """Those of the paper's four that the conditions allow, and the names of the others."""
    known = {normal(name): name for name in conditions}
    found, skipped = [], []
    for a, b in PAPER:
        if normal(a) in known and normal(b) in known:
            found.append((known[normal(a)], known[normal(b)]))
        else:
            skipped.append(f"{a}:{b}")
    if not found:
        raise InputError(
            f"None of the default contrasts ({', '.join(skipped)}) fits the conditions {listed(conditions)}. "
            "Name the pairs to compare, as --contrasts FIRST:SECOND."
        )
    return found, skipped


def planned(conditions: Sequence[str]) -> dict[Contrast, str]:
    """The report's contrasts, each with its family.

    Any condition beyond the paper's, such as an ablation or the reference, is compared with C and D in a
    third family, so that adding one changes no other p-value. Without the paper's contrasts, all pairs are.
    """
    known = {normal(name): name for name in conditions}

    def fitting(contrasts: Sequence[Contrast]) -> list[Contrast]:
        pairs = [(normal(a), normal(b)) for a, b in contrasts]
        return [(known[a], known[b]) for a, b in pairs if a in known and b in known]

    if not (main := fitting(PAPER)):
        return dict.fromkeys(combinations(conditions, 2), "main")
    plan = dict.fromkeys(main, "main") | dict.fromkeys(fitting(CONTROLS), "controls")
    rest = [name for name in conditions if not any(name in contrast for contrast in plan)]
    return plan | dict.fromkeys(fitting([(name, best) for name in rest for best in "CD"]), "others")


def named_contrasts(names: Sequence[str], conditions: Sequence[str]) -> list[Contrast]:
    if not names:
        raise InputError("--contrasts is empty. Name at least one, such as A:C.")
    found: dict[frozenset[str], Contrast] = {}
    for name in names:
        a, b = _parse(name, conditions)
        if a == b:
            raise InputError(f"The contrast {quoted(name)} compares a condition with itself.")
        if _key((a, b)) in found:
            raise InputError(
                f"The contrast {quoted(name)} repeats another, and would be corrected for twice."
            )
        found[_key((a, b))] = a, b
    return list(found.values())


def families(contrasts: Sequence[Contrast]) -> dict[Contrast, str]:
    """Controls stand apart only beside all the paper's four: any other A, B and C are one family."""
    beside_paper = set(map(_key, PAPER)) <= set(map(_key, contrasts))
    apart = set(map(_key, CONTROLS)) if beside_paper else set()
    return {contrast: "controls" if _key(contrast) in apart else "main" for contrast in contrasts}


def _key(contrast: Contrast) -> frozenset[str]:
    return frozenset(map(normal, contrast))


def _parse(name: str, conditions: Sequence[str]) -> Contrast:
    known = {normal(condition): condition for condition in conditions}
    # A condition may have a colon of its own, as in "llama3:8b".
    splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ":"]
    fitting = [
        (known[normal(a)], known[normal(b)]) for a, b in splits if {normal(a), normal(b)} <= set(known)
    ]
    if len(fitting) == 1:
        return fitting[0]
    if len(splits) == 1:
        unknown = next(part for part in splits[0] if normal(part) not in known)
        cause = f"There is no condition {quoted(unknown.strip())} for the contrast {quoted(name)}."
    else:
        cause = f"The contrast {quoted(name)} is not of the form FIRST:SECOND."
    raise InputError(f"{cause} The conditions are {listed(conditions)}.")
