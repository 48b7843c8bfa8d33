"""What the API of generation and evaluation shares: counted figures, and names in errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from annotator import counts
from annotator.api.counting import CountedSerializer
from counterscope.core.api_jobs import accepted
from counterscope.core.models import Project
from counterscope.errors import Conflict, InputError

MOST = 2**31 - 1
MOST_LISTED = 100


def names(*, most: int = MOST_LISTED, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=500), max_length=most, **options)


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(allow_blank=True), **options)


def interval() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text="At 95%.")


def dry_run() -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text="Show what would be done, and do nothing.")


def previewed() -> serializers.CharField:
    return serializers.CharField(
        required=False, max_length=40, help_text="A dry run’s `digest`. Any other plan is refused, with 409."
    )


@contextmanager
def renaming(**keys: str) -> Iterator[None]:
    """Name the request's key in an error, where the plain function knows it by another name."""
    try:
        yield
    except InputError as error:
        error.field = keys.get(error.field or "", error.field)
        raise


class RecountSerializer(serializers.Serializer):
    recount = serializers.BooleanField(
        default=False, help_text="Do not use a stored count. After the 202, ask again without this."
    )


def counted(
    project: Project, recount: bool, read: Callable[[counts.Counts], Any], reply: Callable[[Any], Response]
) -> Response:
    """202 while a job counts the figure, or counts it again, so that no reply rests on one that is due."""
    if recount:
        counts.expire(project)
    stored = counts.Counts(project)
    found = read(stored)
    if job := stored.job:
        if job.active:
            return accepted(job)
        cause = f"failed: {job.error}" if job.error else "was cancelled."
        raise Conflict(f"Ask again with recount=true. The last count {cause}", code="not_counted")
    response = reply(found)
    response.data["counted_at"] = stored.oldest
    return response


def shaped(shape: type[CountedSerializer]) -> Callable[[dict[str, Any]], Response]:
    return lambda found: Response(shape(found | {"counted_at": None}).data)
