"""What no request to the API may hold, whatever its route."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from rest_framework import serializers

from counterscope.errors import InputError

NOT_TEXT = re.compile("[\0\ud800-\udfff]")
DEEPEST = 32
MOST_NAMED = 10


def _shown(key: str) -> str:
    return NOT_TEXT.sub("\ufffd", key)[:80]


def refuse_unstorable(value: Any, path: tuple[str, ...] = ()) -> None:
    """Refuse what JSON can say and a database cannot hold."""
    problem = ""
    if len(path) > DEEPEST:
        problem, path = "the value is nested too deeply", path[:1]
    elif isinstance(value, str) and NOT_TEXT.search(value):
        problem = "the text holds a character that cannot be stored"
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        problem = "the number is too large"
    elif isinstance(value, float) and not math.isfinite(value):
        problem = "expected a finite number"
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            place = (*path, _shown(str(key)))
            refuse_unstorable(key, place)
            refuse_unstorable(inner, place)
    elif isinstance(value, list | tuple | set):
        for number, inner in enumerate(value):
            refuse_unstorable(inner, (*path, str(number)))
    if problem:
        raise InputError(f"{'.'.join(path) or 'body'}: {problem}.", field=path[0] if path else None)


def refuse_unknown(shape: Any, given: Any, path: tuple[str, ...] = (), *, also: Collection[str] = ()) -> None:
    """Name the keys that the serializer does not take, since a misspelt option would pass for its default."""
    if isinstance(shape, serializers.ListSerializer | serializers.ListField) and isinstance(given, list):
        for number, inner in enumerate(given):
            refuse_unknown(shape.child, inner, (*path, str(number)))
    if not isinstance(shape, serializers.Serializer) or not isinstance(given, Mapping):
        return
    known = {name: field for name, field in shape.fields.items() if not field.read_only}
    # A form spells an object's keys as `name.key`.
    dotted = tuple(f"{name}." for name in known) if hasattr(given, "getlist") else ()
    unknown = [_shown(key) for key in given if key not in (*known, *also) and not key.startswith(dotted)]
    if unknown:
        named = ", ".join(".".join((*path, key)) for key in unknown[:MOST_NAMED])
        hint = f"The keys are {', '.join([*known, *also])}." if known or also else "It takes none."
        raise InputError(f"{named}: no such key. {hint}", code="unknown_key", field=(*path, unknown[0])[0])
    for name, field in known.items():
        refuse_unknown(field, given.get(name), (*path, name))
