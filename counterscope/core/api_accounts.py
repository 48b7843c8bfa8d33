"""A person's own account in the API, and the one-time links that make or open one."""

from typing import Any

from django.contrib.auth.forms import SetPasswordForm
from django.db import transaction
from django.forms import BaseForm
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from counterscope.core import access, accounts, audit
from counterscope.core.api import body_of, page_of, replies, user_of
from counterscope.core.forms import NewAccountForm, NewPasswordForm
from counterscope.core.models import Link, User
from counterscope.errors import InputError


def roles_field(**options: Any) -> serializers.DictField:
    about = "Each role, with its languages. None means every language."
    languages = serializers.ListField(child=serializers.CharField())
    return serializers.DictField(child=languages, help_text=about, **options)


def _password(**options: Any) -> serializers.CharField:
    return serializers.CharField(trim_whitespace=False, max_length=4096, **options)


class AccountSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    administrator = serializers.BooleanField(source="is_superuser")
    may_create_projects = serializers.SerializerMethodField()

    def get_may_create_projects(self, user: User) -> bool:
        return access.may_create_projects(user)


class PasswordSerializer(serializers.Serializer):
    old_password = _password()
    new_password = _password(help_text="At least 8 characters.")


class TokenSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=120, help_text="What it is for.")
    created_at = serializers.DateTimeField(read_only=True)


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="It is shown only now, and can do all that you can.")


class LinkSerializer(serializers.Serializer):
    purpose = serializers.ChoiceField(Link.Purpose.values)
    project = serializers.CharField(source="project.slug", allow_null=True)
    username = serializers.CharField(source="user", allow_null=True, help_text="Whose password it sets.")
    roles = roles_field()
    expires_at = serializers.DateTimeField()


class AcceptanceSerializer(serializers.Serializer):
    username = serializers.CharField(required=False, help_text="For a new account.")
    password = _password(required=False, help_text="For a new account, or with a link to choose a password.")


class AcceptedSerializer(serializers.Serializer):
    username = serializers.CharField()
    project = serializers.CharField(allow_null=True)
    token = serializers.CharField(allow_null=True, help_text="A new token, unless you joined with your own.")


def _check(form: BaseForm, password: str) -> None:
    """The pages' own forms judge names and passwords. They ask for a new one twice, and the API once."""
    for name, errors in form.errors.items():
        field = password if name.endswith(("1", "2")) else name
        raise InputError(f"{field}: {' '.join(map(str, errors))}", field=field)


def _twice(name: str, password: str | None) -> dict[str, Any]:
    return {f"{name}1": password, f"{name}2": password}


@extend_schema(tags=["account"])
class Me(APIView):
    @extend_schema(operation_id="get_account", responses=replies(AccountSerializer))
    def get(self, request: Request) -> Response:
        """Whose token this is."""
        return Response(AccountSerializer(user_of(request)).data)


@extend_schema(tags=["account"])
class Password(APIView):
    @extend_schema(operation_id="change_password", request=PasswordSerializer, responses=replies(None, 204))
    def put(self, request: Request) -> Response:
        """Change your password. Your browsers are signed out, and your tokens go on working."""
        given, user = body_of(request, PasswordSerializer), user_of(request)
        form = NewPasswordForm(request, user, given | _twice("new_password", given["new_password"]))
        if not form.is_valid() and form.throttled:
            raise form.throttled
        _check(form, "new_password")
        accounts.change_password(user, given["new_password"])
        return Response(status=204)


@extend_schema(tags=["account"])
class Tokens(APIView):
    @extend_schema(responses=replies(TokenSerializer(many=True)))
    def get(self, request: Request) -> Response:
        """Your tokens, without their secrets."""
        return page_of(request, user_of(request).tokens.order_by("pk"), TokenSerializer)

    @extend_schema(request=TokenSerializer, responses=replies(NewTokenSerializer, 201))
    def post(self, request: Request) -> Response:
        """Make a token."""
        secret = accounts.new_token(user_of(request), body_of(request, TokenSerializer)["name"])
        token = user_of(request).tokens.get(digest=accounts.digest(secret))
        return Response(NewTokenSerializer(vars(token) | {"token": secret}).data, 201)


@extend_schema(tags=["account"])
class OneToken(APIView):
    @extend_schema(operation_id="revoke_token", responses=replies(None, 204))
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke one of your tokens."""
        accounts.revoke_token(get_object_or_404(user_of(request).tokens, pk=pk))
        return Response(status=204)


class Spent(InputError):
    status = 410


def _link(secret: str) -> Link:
    if link := accounts.find_link(secret):
        return link
    raise Spent("This link no longer works. A link works once, for seven days.", code="link_spent")


@extend_schema(tags=["account"])
class OneLink(APIView):
    permission_classes = [permissions.AllowAny]

    @extend_schema(responses=replies(LinkSerializer))
    def get(self, request: Request, secret: str) -> Response:
        """What a one-time link does. Its secret is the last part of its address. It needs no token."""
        return Response(LinkSerializer(_link(secret)).data)


def _account_for(link: Link, given: dict[str, str]) -> User:
    """The new account, or the one with its new password. Neither is saved yet."""
    form: SetPasswordForm | NewAccountForm
    if link.user and "username" in given:
        raise InputError(f"username: this link only sets {link.user}’s password.", field="username")
    if link.user:
        form = SetPasswordForm(link.user, _twice("new_password", given.get("password")))
    else:
        form = NewAccountForm(given | _twice("password", given.get("password")))
    _check(form, "password")
    return form.save(commit=False)


@extend_schema(tags=["account"])
class Accept(APIView):
    permission_classes = [permissions.AllowAny]

    @extend_schema(request=AcceptanceSerializer, responses=replies(AcceptedSerializer))
    def post(self, request: Request, secret: str) -> Response:
        """Use a one-time link.

        An invitation takes a `username` and a `password` for a new account, or your token and an empty body
        to join with the account that you have. The first administrator's link takes both fields, and a link
        to choose a password takes `password`.
        """
        link, given = _link(secret), body_of(request, AcceptanceSerializer)
        own = link.purpose == Link.Purpose.JOIN and request.user.is_authenticated and not given
        user = user_of(request) if own else _account_for(link, given)
        with transaction.atomic(), audit.acting(user):
            accounts.use_link(link, user)
            token = None if own else accounts.new_token(user, "Made with a link")
        project = link.project.slug if link.project else None
        return Response({"username": user.username, "project": project, "token": token})
