"""The audit logs in the API."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from counterscope.core import access, audit, paging
from counterscope.core.api import project_of, query_of, replies, user_of
from counterscope.core.api_paging import Place, Stretches
from counterscope.core.models import Event


class EventSerializer(serializers.ModelSerializer):
    class Meta:
        model = Event
        fields = read_only_fields = ["id", "at", "topic", "actor", "text"]


class EventFilter(Place):
    topic = serializers.ChoiceField(audit.Topic.values, required=False)
    actor = serializers.CharField(max_length=200, required=False, help_text="A username, or `command line`.")


def _read(request: Request, project_id: int | None) -> Response:
    asked, pages = query_of(request, EventFilter), Stretches(latest_first=True)
    log = audit.matching(project_id, asked.get("topic", ""), asked.get("actor", ""))
    shown, size = EventSerializer(pages.read(asked, log), many=True), paging.capped(log)
    return pages.reply(request, shown.data, None if size.more else size.number)


@extend_schema(tags=["audit"], parameters=[EventFilter], responses=replies(EventSerializer(many=True)))
class ProjectLog(APIView):
    pagination_class = Stretches

    @extend_schema(operation_id="list_project_events")
    def get(self, request: Request, slug: str) -> Response:
        """The project's audit log, latest first."""
        return _read(request, project_of(request, slug)[0].pk)


@extend_schema(tags=["audit"], parameters=[EventFilter], responses=replies(EventSerializer(many=True)))
class SiteLog(APIView):
    pagination_class = Stretches

    @extend_schema(operation_id="list_site_events")
    def get(self, request: Request) -> Response:
        """The site's audit log, latest first. It is for administrators."""
        access.require_administrator(user_of(request), "read the site's log")
        return _read(request, None)
