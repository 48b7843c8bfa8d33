"""How the OpenAPI document is made from the views."""

from typing import Any

from drf_spectacular import openapi

from counterscope.core.api_paging import Pages


class AutoSchema(openapi.AutoSchema):
    def _get_paginator(self) -> Any:
        """A GET that answers with `many=True` is paged, whatever its view's class."""
        return super()._get_paginator() or (Pages() if self.method == "GET" else None)
