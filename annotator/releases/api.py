"""Releases in the API."""

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.models import Release
from annotator.releases import making, views
from annotator.releases.choices import MOST_SEED, NAME, NAMES, OWN, PENDING, USUAL_SHARES, Choices
from counterscope.core.api import ErrorSerializer, body_of, page_of, project_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted


class NewReleaseSerializer(serializers.Serializer):
    name = serializers.RegexField(f"^{NAME}$", help_text="Such as v1.0. A name is used once.")
    licence = serializers.CharField(max_length=500, help_text="Such as CC BY 4.0, or your own terms.")
    description = serializers.CharField(help_text="Markdown, for the data card.")
    creator = serializers.CharField(required=False, allow_blank=True, max_length=500)
    round = serializers.CharField(required=False, help_text="Its name. By default, the only main round.")
    splits = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text=f"`{OWN}`, or shares. By default the items' own if they have any, else `{USUAL_SHARES}`.",
    )
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MOST_SEED)
    pending = serializers.ChoiceField(
        list(PENDING), default="refuse", help_text="What to do with items whose gold is pending."
    )
    names = serializers.ChoiceField(
        list(NAMES), default="refuse", help_text="What to do with members' names in guidelines or answers."
    )
    columns = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=200,
        help_text="Further columns of the items' files to publish.",
    )


class ReleaseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()
    size = serializers.IntegerField(help_text="Of the ZIP file, in bytes.")
    sha256 = serializers.CharField(help_text="Of the ZIP file.")
    summary = serializers.DictField(help_text="The release's release.json.")


class VerifiedReleaseSerializer(serializers.Serializer):
    files = serializers.IntegerField(help_text="How many files match their checksums.")


def _release(request: Request, slug: str, pk: int) -> Release:
    return get_object_or_404(project_of(request, slug)[0].releases, pk=pk)


@extend_schema(tags=["releases"])
class Releases(APIView):
    @extend_schema(responses=replies(ReleaseSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project's releases, latest first."""
        return page_of(request, project_of(request, slug)[0].releases.order_by("-pk"), ReleaseSerializer)

    @extend_schema(request=NewReleaseSerializer, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str) -> Response:
        """Make a release. The finished job's `result.release` is its id."""
        project = project_of(request, slug)[0]
        return accepted(
            making.start(project, Choices(**body_of(request, NewReleaseSerializer)), user_of(request))
        )


@extend_schema(tags=["releases"])
class OneRelease(APIView):
    @extend_schema(responses=replies(ReleaseSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A release, and what it holds. It cannot be changed or deleted."""
        return Response(ReleaseSerializer(_release(request, slug, pk)).data)


@extend_schema(tags=["releases"])
class Download(APIView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, "4XX": ErrorSerializer})
    def get(self, request: Request, slug: str, pk: int) -> FileResponse:
        """A release's folder, as a ZIP file."""
        return views.attachment(_release(request, slug, pk))


@extend_schema(tags=["releases"])
class Verify(APIView):
    @extend_schema(request=None, responses=replies(VerifiedReleaseSerializer))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Check a stored release against its checksums. One that has changed gets 409, with `damaged`."""
        return Response({"files": making.verify(_release(request, slug, pk))})
