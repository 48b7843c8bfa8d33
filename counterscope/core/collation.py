"""Sorting text alike on both databases, so that an export is the same after a move between them."""

from django.db import connection
from django.db.models.functions import Collate


def by_code_point(field: str) -> Collate:
    """For `order_by`. PostgreSQL would otherwise follow the language that its server was set up in."""
    return Collate(field, "BINARY" if connection.vendor == "sqlite" else "C")
