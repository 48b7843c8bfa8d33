"""A link's participants with their work, for paying them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from datetime import datetime

from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpResponse

from annotator.care import downloads
from annotator.models import Assignment, Participant, PublicLink
from counterscope.core.paging import pages

WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Entry:
    """`seconds` run from their start to their last answer, breaks included."""

    participant_id: str
    study_id: str
    session_id: str
    rater: str
    outcome: str
    code: str
    answered: int
    skipped: int
    started_at: datetime
    last_answer_at: datetime | None
    ended_at: datetime | None
    seconds: int | None
    browsers: int


def participants(link: PublicLink) -> QuerySet[Participant]:
    return link.participants.select_related("rater").order_by("pk")


def entries(link: PublicLink, some: Sequence[Participant]) -> list[Entry]:
    theirs = Assignment.objects.filter(
        round__in=link.round.with_checks, rater__in=[one.rater_id for one in some]
    )
    answers = Q(state__in=Assignment.WITH_AN_ANSWER)
    counts = theirs.values_list("rater").annotate(
        answered=Count("pk", filter=answers),
        skipped=Count("pk", filter=Q(state=Assignment.State.SKIPPED)),
        last=Max("done_at", filter=answers),
    )
    work = {row[0]: row[1:] for row in counts}

    def entry(one: Participant) -> Entry:
        answered, skipped, last = work.get(one.rater_id, (0, 0, None))
        withdrew_at = one.rater.withdrawn_at if one.outcome == Participant.Outcome.WORKING else None
        return Entry(
            participant_id=one.external_id,
            study_id=one.study_id,
            session_id=one.session_id,
            rater=one.rater.pseudonym,
            outcome=WITHDRAWN if withdrew_at else one.outcome,
            code=one.code,
            answered=answered,
            skipped=skipped,
            started_at=one.started_at,
            last_answer_at=last,
            ended_at=withdrew_at or one.ended_at,
            seconds=round((last - one.started_at).total_seconds()) if last else None,
            browsers=one.browsers,
        )

    return list(map(entry, some))


def download(link: PublicLink, format: str = "csv", for_spreadsheet: bool = True) -> HttpResponse:
    rows = (
        [
            cell.isoformat(timespec="seconds") if isinstance(cell, datetime) else cell
            for cell in astuple(entry)
        ]
        for page in pages(participants(link))
        for entry in entries(link, page)
    )
    table = [field.name for field in fields(Entry)], rows
    about = f"the participants of {link}, with their ids,"
    return downloads.download(
        link.round.project, table, f"participants-{link.pk}", about, format, for_spreadsheet
    )
