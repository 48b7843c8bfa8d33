"""Exports in the API."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.counts import Counts
from counterscope.core.api import ErrorSerializer, page_of, project_of, query_of, replies
from counterscope.tables.writing import CONTENT_TYPES, FORMATS
from counterscope_site import exports


class ExportSerializer(serializers.Serializer):
    table = serializers.CharField(source="what")
    about = serializers.CharField()
    round = serializers.CharField(allow_null=True, help_text="Pass it on as `round`.")
    judges = serializers.BooleanField(help_text="Pass it on as `judges`.")
    rows = serializers.IntegerField(allow_null=True, help_text="Null until a large project has been counted.")


class ExportOptions(serializers.Serializer):
    format = serializers.ChoiceField(FORMATS, default="csv")
    for_spreadsheet = serializers.BooleanField(default=False, help_text="CSV with a BOM and a formula guard.")
    round = serializers.CharField(
        required=False, help_text="Its name. By default the main round, or the study."
    )
    names = serializers.BooleanField(default=False, help_text="Name raters, in place of their pseudonyms.")
    with_votes = serializers.BooleanField(default=False, help_text="Gold: each label's share of the votes.")
    with_surplus = serializers.BooleanField(default=False, help_text="Answers: those that came too late.")
    judges = serializers.BooleanField(default=False, help_text="Ratings: the model judges', not a study's.")


@extend_schema(tags=["exports"])
class Exports(APIView):
    @extend_schema(responses=replies(ExportSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """What can be exported now."""
        project = project_of(request, slug)[0]
        return page_of(request, exports.offers(project, Counts(project)), ExportSerializer)


@extend_schema(tags=["exports"])
class OneExport(APIView):
    @extend_schema(
        operation_id="export_table",
        parameters=[OpenApiParameter("table", str, "path", enum=exports.TABLES), ExportOptions],
        responses={(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()}
        | {"4XX": ErrorSerializer},
    )
    def get(self, request: Request, slug: str, table: str) -> StreamingHttpResponse:
        """A whole table, as a file that streams."""
        project = project_of(request, slug)[0]
        if table not in exports.TABLES:
            raise NotFound(f"There is no such table. The tables are {', '.join(exports.TABLES)}.")
        asked = query_of(request, ExportOptions)
        return exports.download(project, table, asked.pop("round", None), **asked)
