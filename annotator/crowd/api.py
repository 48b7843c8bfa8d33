"""Public links in the API. Participants themselves have no API."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.api.fields import LanguageField
from annotator.care.api_leads import FILE_REPLIES, FileOptions
from annotator.crowd import links, places, roster
from annotator.models import Participant, PublicLink
from counterscope.core.api import body_of, project_of, query_of, replies
from counterscope.core.api_paging import Pages


class LinkSettingsSerializer(serializers.Serializer):
    quota = serializers.IntegerField(
        min_value=1, max_value=links.LARGEST, help_text="Answers from each person."
    )
    most_participants = serializers.IntegerField(min_value=1, max_value=links.LARGEST)
    languages = serializers.ListField(child=LanguageField(), required=False, help_text="Empty for all.")
    id_parameter = serializers.CharField(max_length=40, required=False, help_text="By default PROLIFIC_PID.")
    completion_code = serializers.CharField(
        max_length=64, required=False, help_text="By default a random one."
    )
    return_url = serializers.CharField(max_length=500, required=False, allow_blank=True)
    screened_out_code = serializers.CharField(
        max_length=64, required=False, allow_blank=True, help_text="For those who cannot take part."
    )


class PublicLinkSerializer(LinkSettingsSerializer):
    id = serializers.IntegerField()
    round = serializers.IntegerField(source="round_id")
    url = serializers.SerializerMethodField(help_text="With the placeholders that the platform fills in.")
    places_taken = serializers.SerializerMethodField()
    closed = serializers.BooleanField()
    created_at = serializers.DateTimeField()

    def get_url(self, link: PublicLink) -> str:
        return links.address(self.context["request"], link)

    def get_places_taken(self, link: PublicLink) -> int:
        return places.holders(link).count()


class ParticipantSerializer(serializers.Serializer):
    participant_id = serializers.CharField()
    study_id = serializers.CharField()
    session_id = serializers.CharField()
    rater = serializers.CharField(help_text="Their pseudonym in exports.")
    outcome = serializers.ChoiceField([*Participant.Outcome.values, roster.WITHDRAWN])
    code = serializers.CharField(help_text="The one that they were shown, if any.")
    answered = serializers.IntegerField()
    skipped = serializers.IntegerField()
    started_at = serializers.DateTimeField()
    last_answer_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)
    seconds = serializers.IntegerField(allow_null=True, help_text="From their start to their last answer.")
    browsers = serializers.IntegerField()


def _link(request: Request, slug: str, pk: int, link_id: int) -> PublicLink:
    return links.link_in(project_of(request, slug)[0], pk, link_id)


def _shown(request: Request, link: PublicLink, status: int = 200) -> Response:
    return Response(PublicLinkSerializer(link, context={"request": request}).data, status)


@extend_schema(tags=["crowds"])
class Links(APIView):
    @extend_schema(operation_id="list_public_links", responses=replies(PublicLinkSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A round's public links."""
        found = links.of(links.round_in(project_of(request, slug)[0], pk))
        pages = Pages()
        shown = PublicLinkSerializer(
            pages.paginate_queryset(found, request), many=True, context={"request": request}
        )
        return pages.get_paginated_response(shown.data)

    @extend_schema(
        operation_id="make_public_link",
        request=LinkSettingsSerializer,
        responses=replies(PublicLinkSerializer, 201),
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Make a link by which people without an account take part in this round."""
        link = PublicLink(round=links.round_in(project_of(request, slug)[0], pk))
        return _shown(request, links.save(link, **body_of(request, LinkSettingsSerializer)), 201)


@extend_schema(tags=["crowds"])
class OneLink(APIView):
    @extend_schema(operation_id="get_public_link", responses=replies(PublicLinkSerializer))
    def get(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """One link, with its address."""
        return _shown(request, _link(request, slug, pk, link_id))

    @extend_schema(
        operation_id="change_public_link",
        request=LinkSettingsSerializer,
        responses=replies(PublicLinkSerializer),
    )
    def patch(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """Change its settings. Whoever has been shown a code keeps it."""
        link = _link(request, slug, pk, link_id)
        return _shown(request, links.save(link, **body_of(request, LinkSettingsSerializer, partial=True)))


@extend_schema(tags=["crowds"])
class Close(APIView):
    @extend_schema(operation_id="close_public_link", request=None, responses=replies(PublicLinkSerializer))
    def post(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """Let nobody in, and hand out no more tasks. Those at work end with the answers that they have."""
        links.set_closed(link := _link(request, slug, pk, link_id), True)
        return _shown(request, link)


@extend_schema(tags=["crowds"])
class Reopen(APIView):
    @extend_schema(operation_id="reopen_public_link", request=None, responses=replies(PublicLinkSerializer))
    def post(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """Let people in again."""
        links.set_closed(link := _link(request, slug, pk, link_id), False)
        return _shown(request, link)


@extend_schema(tags=["crowds"])
class Replace(APIView):
    @extend_schema(operation_id="replace_public_link", request=None, responses=replies(PublicLinkSerializer))
    def post(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """Give the link a new address. The old one stops working, and the participants stay."""
        links.replace(link := _link(request, slug, pk, link_id))
        return _shown(request, link)


@extend_schema(tags=["crowds"])
class Participants(APIView):
    @extend_schema(operation_id="list_participants", responses=replies(ParticipantSerializer(many=True)))
    def get(self, request: Request, slug: str, pk: int, link_id: int) -> Response:
        """Who came by this link, with their ids, counts, times and codes."""
        link, pages = _link(request, slug, pk, link_id), Pages()
        entries = roster.entries(link, pages.paginate_queryset(roster.participants(link), request) or [])
        return pages.get_paginated_response(ParticipantSerializer(entries, many=True).data)


@extend_schema(tags=["crowds"])
class Download(APIView):
    @extend_schema(operation_id="export_participants", parameters=[FileOptions], responses=FILE_REPLIES)
    def get(self, request: Request, slug: str, pk: int, link_id: int) -> HttpResponse:
        """The same list as a file, for payment."""
        return roster.download(_link(request, slug, pk, link_id), **query_of(request, FileOptions))
