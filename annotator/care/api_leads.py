"""The lead's side of consent, support, pace and demographic questions, in the API."""

from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.care import caps, consenting, demographics, texts
from annotator.values import LONGEST_TEXT
from counterscope.core.api import ErrorSerializer, body_of, page_of, project_of, query_of, replies, user_of
from counterscope.core.models import Project
from counterscope.errors import InputError
from counterscope.tables.languages import parse_language
from counterscope.tables.writing import CONTENT_TYPES, FORMATS

FILE_REPLIES: dict[Any, Any] = {
    **{(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()},
    "4XX": ErrorSerializer,
}


class FileOptions(serializers.Serializer):
    format = serializers.ChoiceField(FORMATS, default="csv")
    for_spreadsheet = serializers.BooleanField(default=False, help_text="CSV with a BOM and a formula guard.")


class ConsentFileOptions(FileOptions):
    names = serializers.BooleanField(default=False, help_text="Name raters, in place of their pseudonyms.")


class ByLanguage(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        try:
            return {parse_language(code): one for code, one in super().to_internal_value(data).items()}
        except InputError as error:
            raise serializers.ValidationError(str(error), error.code) from None


class DemographicQuestionSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="Its column in the export.")
    text = serializers.CharField()
    options = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="None: a short text."
    )


class WellBeingSerializer(serializers.Serializer):
    daily_cap = serializers.IntegerField(min_value=0, max_value=caps.LARGEST_CAP, help_text="0: no cap.")
    work_minutes = serializers.IntegerField(
        min_value=0, max_value=caps.MOST_MINUTES, help_text="0: no reminders."
    )
    break_minutes = serializers.IntegerField(min_value=1, max_value=caps.MOST_MINUTES)
    support = ByLanguage(
        child=serializers.CharField(max_length=LONGEST_TEXT), help_text="Empty: the default."
    )
    questions = DemographicQuestionSerializer(many=True)
    consent_version = serializers.IntegerField(read_only=True, help_text="The one in force, or 0.")


class ConsentPartsSerializer(serializers.Serializer):
    consent = serializers.CharField(max_length=LONGEST_TEXT, help_text="In Markdown.")
    warning = serializers.CharField(max_length=LONGEST_TEXT, help_text="In Markdown.")


class ConsentTextSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    version = serializers.IntegerField(read_only=True)
    texts = ByLanguage(child=ConsentPartsSerializer(), required=False, help_text="By default, the app's own.")
    author = serializers.CharField(read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)


class CareDefaultsSerializer(serializers.Serializer):
    texts = ByLanguage(child=ConsentPartsSerializer())
    support = ByLanguage(child=serializers.CharField())
    questions = DemographicQuestionSerializer(many=True)


class ConsentRecordSerializer(serializers.Serializer):
    name = serializers.CharField(source="rater.name")
    pseudonym = serializers.CharField(source="rater.pseudonym")
    version = serializers.IntegerField(source="text.version")
    language = serializers.CharField()
    agreed = serializers.BooleanField()
    replaced = serializers.BooleanField(help_text="They answered this version again later.")
    at = serializers.DateTimeField(source="created_at")


class UnansweredSerializer(serializers.Serializer):
    username = serializers.CharField()


def _settings(project: Project) -> Response:
    return Response(WellBeingSerializer(vars(project) | vars(texts.of(project))).data)


@extend_schema(tags=["well-being"])
class WellBeing(APIView):
    @extend_schema(operation_id="get_well_being", responses=replies(WellBeingSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The project's breaks, daily cap, support text and demographic questions."""
        return _settings(project_of(request, slug)[0])

    @extend_schema(
        operation_id="set_well_being", request=WellBeingSerializer, responses=replies(WellBeingSerializer)
    )
    def patch(self, request: Request, slug: str) -> Response:
        """Change any of them."""
        project, given = project_of(request, slug)[0], body_of(request, WellBeingSerializer, partial=True)
        with transaction.atomic():
            if "support" in given:
                texts.set_support(project, given.pop("support"))
            if "questions" in given:
                blank: Any = {"name": "", "text": "", "options": []}
                demographics.set_questions(project, [blank | one for one in given.pop("questions")])
            caps.set_pace(project, **given)
        return _settings(project)


@extend_schema(tags=["well-being"])
class Defaults(APIView):
    @extend_schema(operation_id="get_well_being_defaults", responses=replies(CareDefaultsSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The consent texts, support texts and demographic questions that ship with the app."""
        project_of(request, slug)
        shipped = {"support": texts.shipped("support"), "questions": demographics.DEFAULTS}
        return Response({"texts": consenting.defaults(), **shipped})


@extend_schema(tags=["well-being"])
class ConsentTexts(APIView):
    @extend_schema(operation_id="list_consent_texts", responses=replies(ConsentTextSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The versions of the consent text and content warning, latest first."""
        versions = project_of(request, slug)[0].consent_texts.select_related("author").order_by("-version")
        return page_of(request, versions, ConsentTextSerializer)

    @extend_schema(
        operation_id="ask_for_consent",
        request=ConsentTextSerializer,
        responses=replies(ConsentTextSerializer, 201),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Ask for consent to these texts. If they differ from the latest version, everyone is asked again."""
        project, given = project_of(request, slug)[0], body_of(request, ConsentTextSerializer)
        text = consenting.publish(project, given.get("texts", consenting.defaults()), user_of(request))
        return Response(ConsentTextSerializer(text).data, 201)


@extend_schema(tags=["well-being"])
class OneConsentText(APIView):
    @extend_schema(operation_id="get_consent_text", responses=replies(ConsentTextSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """One version, in all its languages."""
        versions = project_of(request, slug)[0].consent_texts
        return Response(ConsentTextSerializer(get_object_or_404(versions, pk=pk)).data)


@extend_schema(tags=["well-being"])
class StopAsking(APIView):
    @extend_schema(
        operation_id="stop_asking_for_consent", request=None, responses=replies(WellBeingSerializer)
    )
    def post(self, request: Request, slug: str) -> Response:
        """Stop asking for consent. The versions and the records stay."""
        consenting.stop_asking(project := project_of(request, slug)[0])
        return _settings(project)


@extend_schema(tags=["well-being"])
class Consents(APIView):
    @extend_schema(operation_id="list_consents", responses=replies(ConsentRecordSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """Who agreed to or declined which version, latest first."""
        return page_of(request, consenting.records(project_of(request, slug)[0]), ConsentRecordSerializer)


@extend_schema(tags=["well-being"])
class Unanswered(APIView):
    @extend_schema(operation_id="list_missing_consents", responses=replies(UnansweredSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The members who have yet to answer the version in force."""
        return page_of(request, consenting.yet_to_answer(project_of(request, slug)[0]), UnansweredSerializer)


@extend_schema(tags=["well-being"])
class DownloadConsents(APIView):
    @extend_schema(operation_id="export_consents", parameters=[ConsentFileOptions], responses=FILE_REPLIES)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The consent records as a file."""
        return consenting.download(project_of(request, slug)[0], **query_of(request, ConsentFileOptions))


@extend_schema(tags=["well-being"])
class DownloadDemographics(APIView):
    @extend_schema(operation_id="export_demographics", parameters=[FileOptions], responses=FILE_REPLIES)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The demographic answers as a file, always by pseudonym."""
        return demographics.download(project_of(request, slug)[0], **query_of(request, FileOptions))
