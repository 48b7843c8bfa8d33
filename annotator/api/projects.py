"""Listing and creating projects."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import projects, schema_files
from annotator.api.fields import seed_field
from counterscope.core import access
from counterscope.core.api import body_of, page_of, replies, user_of
from counterscope.core.api_accounts import roles_field
from counterscope.core.models import Project
from counterscope.errors import InputError


class ProjectSerializer(serializers.Serializer):
    """Its context has the `user` who asks."""

    slug = serializers.CharField()
    name = serializers.CharField()
    languages = serializers.ListField(child=serializers.CharField(), help_text="Those of its items.")
    roles = serializers.SerializerMethodField()
    is_demo = serializers.BooleanField()
    created_at = serializers.DateTimeField()

    @extend_schema_field(roles_field())
    def get_roles(self, project: Project) -> dict[str, list[str]]:
        return access.roles_of(self.context["user"], project.pk)


class NewProjectSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=120)
    slug = serializers.CharField(max_length=50, required=False, help_text="By default, made from the name.")
    schema = serializers.CharField(required=False, help_text="The name of a built-in schema.")
    yaml = serializers.CharField(
        required=False, trim_whitespace=False, max_length=500_000, help_text="Or a schema of your own."
    )
    seed = seed_field()


def _source(given: dict[str, Any]) -> str:
    if ("schema" in given) == ("yaml" in given):
        raise InputError("schema: give either a built-in `schema`, or your own as `yaml`.", field="schema")
    if "yaml" in given:
        try:
            schema_files.parse(given["yaml"])
        except InputError as error:
            raise InputError(f"yaml, {error}", code="bad_schema", field="yaml") from None
        return given["yaml"]
    if given["schema"] not in schema_files.built_in_names():
        known = ", ".join(schema.name for schema in projects.built_in_schemas())
        raise InputError(f"schema: the built-in schemas for a project are {known}.", field="schema")
    return schema_files.built_in_source(given["schema"])


@extend_schema(tags=["projects"])
class Projects(APIView):
    @extend_schema(responses=replies(ProjectSerializer(many=True)))
    def get(self, request: Request) -> Response:
        """The projects that you are a member of."""
        return page_of(request, access.projects_of(user_of(request)), ProjectSerializer, user=request.user)

    @extend_schema(request=NewProjectSerializer, responses=replies(ProjectSerializer, 201))
    def post(self, request: Request) -> Response:
        """Create a project, and become its lead. It is for administrators and other projects' leads."""
        access.require_project_maker(user_of(request))
        given = body_of(request, NewProjectSerializer)
        project = projects.create_project(
            given.get("slug") or projects.slug_for(given["name"]),
            _source(given),
            name=given["name"],
            lead=user_of(request),
            seed=given.get("seed", 0),
        )
        return Response(ProjectSerializer(project, context={"user": request.user}).data, 201)
