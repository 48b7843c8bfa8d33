"""Optional questions about the raters themselves. Answers leave only in an export, under pseudonyms."""

import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

from django.http import HttpResponse
from django.utils.translation import gettext_noop

from annotator.care import downloads, texts
from annotator.models import CareTexts, Demographics, Rater
from annotator.values import clean_text
from counterscope.core.models import Project
from counterscope.core.paging import pages
from counterscope.errors import InputError


class Question(TypedDict):
    """With no options, the answer is a short text."""

    name: str
    text: str
    options: list[str]


NOT_SAID = "prefer_not_to_say"
MOST_QUESTIONS, MOST_OPTIONS, LONGEST = 30, 300, 200
NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
DEFAULTS: list[Question] = [
    {
        "name": "age",
        "text": gettext_noop("How old are you?"),
        "options": ["18–24", "25–34", "35–44", "45–54", "55–64", "65+"],
    },
    {
        "name": "gender",
        "text": gettext_noop("What is your gender?"),
        "options": [
            gettext_noop("Woman"),
            gettext_noop("Man"),
            gettext_noop("Non-binary"),
            gettext_noop("Another gender"),
        ],
    },
    {"name": "first_language", "text": gettext_noop("What is your first language?"), "options": []},
    {
        "name": "targeted",
        "text": gettext_noop("Do you belong to a group that is often a target of online hate?"),
        "options": [gettext_noop("Yes"), gettext_noop("No")],
    },
]


def questions(project: Project) -> list[Question]:
    return texts.of(project).questions


def _fault_in(question: Question, earlier: Sequence[Question]) -> str:
    name, options = question["name"], question["options"]
    if not NAME.fullmatch(name):
        return "its name must be up to 40 lower-case letters, digits and _, starting with a letter"
    if name == "rater" or any(name == other["name"] for other in earlier):
        return "another column has that name"
    if not all(0 < len(words) <= LONGEST for words in (question["text"], *options)):
        return f"its text and each option must have 1 to {LONGEST} characters"
    if any(len(words.splitlines()) > 1 for words in (question["text"], *options)):
        return "its text and each option must be one line"
    if len(options) > MOST_OPTIONS:
        return f"at most {MOST_OPTIONS} options fit"
    if any(option.casefold().replace(" ", "_") == NOT_SAID for option in options):
        return "leave out “Prefer not to say”, which every question gets"
    return "it has the same option twice" if len(set(options)) < len(options) else ""


def set_questions(project: Project, asked: Sequence[Question]) -> None:
    """Answers to a question that goes stay in the export, until their owner deletes them."""
    if len(asked) > MOST_QUESTIONS:
        raise InputError(f"At most {MOST_QUESTIONS} questions fit.", field="questions")
    for at, question in enumerate(asked):
        if fault := _fault_in(question, asked[:at]):
            raise InputError(f"Question {at + 1}, “{question['name'][:60]}”: {fault}.", field="questions")
    CareTexts.objects.update_or_create(project=project, defaults={"questions": list(asked)})


def parse(source: str) -> list[Question]:
    """From lines `name: question`, each followed by its options as `- option`."""
    asked: list[Question] = []
    for number, line in enumerate(map(str.strip, source.splitlines()), 1):
        name, colon, text = line.partition(":")
        if line.startswith("-") and asked:
            asked[-1]["options"].append(line[1:].strip())
        elif colon and not line.startswith("-"):
            asked.append({"name": name.strip(), "text": text.strip(), "options": []})
        elif line:
            said = f"Line {number}: expected “name: question”, or “- option” under a question."
            raise InputError(said, field="questions")
    return asked


def as_source(asked: Sequence[Question]) -> str:
    return "\n\n".join("\n- ".join([f"{one['name']}: {one['text']}", *one["options"]]) for one in asked)


def answers_of(rater: Rater) -> dict[str, str]:
    return Demographics.objects.filter(rater=rater).values_list("answers", flat=True).first() or {}


def save(rater: Rater, given: Mapping[str, str]) -> dict[str, str]:
    """Replace their answers to the present questions. An empty one is no answer."""
    options = {question["name"]: question["options"] for question in questions(rater.project)}
    answers = {name: value for name, value in answers_of(rater).items() if name not in options}
    for name, sent in given.items():
        if name not in options:
            raise InputError(f"answers: there is no question “{name}”.", field="answers")
        value = clean_text(sent, name)
        if len(value) > LONGEST:
            raise InputError(f"{name}: at most {LONGEST} characters fit.", field=name)
        if value and options[name] and value not in (*options[name], NOT_SAID):
            raise InputError(f"{name}: expected one of {', '.join([*options[name], NOT_SAID])}.", field=name)
        answers |= {name: value} if value else {}
    if answers:
        Demographics.objects.update_or_create(rater=rater, defaults={"answers": answers})
    else:
        delete(rater)
    return answers


def delete(rater: Rater) -> None:
    Demographics.objects.filter(rater=rater).delete()


def download(project: Project, format: str = "csv", for_spreadsheet: bool = True) -> HttpResponse:
    """In the order of the pseudonyms, since that of answering would say who is who."""
    given = Demographics.objects.filter(rater__project=project).select_related("rater")
    answers = {one.rater.pseudonym: one.answers for page in pages(given) for one in page}
    names = [question["name"] for question in questions(project)]
    names += sorted({name for one in answers.values() for name in one} - set(names))
    table = ["rater", *names], ([rater, *map(answers[rater].get, names)] for rater in sorted(answers))
    about = "the demographic answers, by pseudonym,"
    return downloads.download(project, table, "demographics", about, format, for_spreadsheet)
