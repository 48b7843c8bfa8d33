"""The result of an agreement analysis, and the rules for reading it."""

from dataclasses import dataclass, field, fields
from typing import Any

RELIABLE = 0.800
TENTATIVE = 0.667
CEILING_EXACT = 0.60
# Chance alone gives 60% exact agreement only if one value has 72% of the answers or more.
CEILING_SHARE = 0.70


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's α with its basis. A figure that is undefined is None; `note` says why α or `ci` is."""

    level: str
    alpha: float | None = None
    ci: tuple[float, float] | None = None
    units: int = 0
    raters: int | None = None
    exact: float | None = None
    within_one: float | None = None
    gwet: float | None = None
    fleiss_kappa: float | None = None
    reading: str | None = None
    ceiling: bool = False
    note: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    labels: dict[str, "Agreement"] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "ci": list(self.ci) if self.ci else None,
            "counts": dict(self.counts),
            "labels": {label: result.as_dict() for label, result in self.labels.items()},
        }


def reading_of(alpha: float) -> str:
    # An α of exactly 4/5 can come out of floating point as 0.7999999999999999.
    alpha = round(alpha, 12)
    return "reliable" if alpha >= RELIABLE else "tentative" if alpha >= TENTATIVE else "unreliable"


def may_be_ceiling(alpha: float, exact: float) -> bool:
    return reading_of(alpha) == "unreliable" and exact >= CEILING_EXACT


def why_unpaired(answered: bool, raters_in_all: int | None) -> str:
    if not answered:
        return "α is undefined: there are no answers."
    if raters_in_all == 1:
        return "α is undefined: only one rater has answered."
    return "α is undefined: no unit has answers from two raters."


def percent(share: float) -> str:
    """Never rounded up to 100%, which would deny the disagreement that the note is about."""
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def sentences(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None
