"""Schemas in the API: the built-in ones, a project's, and the one that a round asks."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import projects, rounds, schema_files
from annotator.schemas import Question, Schema, Type
from counterscope.core.api import page_of, project_of, replies


def _wording(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.CharField(), help_text="By language.", **options)


class OptionSerializer(serializers.Serializer):
    value = serializers.CharField()
    label = _wording()  # type: ignore[assignment]
    help = _wording()


class QuestionSerializer(serializers.Serializer):
    name = serializers.CharField()
    type = serializers.ChoiceField([kind.value for kind in Type])
    label = _wording()  # type: ignore[assignment]
    help = _wording()
    options = OptionSerializer(many=True)
    points = serializers.ListField(child=serializers.IntegerField(), help_text="A scale's values.")
    low = _wording()
    high = _wording()
    when = serializers.SerializerMethodField(help_text="The question and the answers that lead here, if any.")
    optional = serializers.BooleanField()
    each_candidate = serializers.BooleanField(help_text="Its value is an object with one for each position.")
    top = serializers.IntegerField(help_text="How many a ranking names; 0 for all.")
    edits = serializers.CharField(help_text="The item's field that a text rewrites, if any.")
    level = serializers.CharField()

    def get_when(self, question: Question) -> dict[str, list[str]]:
        return {question.parent: list(question.parent_values)} if question.parent else {}


class SchemaSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    show = serializers.ListField(
        child=serializers.CharField(), help_text="The item's fields that raters see."
    )
    questions = QuestionSerializer(many=True)


class BuiltInSchemaSerializer(SchemaSerializer):
    labels_items = serializers.SerializerMethodField(help_text="A project can start from it.")
    yaml = serializers.SerializerMethodField()

    def get_labels_items(self, schema: Schema) -> bool:
        return projects.labels_items(schema)

    def get_yaml(self, schema: Schema) -> str:
        return schema_files.built_in_source(schema.name)


class SchemaVersionSerializer(SchemaSerializer):
    version = serializers.IntegerField()
    yaml = serializers.CharField()


@extend_schema(tags=["schemas"])
class BuiltIn(APIView):
    @extend_schema(
        operation_id="list_built_in_schemas", responses=replies(BuiltInSchemaSerializer(many=True))
    )
    def get(self, request: Request) -> Response:
        """The built-in schemas."""
        found = [schema_files.parse(schema_files.built_in_source(n)) for n in schema_files.built_in_names()]
        return page_of(request, found, BuiltInSchemaSerializer)


@extend_schema(tags=["schemas"])
class OfProject(APIView):
    @extend_schema(responses=replies(SchemaVersionSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The schemas that the project has used, beginning with the one that it was created from."""
        versions = project_of(request, slug)[0].schemas.order_by("pk")
        found = [vars(one.parsed) | {"version": one.version, "yaml": one.source} for one in versions]
        return page_of(request, found, SchemaVersionSerializer)


@extend_schema(tags=["labelling"])
class OfRound(APIView):
    @extend_schema(responses=replies(SchemaSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """The questions that a round asks, for whoever works in it."""
        project, roles = project_of(request, slug, None)
        return Response(SchemaSerializer(rounds.round_for(project, roles, pk).schema.parsed).data)
