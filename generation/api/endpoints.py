"""Endpoints, for administrators, and the models that a lead can choose. A key goes in and never comes out."""

from django.shortcuts import get_object_or_404
from django.views.decorators.debug import sensitive_variables
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from counterscope.core.api import body_of, page_of, project_of, query_of, replies, user_of
from counterscope.inference.endpoint import SERVERS
from generation import endpoints
from generation.api.common import texts
from generation.engines import model_choices
from generation.models import Endpoint


class EndpointSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=60, help_text="What leads give as the model. It cannot change.")
    url = serializers.CharField(max_length=500, help_text="As the workers reach it.")
    model = serializers.CharField(max_length=200, help_text="The server’s name for it. It cannot change.")
    server = serializers.ChoiceField(list(SERVERS), required=False)
    concurrency = serializers.IntegerField(required=False, help_text="Requests at once, from each worker.")
    timeout = serializers.IntegerField(required=False, help_text="In seconds.")
    api_key = serializers.CharField(max_length=4000, required=False, allow_blank=True, write_only=True)
    forget_key = serializers.BooleanField(required=False, write_only=True)
    has_key = serializers.SerializerMethodField()

    def get_has_key(self, endpoint: Endpoint) -> bool:
        return bool(endpoint.api_key)


class ModelChoiceSerializer(serializers.Serializer):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    note = serializers.CharField()
    languages = texts(help_text="Those that it is meant for. Empty for any.")
    trial = serializers.BooleanField(help_text="It is only for trying things out.")


@extend_schema(tags=["endpoints"])
class Endpoints(APIView):
    @extend_schema(responses=replies(EndpointSerializer(many=True)))
    def get(self, request: Request) -> Response:
        """The OpenAI-compatible servers that every project may use. For administrators."""
        endpoints.require_administrator(user_of(request))
        query_of(request, serializers.Serializer)
        return page_of(request, Endpoint.objects.order_by("name"), EndpointSerializer)

    @extend_schema(request=EndpointSerializer, responses=replies(EndpointSerializer, 201))
    @sensitive_variables()
    def post(self, request: Request) -> Response:
        """Add an endpoint."""
        endpoints.require_administrator(user_of(request))
        saved = endpoints.save_endpoint(user_of(request), Endpoint(), **body_of(request, EndpointSerializer))
        return Response(EndpointSerializer(saved).data, 201)


def _endpoint(request: Request, pk: int) -> Endpoint:
    endpoints.require_administrator(user_of(request))
    return get_object_or_404(Endpoint, pk=pk)


@extend_schema(tags=["endpoints"])
class OneEndpoint(APIView):
    @extend_schema(responses=replies(EndpointSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """An endpoint, without its key."""
        return Response(EndpointSerializer(_endpoint(request, pk)).data)

    @extend_schema(request=EndpointSerializer, responses=replies(EndpointSerializer))
    @sensitive_variables()
    def patch(self, request: Request, pk: int) -> Response:
        """Change an endpoint. Moving it to another server needs its key again, or `forget_key`."""
        endpoint, given = _endpoint(request, pk), body_of(request, EndpointSerializer, partial=True)
        return Response(EndpointSerializer(endpoints.save_endpoint(user_of(request), endpoint, **given)).data)

    @extend_schema(responses=replies(None, 204))
    def delete(self, request: Request, pk: int) -> Response:
        """Remove an endpoint that no job needs. Its outputs stay."""
        endpoints.remove_endpoint(user_of(request), _endpoint(request, pk))
        return Response(status=204)


class Models(APIView):
    @extend_schema(tags=["experiments"], responses=replies(ModelChoiceSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The presets and the endpoints. Any hub name will do too, and a folder for an administrator."""
        project_of(request, slug)
        query_of(request, serializers.Serializer)
        return page_of(request, model_choices(), ModelChoiceSerializer)
