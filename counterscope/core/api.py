"""What every API view shares: token authentication and one shape for errors."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions, serializers
from rest_framework.response import Response

from counterscope.core.accounts import digest
from counterscope.core.models import Token, User
from counterscope.errors import InputError


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=digest(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user, token


class TokenInSchema(TokenScheme):
    target_class = "counterscope.core.api.TokenAuthentication"
    priority = 1


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField()
    field = serializers.CharField(allow_null=True)


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = "The API has no such address. Its addresses end in a slash."
    return JsonResponse({"code": "not_found", "detail": detail, "field": None}, status=404)


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # imports this module, through the settings

    if isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    if isinstance(error, InputError):
        return Response({"code": error.code, "detail": str(error), "field": error.field}, error.status)
    response = exception_handler(error, context)
    if response is None:
        return None
    field, detail = next(iter(response.data.items()))
    while isinstance(detail, list | dict):
        detail = detail[0] if isinstance(detail, list) else next(iter(detail.values()))
    if field in ("detail", "non_field_errors"):
        response.data = {"code": detail.code, "detail": str(detail), "field": None}
    else:
        response.data = {"code": detail.code, "detail": f"{field}: {detail}", "field": field}
    return response
