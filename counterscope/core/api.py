"""What every API view shares: token authentication and one shape for errors."""

from typing import Any, cast

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions, negotiation, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from counterscope.core import access
from counterscope.core.accounts import digest
from counterscope.core.api_checks import refuse_unknown, refuse_unstorable
from counterscope.core.api_paging import PAGING, Pages
from counterscope.core.models import Project, Role, Token, User
from counterscope.errors import FileFaults, InputError
from counterscope.tables.faults import faults_of


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=digest(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user, token


class TokenInSchema(TokenScheme):
    target_class = "counterscope.core.api.TokenAuthentication"
    priority = 1


class AlwaysJson(negotiation.DefaultContentNegotiation):
    """Leaves `Accept` and `?format=` to the views that send files."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class FaultSerializer(serializers.Serializer):
    file = serializers.CharField(allow_null=True)
    row = serializers.IntegerField(allow_null=True, help_text="Or the line or record, in JSON.")
    column = serializers.CharField(allow_null=True)
    cause = serializers.CharField()


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    faults = FaultSerializer(many=True, required=False, help_text="With the code `bad_file`.")
    faults_url = serializers.CharField(required=False, help_text="Where to get the rows at fault, as CSV.")


def _faults_in(error: InputError) -> dict[str, Any]:
    if not isinstance(error, FileFaults):
        return {}
    link = {"faults_url": error.download} if error.download else {}
    return {"faults": FaultSerializer(faults_of(error), many=True).data, **link}


def user_of(request: Request) -> User:
    return cast(User, request.user)


def project_of(
    request: Request, slug: str, role: str | None = Role.LEAD
) -> tuple[Project, dict[str, list[str]]]:
    """The project and the caller's roles in it, for members with the role (None: any member)."""
    project = get_object_or_404(Project, slug=slug)
    return project, access.require(user_of(request), project.pk, role)


def _validated(given: serializers.Serializer, also: tuple[str, ...] = ()) -> dict[str, Any]:
    refuse_unstorable(given.initial_data)
    refuse_unknown(given, given.initial_data, also=also)
    given.is_valid(raise_exception=True)
    refuse_unstorable(given.validated_data)  # a number may have come as text
    return dict(given.validated_data)


def body_of(
    request: Request, shape: type[serializers.Serializer], *, lenient: bool = False, **options: Any
) -> dict[str, Any]:
    """The checked body. `options` go to the serializer, and `lenient` leaves all checks to it."""
    given = shape(data=request.data, **options)
    if not lenient:
        return _validated(given)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def query_of(request: Request, shape: type[serializers.Serializer], **options: Any) -> dict[str, Any]:
    """The checked filters. Give `extend_schema` the same serializer, in `parameters`."""
    given = shape(data=request.query_params, **options)
    for field in given.fields.values():
        if isinstance(field, serializers.BooleanField):
            field.default_empty_html = serializers.empty  # unlike an unticked box, it is not false
    return _validated(given, PAGING)


def page_of(request: Request, rows: Any, shape: type[serializers.Serializer], **context: Any) -> Response:
    """The page that was asked for, of an ordered queryset or a list. Declare `replies(shape(many=True))`."""
    pages = Pages()
    shown = shape(pages.paginate_queryset(rows, request), many=True, context=context)
    return pages.get_paginated_response(shown.data)


def replies(shape: Any, status: int = 200) -> dict[Any, Any]:
    """An operation's responses, for `extend_schema`."""
    return {status: shape, "4XX": ErrorSerializer}


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = "The API has no such address. Its addresses end in a slash."
    return JsonResponse({"code": "not_found", "detail": detail, "field": None}, status=404)


def _first_fault(errors: Any, path: tuple[str, ...] = ()) -> tuple[tuple[str, ...], exceptions.ErrorDetail]:
    if isinstance(errors, exceptions.ErrorDetail):
        return path, errors
    pairs = errors.items() if isinstance(errors, dict) else enumerate(errors)
    key, inner = next(pair for pair in pairs if pair[1])
    unnamed = key in ("detail", "non_field_errors") or (isinstance(errors, list) and isinstance(inner, str))
    return _first_fault(inner, path if unnamed else (*path, str(key)))


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # imports this module, through the settings

    if isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    elif isinstance(error, Http404):  # Django's wording would tell an outsider which projects exist
        error = exceptions.NotFound()
    elif isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        error = InputError("The request is too large, or has too many parts.", code="too_large")
    if isinstance(error, InputError):
        said = {"code": error.code, "detail": str(error), "field": error.field}
        return Response(said | _faults_in(error), error.status)
    response = exception_handler(error, context)
    if response is None:
        return None
    path, first = _first_fault(response.data)
    place = f"{'.'.join(path)}: " if path else ""
    response.data = {"code": first.code, "detail": f"{place}{first}", "field": path[0] if path else None}
    return response
