"""Figures that a large project counts by a job, as its pages do. See docs/large-projects.md."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from annotator.counts import Counts
from counterscope.core.api import replies
from counterscope.core.api_jobs import JobSerializer, accepted


class CountedSerializer(serializers.Serializer):
    counted_at = serializers.DateTimeField(
        allow_null=True,
        help_text="Null if the figures are those of this moment. A large project's are stored, and asking "
        "for them has them counted again once they are a minute old.",
    )


def counted_replies(shape: Any) -> dict[Any, Any]:
    return replies(shape) | {202: JobSerializer}


def still_counting(counts: Counts) -> Response | None:
    """The 202 to send until every figure that was read has had its first count."""
    return accepted(counts.job) if counts.uncounted and counts.job else None


def counted(counts: Counts, shape: type[CountedSerializer], **figures: Any) -> Response:
    return still_counting(counts) or Response(shape(figures | {"counted_at": counts.oldest}).data)
