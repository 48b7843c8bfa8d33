"""What a lead decides about a release."""

import re
from dataclasses import dataclass, field, replace

from annotator.values import clean_text
from counterscope.errors import InputError
from counterscope.tables.table import quoted

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}"
OWN = "own"
USUAL_SHARES = "train=80,validation=10,test=10"
MOST_SPLITS = 20
MOST_SEED = 2**31 - 1
PENDING = {"refuse": "Stop and tell me", "keep": "Keep them, marked pending", "leave_out": "Leave them out"}
NAMES = {"refuse": "Stop and tell me", "mask": "Mask them", "keep": "Keep them"}
_SHARE = re.compile(r"\s*([a-z][a-z0-9_]{0,39})\s*[=:]\s*([0-9]{1,3}(?:\.[0-9]{1,6})?)\s*%?\s*")


@dataclass(frozen=True)
class Choices:
    """`splits` is OWN, shares such as USUAL_SHARES, or empty: the items' own if any has one.

    `columns` are further columns of the items' files. `names` is for names met in the team's own texts.
    """

    name: str
    licence: str
    description: str
    creator: str = ""
    round: str = ""
    splits: str = ""
    seed: int | None = None
    pending: str = "refuse"
    names: str = "refuse"
    columns: list[str] = field(default_factory=list)

    def checked(self) -> "Choices":
        """As they are stored."""
        texts = ("name", "licence", "description", "creator", "round", "splits")
        given = {name: clean_text(getattr(self, name), name) for name in texts}
        if not re.fullmatch(NAME, given["name"]):
            raise InputError(
                "A release's name has up to 60 letters, digits, dots, - and _, such as v1.0.", field="name"
            )
        for name in ("licence", "description"):
            if not given[name]:
                raise InputError(f"A release needs a {name}.", field=name)
        for name, allowed in (("pending", PENDING), ("names", NAMES)):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name}: choose from {', '.join(allowed)}.", field=name)
        if self.seed is not None and not 0 <= self.seed <= MOST_SEED:
            raise InputError(f"The seed is from 0 to {MOST_SEED:,}.", field="seed")
        if given["splits"] not in ("", OWN):
            shares_of(given["splits"])
        columns = list(dict.fromkeys(clean_text(column, "columns") for column in self.columns))
        return replace(self, columns=columns, **given)  # type: ignore[arg-type]


def shares_of(text: str) -> dict[str, float]:
    """Each split's percentage of the items."""
    shares: dict[str, float] = {}
    for part in text.lower().split(","):
        if not (found := _SHARE.fullmatch(part)):
            problem = f"{quoted(part)} is not a share. Write them as {USUAL_SHARES}, or “{OWN}”."
        elif found[1] in shares:
            problem = f"The split “{found[1]}” is named twice."
        elif found[1] == "all":
            problem = "Hugging Face keeps the name “all” for the splits together. Use train=100."
        else:
            shares[found[1]] = float(found[2])
            continue
        raise InputError(problem, field="splits")
    if abs(sum(shares.values()) - 100) > 1e-6:
        raise InputError(f"The shares add up to {sum(shares.values()):g}, not 100.", field="splits")
    if len(shares) > MOST_SPLITS:
        raise InputError(f"A release has at most {MOST_SPLITS} splits.", field="splits")
    return {name: share for name, share in shares.items() if share}
