"""Members, invitations and password resets in the API."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator import team
from annotator.api.fields import LanguageField
from counterscope.core import accounts, home
from counterscope.core.api import body_of, page_of, project_of, replies, user_of
from counterscope.core.api_accounts import roles_field
from counterscope.core.models import Link, Project, User


def _languages(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=LanguageField(), required=False, **options)


class RolesSerializer(serializers.Serializer):
    """Each role to hold, with its languages. An empty list means every language."""

    annotator = _languages()
    adjudicator = _languages()
    evaluator = _languages()
    lead = _languages(max_length=0, error_messages={"max_length": "A lead has every language, so give []."})

    def validate(self, roles: dict[str, list[str]]) -> dict[str, list[str]]:
        if not roles:
            raise serializers.ValidationError("Choose at least one role.")
        return {role: sorted(set(languages)) for role, languages in roles.items()}


class MemberRolesSerializer(serializers.Serializer):
    roles = RolesSerializer()


class NewInvitationSerializer(MemberRolesSerializer):
    note = serializers.CharField(
        max_length=120, default="", allow_blank=True, help_text="Who it is for. Only leads see this."
    )


class MemberSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    roles = serializers.SerializerMethodField()
    last_login = serializers.DateTimeField(
        allow_null=True, help_text="When they last signed in to the pages."
    )

    @extend_schema_field(roles_field())
    def get_roles(self, user: User) -> dict[str, list[str]]:
        return {held.role: held.languages for held in user.memberships.all()}


class InvitationSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    roles = roles_field()
    note = serializers.CharField()
    works = serializers.BooleanField(default=True, help_text="False while its maker is no longer a lead.")
    expires_at = serializers.DateTimeField()


class SecretLinkSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="Send this to the person. It works once, and is shown only now.")
    secret = serializers.CharField(help_text="For `links/{secret}/accept/`.")
    expires_at = serializers.DateTimeField()


class MadeInvitationSerializer(InvitationSerializer, SecretLinkSerializer):
    pass


def _made(request: Request, path: str, shape: type[serializers.Serializer]) -> Response:
    secret = path.rstrip("/").rpartition("/")[2]
    link = Link.objects.get(digest=accounts.digest(secret))
    return Response(shape(vars(link) | {"url": home.link(request, path), "secret": secret}).data, 201)


def _members(project: Project) -> QuerySet[User]:
    """With only their roles in this project."""
    roles = Prefetch("memberships", project.memberships.order_by("role"))
    return team.members(project).order_by("username").prefetch_related(roles)


@extend_schema(tags=["people"])
class Members(APIView):
    @extend_schema(responses=replies(MemberSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The project's members, with their roles."""
        return page_of(request, _members(project_of(request, slug)[0]), MemberSerializer)


@extend_schema(tags=["people"])
class Member(APIView):
    @extend_schema(responses=replies(MemberSerializer))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A member."""
        return Response(
            MemberSerializer(get_object_or_404(_members(project_of(request, slug)[0]), pk=pk)).data
        )

    @extend_schema(request=MemberRolesSerializer, responses=replies(MemberSerializer))
    def put(self, request: Request, slug: str, pk: int) -> Response:
        """Replace a member's roles, or your own. Tasks that they may no longer do return to the pool."""
        project, user = project_of(request, slug)[0], user_of(request)
        person = user if pk == user.pk else get_object_or_404(team.members(project), pk=pk)
        team.set_roles(project, person, body_of(request, MemberRolesSerializer)["roles"])
        return Response(MemberSerializer(_members(project).get(pk=pk)).data)

    @extend_schema(operation_id="remove_member", responses=replies(None, 204))
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Remove a member. Their answers stay."""
        project = project_of(request, slug)[0]
        team.set_roles(project, get_object_or_404(team.members(project), pk=pk), {})
        return Response(status=204)


@extend_schema(tags=["people"])
class ResetPassword(APIView):
    @extend_schema(operation_id="reset_password", request=None, responses=replies(SecretLinkSerializer, 201))
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Make a link where a member chooses a new password. It replaces any earlier one."""
        project = project_of(request, slug)[0]
        person = get_object_or_404(team.members(project), pk=pk)
        return _made(
            request, accounts.password_link(person, project, by=user_of(request)), SecretLinkSerializer
        )


@extend_schema(tags=["people"])
class Invitations(APIView):
    @extend_schema(responses=replies(InvitationSerializer(many=True)))
    def get(self, request: Request, slug: str) -> Response:
        """The invitations that have not been used, and have not expired."""
        return page_of(request, team.invitations(project_of(request, slug)[0]), InvitationSerializer)

    @extend_schema(request=NewInvitationSerializer, responses=replies(MadeInvitationSerializer, 201))
    def post(self, request: Request, slug: str) -> Response:
        """Make a link that lets one person join, within seven days."""
        project, given = project_of(request, slug)[0], body_of(request, NewInvitationSerializer)
        path = accounts.invitation_link(project, given["roles"], by=user_of(request), note=given["note"])
        return _made(request, path, MadeInvitationSerializer)


@extend_schema(tags=["people"])
class Invitation(APIView):
    @extend_schema(operation_id="withdraw_invitation", responses=replies(None, 204))
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Withdraw an invitation."""
        links = project_of(request, slug)[0].links
        accounts.withdraw(get_object_or_404(links, pk=pk, purpose=Link.Purpose.JOIN))
        return Response(status=204)
