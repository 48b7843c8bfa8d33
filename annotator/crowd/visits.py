"""A participant in one browser."""

from dataclasses import dataclass
from datetime import datetime

from annotator.models import Assignment, Participant
from counterscope.core.models import User


@dataclass(frozen=True)
class Visit:
    """`rounds` are those that the link opens.

    An id in a URL proves nothing, so a browser other than the first has a `since`: it can go on with the
    work, but neither read nor change what was said before then.
    """

    participant: Participant
    rounds: tuple[int, ...]
    since: datetime | None

    def hides(self, assignment: Assignment) -> bool:
        return bool(self.since and assignment.done_at and assignment.done_at < self.since)


def visit_of(user: User) -> Visit | None:
    return getattr(user, "visit", None)


def other_selves(participant: Participant) -> list[int]:
    """The raters who came to the round with this id by its other links. One person must not vote twice."""
    same = Participant.objects.filter(
        external_id=participant.external_id, link__round=participant.link.round_id
    )
    return list(same.exclude(pk=participant.pk).values_list("rater", flat=True))
