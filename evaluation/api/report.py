"""Comparisons of conditions, and the report."""

import json
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.counts import Counts
from counterscope.core.api import ErrorSerializer, body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.api_jobs import JobSerializer, accepted
from counterscope.errors import InputError
from counterscope.measures import ZEROS
from counterscope.tables.table import listed, quoted
from evaluation.comparisons.jobs import start_comparing
from evaluation.comparisons.testing import CORRECTIONS
from evaluation.report import downloads, pieces, stored
from evaluation.report.stand_in import EPSILONS, USUAL_RATERS
from generation.api.common import names, texts

TAGS = ["report"]


class ComparingSerializer(serializers.Serializer):
    study = serializers.CharField(source="round_name", required=False, help_text="Only the study so named.")
    contrasts = names(required=False, allow_empty=False, help_text="Such as A:C, which gives C − A.")
    metrics = names(required=False)
    zeros = serializers.ChoiceField(list(ZEROS), default="pratt")
    correction = serializers.ChoiceField(
        list(CORRECTIONS), required=False, help_text="By default holm, but bh for automatic metrics."
    )


class ReportingSerializer(serializers.Serializer):
    raters = serializers.ChoiceField(
        list(EPSILONS), default=USUAL_RATERS, help_text="Who rated, for the alternative annotator test."
    )


class StudyReportSerializer(serializers.Serializer):
    computed_at = serializers.DateTimeField()
    stale = serializers.BooleanField(
        allow_null=True, help_text="The project has changed since. Null until a large one has been counted."
    )
    checked_at = serializers.DateTimeField(
        allow_null=True, help_text="In a large project, the time of the count that `stale` rests on."
    )
    raters = serializers.CharField()
    findings = texts()
    warnings = texts()
    methods = texts()
    labels = serializers.ListField(child=serializers.DictField(), help_text="Each main round’s agreement.")
    sources = serializers.ListField(child=serializers.DictField(), help_text="With their measures and notes.")
    tables = serializers.DictField(child=serializers.IntegerField(), help_text="Each one’s number of rows.")


class ReportRowFilterSerializer(serializers.Serializer):
    source = serializers.CharField(required=False, help_text="metrics, judges or people.")  # type: ignore[assignment]
    round = serializers.CharField(required=False, help_text="A study’s name.")
    subset = serializers.CharField(required=False, help_text="all, explicit, implicit or unflagged.")
    language = serializers.CharField(required=False)
    model = serializers.CharField(required=False)
    metric = serializers.CharField(required=False)


class ReportRowSerializer(serializers.Serializer):
    """Unrounded figures. The keys depend on the table; most tables have some of these."""

    language = serializers.CharField(required=False, allow_null=True)
    model = serializers.CharField(required=False, allow_null=True)

    def to_representation(self, row: dict[str, Any]) -> dict[str, Any]:
        return row


class Comparisons(APIView):
    @extend_schema(tags=TAGS, request=ComparingSerializer, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str) -> Response:
        """Paired Wilcoxon tests between conditions. The job’s `result` is what `compare --json` prints."""
        project, _ = project_of(request, slug)
        return accepted(start_comparing(project, user_of(request), **body_of(request, ComparingSerializer)))


@extend_schema(tags=TAGS)
class Report(APIView):
    @extend_schema(responses=replies(StudyReportSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The report as last computed, with the names of its tables. 409 if it never was."""
        project, _ = project_of(request, slug)
        found, counts = stored.computed(project), Counts(project)
        shown = json.loads(pieces.read(found, pieces.SUMMARY)) | {
            "computed_at": found.created_at,
            "stale": stored.is_stale(counts, found),
            "checked_at": counts.oldest,
        }
        return Response(StudyReportSerializer(shown).data)

    @extend_schema(request=ReportingSerializer, responses=replies(JobSerializer, 202))
    def post(self, request: Request, slug: str) -> Response:
        """Compute the report from all that the project has now."""
        project, _ = project_of(request, slug)
        return accepted(
            stored.request_report(project, user_of(request), **body_of(request, ReportingSerializer))
        )


class ReportTable(APIView):
    @extend_schema(
        tags=TAGS, parameters=[ReportRowFilterSerializer], responses=replies(ReportRowSerializer(many=True))
    )
    def get(self, request: Request, slug: str, name: str) -> Response:
        """The rows of one of the report’s tables, such as `means` or `tests`, unrounded."""
        project, _ = project_of(request, slug)
        if not (text := pieces.read(stored.computed(project), pieces.table(name))):
            raise Http404
        rows = table = json.loads(text)
        for key, value in query_of(request, ReportRowFilterSerializer).items():
            if value not in (known := {row.get(key) for row in table} - {None}):
                others = f", only {listed(sorted(known))}" if known else ""
                raise InputError(f"No row of {name} has the {key} {quoted(value)}{others}.", field=key)
            rows = [row for row in rows if row.get(key) == value]
        return page_of(request, rows, ReportRowSerializer)


class Download(APIView):
    @extend_schema(
        tags=TAGS,
        parameters=[OpenApiParameter("kind", str, "path", enum=list(downloads.FORMATS))],
        responses={
            (200, "text/html"): OpenApiTypes.STR,
            (200, "application/zip"): OpenApiTypes.BINARY,
            "4XX": ErrorSerializer,
        },
    )
    def get(self, request: Request, slug: str, kind: str) -> HttpResponse:
        """One HTML page, or a ZIP with LaTeX, CSV and SVG too. It says if the project has changed since."""
        return downloads.download(project_of(request, slug)[0], kind)
