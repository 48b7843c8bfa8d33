"""A schema as an HTML form: its fields, a key for every choice, and the way back from a POST to values."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotator import schema_files
from annotator.models import Task
from annotator.schemas import Question, Schema, Type, Wording
from annotator.values import Values
from counterscope.errors import InputError

# K, L and M are left for skip, flag and comment.
KEY_ROWS = ("1234567890", "qwertyuiop", "asdfghj", "zxcvbn")
MOST_BUTTONS = 11
PREFIX = "q:"
PLACES = Wording(en="{nth} choice", es="{n}.ª opción", it="{n}ª scelta")
SHOWN_AS = {
    "implied_statement": gettext_noop("implied statement"),
    "reference": gettext_noop("reference"),
    "target": gettext_noop("target"),
}


@dataclass
class Choice:
    value: str
    label: str
    help: str = ""
    key: str = ""
    checked: bool = False


@dataclass
class Field:
    """`control` is radio, checkbox, number or text. `when` is JSON: the parent's field and its values."""

    name: str
    question: Question
    label: str
    help: str
    control: str
    choices: list[Choice] = field(default_factory=list)
    value: Any = ""
    original: str | None = None
    when: str = ""
    hidden: bool = False
    ends: tuple[str, str] = ("", "")
    item_language: str = ""

    @property
    def language(self) -> str:
        """That of the wording, for which English or another stands in where the item's is missing."""
        written = self.question.label
        return next((code for code in (self.item_language, "en", *written) if code in written), "en")

    @cached_property
    def html(self) -> str:
        return render_to_string("annotator/field.html", {"f": self})


@dataclass
class Layout:
    """With `keys_in_rows` each question has a keyboard row; otherwise keys answer the current question."""

    by_candidate: list[list[Field]]
    whole: list[Field]
    keys_in_rows: bool

    @property
    def first(self) -> list[Field]:
        """Those that are answered before the replies are shown."""
        return [one for one in self.whole if one.question.first]

    @property
    def last(self) -> list[Field]:
        return [one for one in self.whole if not one.question.first]

    @property
    def only_choices(self) -> bool:
        """Whether there are replies, and nothing to do but choose among them."""
        choosing = all(one.question.type in (Type.PICK, Type.RANK) for one in self.whole)
        return bool(self.by_candidate) and not any(self.by_candidate) and choosing


def _name(question: Question, at: int | None = None) -> str:
    return f"{PREFIX}{question.name}" + (f":{at}" if at else "")


def _places(question: Question, candidates: int) -> range:
    return range(1, min(question.top or candidates, candidates) + 1)


def shown_beside(schema: Schema, task: Task) -> list[tuple[str, str]]:
    """The names and texts of the item's fields that stand under its message."""
    return [(_(SHOWN_AS[name]), task.shown(name)) for name in schema.show]


def blank_layout(schema_source: str, language: str, candidates: int) -> Layout:
    """Shared between requests, with its HTML. Not for a schema that edits items: its form has their text."""
    return _blank_layout(schema_source, language, candidates, translation.get_language())


@lru_cache(maxsize=256)
def _blank_layout(schema_source: str, language: str, candidates: int, page_language: str) -> Layout:
    return layout(schema_files.parse(schema_source), Task(language=language), {}, candidates)


def layout(schema: Schema, task: Task, values: Values, candidates: int = 0) -> Layout:
    def fields(question: Question, at: int | None = None) -> list[Field]:
        value, parent = values.get(question.name), values.get(question.parent)
        parent_at = at if question.parent and schema[question.parent].each_candidate else None
        value = (value or {}).get(str(at)) if at else value
        parent = (parent or {}).get(str(parent_at)) if parent_at else parent
        if question.type == Type.RANK:
            ranked = dict(enumerate(value or [], 1))
            made = [
                _field(question, task, ranked.get(n), candidates, n) for n in _places(question, candidates)
            ]
        else:
            made = [_field(question, task, value, candidates, at)]
        for one in made if question.parent else ():
            one.when = json.dumps([_name(schema[question.parent], parent_at), question.parent_values])
            one.hidden = not question.asked(parent)
        return made

    each = [question for question in schema.questions if question.each_candidate]
    by_candidate = [[one for q in each for one in fields(q, at)] for at in range(1, candidates + 1)]
    whole = [one for question in schema.questions if not question.each_candidate for one in fields(question)]
    keyed = [one for some in [*by_candidate, whole] for one in some if one.choices]
    return Layout(by_candidate, whole, _give_keys(keyed))


def _place(at: int | None, language: str) -> str:
    """In the item's language, like the question before it, or else in the page's."""
    wording = PLACES.get(language) or PLACES[translation.get_language() or "en"]
    with translation.override("en"):
        return wording.format(n=at, nth=ordinal(at))


def _field(question: Question, task: Task, value: Any, candidates: int, at: int | None) -> Field:
    language = task.language
    place = f" · {_place(at, language)}" if question.type == Type.RANK else ""
    label = question.label[language] + place
    made = Field(_name(question, at), question, label, question.help[language], "radio", value=value)
    made.ends, made.item_language = (question.low[language], question.high[language]), language
    if question.type == Type.TEXT:
        made.control, made.original = "text", task.shown(question.edits) if question.edits else None
        made.value = value or made.original or ""
    elif len(question.points) > MOST_BUTTONS:
        made.control = "number"
    elif question.options:
        made.control = "checkbox" if question.type == Type.MULTI else "radio"
        made.choices = [
            Choice(one.value, one.label[language], one.help[language]) for one in question.options
        ]
    elif question.points:
        made.choices = [Choice(str(point), str(point)) for point in question.points]
    else:
        made.choices = [
            Choice(str(n), _("Reply %(number)s") % {"number": n}) for n in range(1, candidates + 1)
        ]
    chosen = [str(one) for one in value] if isinstance(value, list) else [] if value is None else [str(value)]
    for choice in made.choices:
        choice.checked = choice.value in chosen
    return made


def _give_keys(fields: Sequence[Field]) -> bool:
    in_rows = len(fields) <= len(KEY_ROWS) and all(
        one.question.options and len(one.choices) <= len(row)
        for one, row in zip(fields, KEY_ROWS, strict=False)
    )
    for number, one in enumerate(fields):
        keys = KEY_ROWS[number] if in_rows else "".join(KEY_ROWS)
        if one.question.points and one.question.points[0] == 0:
            keys = "0123456789q"  # a digit must never give another number
        elif one.question.points and one.question.points[0] != 1:
            digits = all(len(choice.value) == 1 for choice in one.choices)
            keys = "".join(choice.value for choice in one.choices) if digits else "".join(KEY_ROWS[1:])
        for choice, key in zip(one.choices, keys, strict=False):
            choice.key = key
    return in_rows


def posted_values(schema: Schema, data: QueryDict, candidates: int = 0) -> Values:
    """The form's values in the API's shape. They are checked where they are saved."""

    def read(question: Question, at: int | None = None) -> Any:
        if question.type == Type.MULTI:
            return data.getlist(_name(question, at))
        text = data.get(_name(question, at), "")
        is_number = question.type not in (Type.CHOICE, Type.TEXT) and text.removeprefix("-").isdecimal()
        return int(text) if is_number and len(text) < 10 else text

    values: Values = {}
    for question in schema.questions:
        if question.each_candidate:
            values[question.name] = {str(at): read(question, at) for at in range(1, candidates + 1)}
        elif question.type == Type.RANK:
            values[question.name] = [one for n in _places(question, candidates) if (one := read(question, n))]
        else:
            values[question.name] = read(question)
    return values


def require_an_edit(schema: Schema, task: Task, values: Values) -> None:
    """Whoever chose to correct the item's texts and changed none has most likely saved too soon."""
    fields = [
        one for one in schema.questions if one.edits and one.parent and one.asked(values.get(one.parent))
    ]
    if fields and all(values.get(one.name, "").split() == task.shown(one.edits).split() for one in fields):
        raise InputError(
            _("Nothing has been changed. Edit a text, or choose another answer."), field=fields[0].name
        )
