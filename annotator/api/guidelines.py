"""Reading, comparing and revising guidelines in the API."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import diffs, guidelines, projects, rounds
from annotator.api.fields import LanguageField
from annotator.models import Guidelines
from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.errors import InputError


class GuidelinesVersionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    schema = serializers.CharField(source="schema_name")
    version = serializers.IntegerField()
    note = serializers.CharField()
    author = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()
    rounds = serializers.SerializerMethodField(help_text="The ids of those that use it.")

    def get_rounds(self, version: Guidelines) -> list[int]:
        return sorted(round.pk for round in version.used_in)


class GuidelinesSerializer(GuidelinesVersionSerializer):
    texts = serializers.DictField(child=serializers.CharField(), help_text="Markdown, by language.")


class SchemaFilter(serializers.Serializer):
    schema = serializers.CharField(required=False, help_text="By default, the project's own.")


class RevisionSerializer(serializers.Serializer):
    language = LanguageField()
    text = serializers.CharField(max_length=guidelines.LONGEST, help_text="In Markdown.")
    note = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="What changed, and why."
    )
    in_open_rounds = serializers.BooleanField(default=False, help_text="Use it at once in running rounds.")
    dry_run = serializers.BooleanField(default=False, help_text="Save nothing, and show the text as HTML.")


class GuidelinesPreviewSerializer(serializers.Serializer):
    html = serializers.CharField()


class ShownGuidelinesSerializer(GuidelinesPreviewSerializer):
    version = serializers.IntegerField()
    language = serializers.CharField(help_text="English stands in for a language that has no text.")
    text = serializers.CharField(help_text="In Markdown.")


class LanguageChoice(serializers.Serializer):
    language = LanguageField(default="en")


class Against(serializers.Serializer):
    against = serializers.IntegerField(
        min_value=1,
        max_value=2**31 - 1,
        required=False,
        help_text="A version's number; by default the one before.",
    )


class WordsSerializer(serializers.Serializer):
    change = serializers.ChoiceField(list(diffs.TAGS))
    text = serializers.CharField()


class PassageSerializer(serializers.Serializer):
    language = serializers.CharField()
    words = WordsSerializer(many=True)


def _versions(request: Request, slug: str) -> QuerySet[Guidelines]:
    return project_of(request, slug)[0].guidelines.all()


@extend_schema(tags=["guidelines"])
class Versions(APIView):
    @extend_schema(parameters=[SchemaFilter], responses=replies(GuidelinesVersionSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The versions of a schema's guidelines, latest first."""
        project = project_of(request, slug)[0]
        name = query_of(request, SchemaFilter).get("schema") or projects.labelling_schema(project).name
        if name not in (known := sorted(set(project.schemas.values_list("name", flat=True)))):
            raise InputError(f"schema: the project's schemas are {', '.join(known)}.", field="schema")
        found = guidelines.versions(project, name).defer("texts").select_related("author")
        return page_of(request, found.prefetch_related("rounds"), GuidelinesVersionSerializer)


@extend_schema(tags=["guidelines"])
class Version(APIView):
    @extend_schema(operation_id="get_guidelines", responses=replies(GuidelinesSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """One version, in all its languages."""
        return Response(GuidelinesSerializer(get_object_or_404(_versions(request, slug), pk=pk)).data)


@extend_schema(tags=["guidelines"])
class Revise(APIView):
    @extend_schema(
        operation_id="revise_guidelines",
        request=RevisionSerializer,
        responses=replies(GuidelinesSerializer, 201) | {200: GuidelinesPreviewSerializer},
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Save one language's text as a new version.

        The address names the version that you edited. If someone has changed that language's text since,
        the answer is 409.
        """
        base, given = get_object_or_404(_versions(request, slug), pk=pk), body_of(request, RevisionSerializer)
        if given.pop("dry_run"):
            return Response({"html": guidelines.to_html(given["text"])})
        saved = guidelines.revise(base, author=user_of(request), **given)
        return Response(GuidelinesSerializer(saved).data, 201)


@extend_schema(tags=["guidelines"])
class Changes(APIView):
    @extend_schema(
        operation_id="compare_guidelines",
        parameters=[Against],
        responses=replies(PassageSerializer(many=True)),
    )
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The passages in which this version differs from another, word by word."""
        new = get_object_or_404(_versions(request, slug), pk=pk)
        number = query_of(request, Against).get("against", max(new.version - 1, 1))
        old = guidelines.versions(new.project, new.schema_name).filter(version=number).first()
        if old is None:
            raise InputError(f"against: there is no version {number}.", field="against")
        passages = [
            {"language": code, "words": [{"change": kind, "text": text} for kind, text in diffs.runs(*pair)]}
            for code in sorted({*old.texts, *new.texts})
            for pair in diffs.changed_stretches(old.texts.get(code, ""), new.texts.get(code, ""))
        ]
        return page_of(request, passages, PassageSerializer)


@extend_schema(tags=["labelling"])
class OfRound(APIView):
    @extend_schema(parameters=[LanguageChoice], responses=replies(ShownGuidelinesSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The guidelines that a round uses, for whoever works in it."""
        project, roles = project_of(request, slug, None)
        used = rounds.round_for(project, roles, pk).guidelines
        language, html = guidelines.for_language(used, query_of(request, LanguageChoice)["language"])
        text = used.texts.get(language, "")
        return Response({"version": used.version, "language": language, "text": text, "html": html})
