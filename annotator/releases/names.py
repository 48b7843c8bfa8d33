"""Looking for the team's names in the texts that the team wrote."""

import re
from collections import defaultdict

from django.conf import settings
from django.db.models import Q

from annotator.models import Rater
from counterscope.core.models import Project, User
from counterscope.errors import InputError
from counterscope.tables.table import listed

MASK = "REDACTED"


class Screen:
    """`mode` is a key of `choices.NAMES`. The messages are not screened, as the team did not write them."""

    def __init__(self, project: Project, mode: str) -> None:
        accounts = User.objects.filter(Q(memberships__project=project) | Q(is_superuser=True))
        raters = project.raters.filter(kind__in=(Rater.Kind.PERSON, Rater.Kind.IMPORTED))
        names = {*accounts.values_list("username", flat=True), *raters.values_list("name", flat=True)}
        # Files often call their raters A and B, or 1 and 2.
        kept = sorted((name for name in names if len(name) > 2 and not name.isdecimal()), key=len)
        either = "|".join(map(re.escape, reversed(kept))) or "(?!)"
        self.pattern = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)
        self.mode, self.found = mode, defaultdict[str, set[str]](set)
        # What ships with the program names nobody, even where an account is called “lead”.
        shipped = [*settings.FIXTURES.glob("guidelines/*/*.md"), *settings.FIXTURES.glob("schemas/*.yaml")]
        self.shipped = {line for path in shipped for line in path.read_text(encoding="utf-8").split("\n")}

    def __call__(self, text: str, place: str) -> str:
        def met(name: re.Match[str]) -> str:
            self.found[place].add(name[0])
            return MASK if self.mode == "mask" else name[0]

        lines = text.split("\n")
        return "\n".join(line if line in self.shipped else self.pattern.sub(met, line) for line in lines)

    def check(self) -> None:
        if self.found and self.mode == "refuse":
            where = "; ".join(f"{listed(sorted(names), 5)} in {place}" for place, names in self.found.items())
            raise InputError(
                f"The release would name people of this project: {where}. Choose to mask such names, or to "
                "keep them if they are ordinary words.",
                code="names_found",
                field="names",
            )
