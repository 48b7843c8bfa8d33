"""A condition as data, and the prompt that it makes for a message. Nothing here needs Django."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

from counterscope.errors import InputError
from counterscope.inference.engine import Prompt
from counterscope.tables.languages import language_name
from generation.sandbox import fill
from generation.shipped import fixture


@dataclass(frozen=True)
class Field:
    """Something that a model is told about a message: an item's field, or a question's gold."""

    name: str
    heading: str
    about: str
    options: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Template:
    """`shuffled` gives another item's labels. `length_of` names the condition whose length is asked for."""

    name: str
    description: str
    fields: tuple[Field, ...]
    system: str
    user: str
    shuffled: bool = False
    length_of: str = ""

    @property
    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def labels(self) -> list[str]:
        """The headings and stored names that a reply should not show."""
        headings = ["Message", *(field.heading for field in self.fields)]
        values = [value for field in self.fields for value, _ in field.options]
        return [f"{heading}:" for heading in headings] + values

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Template":
        fields = (Field(**{**one, "options": tuple(map(tuple, one["options"]))}) for one in stored["fields"])
        return cls(**{**stored, "fields": tuple(fields)})


def builtin_fields() -> dict[str, Field]:
    return {
        name: Field(name, entry["heading"], entry["about"], tuple(entry.get("options", {}).items()))
        for name, entry in fixture("prompts/fields.yaml").items()
    }


def builtin_conditions() -> dict[str, Template]:
    shipped, fields = fixture("prompts/counterspeech.yaml"), builtin_fields()
    return {
        name: Template(
            **{**entry, "fields": tuple(fields[field] for field in entry.get("fields", ()))},
            name=name,
            system=shipped["system"].strip(),
            user=shipped["user"].strip(),
        )
        for name, entry in shipped["conditions"].items()
    }


def render(template: Template, values: Mapping[str, Any]) -> Prompt:
    """`values` holds `message`, `language` (a code), each of the template's fields, and perhaps `seed`.

    A template with `length_of` also needs `words`. Other values never reach the template, and nothing
    about the item reaches the system prompt, so an engine can reuse its work on that.
    """
    needed = ["message", "language", *template.field_names, *(["words"] if template.length_of else [])]
    if missing := [name for name in needed if values.get(name) is None]:
        raise InputError(f"Condition {template.name} needs a value for {', '.join(missing)}.")
    language = language_name(values["language"])
    words = values["words"] if template.length_of else None
    given = {name: as_text(values[name]) for name in template.field_names}
    variables = given | {
        "message": values["message"],
        "language": language,
        "words": words,
        "fields": [vars(field) | {"value": given[field.name]} for field in template.fields],
    }
    user = fill(template.user, variables, "user")
    return Prompt(_system(template, language, words), user, seed=values.get("seed", 0))


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@lru_cache(maxsize=256)
def _system(template: Template, language: str, words: int | str | None) -> str:
    fields = [vars(field) for field in template.fields]
    return fill(template.system, {"language": language, "words": words, "fields": fields}, "system")
