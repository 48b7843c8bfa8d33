"""How the OpenAPI document is made from the views."""

import re
from typing import Any

from drf_spectacular import openapi

from counterscope.core.api_paging import Pages

VERBS = {"GET": "get", "POST": "create", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}


def _singular(noun: str) -> str:
    return re.sub("ies$", "y", noun).removesuffix("s")


class AutoSchema(openapi.AutoSchema):
    def _get_paginator(self) -> Any:
        """A GET that answers with `many=True` is paged, whatever its view's class."""
        return super()._get_paginator() or (Pages() if self.method == "GET" else None)

    def get_operation_id(self) -> str:
        """Such as `list_jobs`, `get_job`, `cancel_job` and `get_round_progress`."""
        parts = re.sub(r"^/api/v1/(projects/\{slug\}/(?=.))?", "", self.path).strip("/").split("/")
        words = [
            _singular(part) if following.startswith("{") else part
            for part, following in zip(parts, [*parts[1:], ""], strict=True)
            if not part.startswith("{")
        ]
        verb = "list" if self.method == "GET" and self._is_list_view() else VERBS[self.method]
        is_action = self.method == "POST" and len(words) > 1 and not hasattr(self.view, "get")
        if is_action or words[-1] == "download":
            verb = words.pop()
        elif self.method == "POST":
            words.append(_singular(words.pop()))
        return "_".join([verb, *words]).replace("-", "_")

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        """The docstring's first sentence is the summary, which the docs list."""
        operation = super().get_operation(*args, **kwargs)
        if operation and "description" in operation and "summary" not in operation:
            first, *rest = re.split(r"(?<=\.)\s+", operation.pop("description"), maxsplit=1)
            operation["summary"] = " ".join(first.split()).removesuffix(".")
            operation |= {"description": rest[0]} if rest else {}
        return operation

    def _resolve_path_parameters(self, variables: Any) -> Any:
        parameters = super()._resolve_path_parameters(variables)
        for parameter in parameters:
            if parameter["name"] == "slug":
                parameter["description"] = "The project’s short name."
        return parameters


def close_requests(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Say that a body takes no other keys."""
    for name, shape in result["components"]["schemas"].items():
        if name.endswith("Request") and "properties" in shape:
            shape["additionalProperties"] = False
    return result
