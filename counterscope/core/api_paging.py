"""Every list of the API comes in pages: `count`, `next`, `previous` and `results`."""

from typing import Any

from rest_framework import pagination, serializers
from rest_framework.request import Request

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
