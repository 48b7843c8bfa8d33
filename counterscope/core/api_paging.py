"""Every list of the API comes in pages: `count`, `next`, `previous` and `results`."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import pagination, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import remove_query_param, replace_query_param

from counterscope.core.paging import END, Cursor, Stretch
from counterscope.errors import InputError

PAGE_SIZE, LARGEST_PAGE = 100, 1000
PAGING = ("page", "page_size")


class PageSize(serializers.Serializer):
    page_size = serializers.IntegerField(
        min_value=1, max_value=LARGEST_PAGE, default=PAGE_SIZE, help_text="How many results a page holds."
    )


class Pages(pagination.PageNumberPagination):
    """Numbered pages of a queryset or a list."""

    def get_page_size(self, request: Request) -> int:
        given = PageSize(data=request.query_params)
        given.is_valid(raise_exception=True)
        return int(given.validated_data["page_size"])

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        number = {"type": "integer", "minimum": 1}
        size = number | {"maximum": LARGEST_PAGE, "default": PAGE_SIZE}
        return [
            {"name": "page", "in": "query", "description": "The page’s number.", "schema": number},
            {"name": "page_size", "in": "query", "description": "How many results it holds.", "schema": size},
        ]

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "nullable": True, "example": None}
        properties = {"count": {"type": "integer"}, "next": link, "previous": link, "results": schema}
        return {"type": "object", "required": list(properties), "properties": properties}


class Place(PageSize):
    """The filters of a list that may be too long for numbered pages."""

    after = serializers.IntegerField(min_value=0, required=False, help_text="Only larger ids than this.")
    before = serializers.IntegerField(min_value=0, required=False, help_text="Only smaller ids than this.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "page" in self.initial_data:
            raise InputError("page: this list has no page numbers. Follow `next`.", field="page")
        if "after" in given and "before" in given:
            raise InputError("before: give either `after` or `before`.", field="before")
        return given


class Stretches(Pages):
    """Pages by id, so that the last costs no more than the first. The view's filters extend `Place`."""

    def __init__(self, *, latest_first: bool = False) -> None:
        self.latest_first = latest_first

    def read(self, asked: dict[str, Any], found: QuerySet[Any]) -> list[Any]:
        """The rows of the page that `asked` places."""
        size, cursor = asked["page_size"], Cursor(asked.get("after", 0))
        if "before" in asked or (self.latest_first and "after" not in asked):
            cursor = Cursor(asked.get("before", END), backward=True)
        ids = list(cursor.onward(found)[: size + 1])
        self.stretch = Stretch(cursor, ids, size, found.model.objects.all())
        return self.stretch[::-1] if self.latest_first else self.stretch

    def reply(self, request: Request, results: Any, count: int | None) -> Response:
        """`count` is None where counting would take too long."""
        plain = remove_query_param(remove_query_param(request.build_absolute_uri(), "after"), "before")
        places = {"after": self.stretch.after, "before": self.stretch.before}
        links = [at and replace_query_param(plain, name, at) for name, at in places.items()]
        onward, back = links[::-1] if self.latest_first else links
        if count is None and self.stretch.whole and not places.keys() & request.query_params.keys():
            count = len(results)
        return Response({"count": count, "next": onward, "previous": back, "results": results})

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return []

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        page["properties"]["count"] |= {"nullable": True, "description": "Null if it is too long to count."}
        return page
