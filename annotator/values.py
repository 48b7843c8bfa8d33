"""Checking an answer against its schema.

An answer maps each question to its value. A question asked for each candidate maps positions
("1", "2", …) to values; a pick is a position, and a ranking a list of them.
"""

import re
from collections.abc import Mapping
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext as _

from annotator.schemas import Question, Schema, Type
from counterscope.errors import InputError
from counterscope.tables.columns import normal

Values = dict[str, Any]
LONGEST_TEXT = 20_000
BLANKS: tuple[Any, ...] = (None, "", [], {})


def clean_text(text: Any, field: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{field}: expected a text.", field=field)
    if len(text) > LONGEST_TEXT:
        problem = _("at most %(most)s characters fit") % {"most": intcomma(LONGEST_TEXT)}
        raise InputError(f"{field}: {problem}.", field=field)
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text):
        problem = _("the text holds a character that cannot be stored")
        raise InputError(f"{field}: {problem}.", field=field)
    return "\n".join(line.rstrip("\r") for line in text.split("\n")).strip()


def clean(schema: Schema, given: Any, candidates: int = 0, *, partial: bool = False) -> Values:
    """The answer in its one stored form. `partial` lets required questions go unanswered."""
    if not isinstance(given, Mapping):
        raise InputError("values: expected an object with a value for each question.", field="values")
    for name in given:
        if name not in schema.names:
            known = ", ".join(schema.names)
            raise InputError(
                f"{name!a}: no such question. The questions are {known}.", field=ascii(name)[1:-1]
            )
    positions = [str(position) for position in range(1, candidates + 1)]
    values: Values = {}
    for question in schema.questions:
        value, parent = given.get(question.name), values.get(question.parent)
        if question.each_candidate:
            value = {} if value in BLANKS else value
            if not isinstance(value, Mapping) or not set(value) <= set(positions):
                raise _fault(question, f"expected an object whose keys are the positions 1 to {candidates}")
            parent_each = bool(question.parent) and schema[question.parent].each_candidate
            each = {
                at: _settle(question, value.get(at), (parent or {}).get(at) if parent_each else parent, at=at)
                for at in positions
            }
            value = {at: one for at, one in each.items() if one is not None} or None
        else:
            value = _settle(question, value, parent, candidates=candidates, partial=partial)
        if value is not None:
            values[question.name] = value
    return values


def _fault(question: Question, problem: str, at: str = "") -> InputError:
    where = _(", reply %(number)s") % {"number": at} if at else ""
    return InputError(f"{question.name}{where}: {problem}.", field=question.name)


def _settle(
    question: Question, value: Any, parent: Any, *, candidates: int = 0, partial: bool = False, at: str = ""
) -> Any:
    if question.type == Type.TEXT and value is not None:
        value = clean_text(value, question.name)
    asked = question.asked(parent)
    if value in BLANKS:
        if asked and not question.optional and not partial:
            raise _fault(question, _("this question needs an answer"), at)
        # Ticking nothing is an answer to an optional list; it counts against every label.
        return [] if asked and question.optional and question.type == Type.MULTI else None
    if not asked and not (partial and parent is None):
        when = _(" or ").join(question.parent_values)
        problem = _("it is asked only when %(question)s is %(values)s")
        raise _fault(question, problem % {"question": question.parent, "values": when}, at)
    if question.type == Type.TEXT:
        return value

    allowed = question.domain or list(range(1, candidates + 1))
    several = question.type in (Type.MULTI, Type.RANK)
    if several and not isinstance(value, list):
        raise _fault(question, "expected a list", at)
    for one in value if several else [value]:
        if isinstance(one, bool) or one not in allowed:
            span = _("%(first)s to %(last)s") % {"first": allowed[0], "last": allowed[-1]}
            gaps = {"value": f"{one!r:.80}", "choices": ", ".join(allowed) if question.options else span}
            raise _fault(question, _("%(value)s is not one of %(choices)s") % gaps, at)
    if question.type == Type.MULTI:
        return [one for one in allowed if one in value]
    if question.type == Type.RANK:
        wanted = min(question.top or candidates, candidates)
        if not len(value) == len(set(value)) == wanted:
            raise _fault(question, _("rank %(number)s different replies") % {"number": wanted})
        return [int(one) for one in value]
    return allowed[allowed.index(value)]


def plain(label: str) -> str:
    """Without the ".0" that pandas gives whole numbers in a column with a gap, or a spreadsheet's ",0"."""
    return re.sub(r"^(-?[0-9]+)(?:\.0+|,00?)$", r"\1", label.strip())


def from_cell(question: Question, cell: str) -> Any:
    """A file's cell as a value: a stored value in any case, or else a label in any language."""
    if question.type == Type.TEXT:
        return cell
    if question.type == Type.SCALE:
        whole, _, decimals = cell.replace(",", ".").partition(".")
        is_whole = whole.removeprefix("-").isdecimal() and decimals in ("", "0", "00")
        return int(whole) if is_whole else cell
    known = {normal(label): option.value for option in question.options for label in option.label.values()}
    known |= {normal(option.value): option.value for option in question.options}

    def value_of(label: str) -> str:
        return known.get(normal(label)) or known.get(normal(plain(label)), label)

    if question.type == Type.MULTI:
        return [value_of(part.strip()) for part in cell.split("|") if part.strip()]
    return value_of(cell)
