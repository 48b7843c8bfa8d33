"""The lead's forms."""

from typing import Any

from django import forms
from django.http import QueryDict

from annotator import answer_form
from annotator.answer_form import Choice, Layout
from annotator.models import Item, KnownItem, Round, SchemaVersion, Task
from annotator.schemas import Type
from annotator.training import checks, courses, known
from annotator.values import Values
from counterscope.core.models import Project
from counterscope.tables.languages import language_name

Use = KnownItem.Use
USES = [
    (Use.TRAINING.value, "Training: the right answer is shown afterwards"),
    (Use.CHECK.value, "Hidden check: mixed into a round, unannounced"),
    (Use.ATTENTION.value, "Attention check: the text says what to answer"),
]


def _text(label: str, rows: int = 2, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)


def _languages(project: Project) -> list[tuple[str, str]]:
    return [(code, language_name(code)) for code in project.languages or ["en"]]


class ExplanationForm(forms.Form):
    explanation = _text("Explanation", 3, required=False, help_text="Shown in training, after the answer.")
    tolerance = forms.IntegerField(
        label="Points by which a scale may be off", min_value=0, max_value=known.MOST_TOLERANCE, initial=0
    )

    def __init__(self, schema: SchemaVersion, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if all(question.type != Type.SCALE for question in schema.parsed.questions):
            del self.fields["tolerance"]


class SubjectForm(forms.Form):
    """What a new known item shows. An item of the project brings its own fields."""

    use = forms.ChoiceField(label="What it is for", choices=USES, initial=Use.TRAINING)

    def __init__(
        self, schema: SchemaVersion, item: Item | None, replies: int, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if item:
            self.fields["use"] = forms.ChoiceField(label="What it is for", choices=USES[:2])
        else:
            self.fields["language"] = forms.ChoiceField(choices=_languages(schema.project))
            self.fields["text"] = _text("Message", 3)
            self.fields["context"] = _text("Context", 1, required=False, help_text="If your items have one.")
            for name in schema.parsed.show:
                self.fields[name] = _text(name.replace("_", " ").capitalize(), 1, required=False)
            self.fields["target"] = forms.CharField(
                label="Target group", required=False, help_text="Those who opt out of it are not shown this."
            )
        for at in range(1, replies + 1):
            self.fields[f"reply_{at}"] = _text(f"Reply {at}")

    def for_draft(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "use": given["use"],
            "language": given.get("language", ""),
            "fields": {name: given[name] for name in known.FIELDS if name in given},
            "replies": [text for name, text in given.items() if name.startswith("reply_")],
        }


def answer_layout(schema: SchemaVersion, values: Values, replies: int) -> Layout:
    """The rater's form, with every question shown and a way to leave each unmarked."""
    blank = Task(item=Item(), language="en")
    layout = answer_form.layout(schema.parsed, blank, values, replies)
    for field in (one for some in [*layout.by_candidate, layout.whole] for one in some):
        field.hidden, field.original = False, None
        if field.question.parent:
            parent = schema.parsed[field.question.parent]
            when = " or ".join(f"“{parent.wording_of(value)}”" for value in field.question.parent_values)
            field.help = f"Asked only after {when}."
        for choice in field.choices:
            choice.key = ""
        if field.control == "radio":
            field.choices.append(
                Choice("", "Not marked", checked=not any(one.checked for one in field.choices))
            )
        elif field.control == "checkbox" and field.question.optional:
            field.choices.append(Choice("", "Not marked", checked=field.value is None))
    return layout


def posted_answer(schema: SchemaVersion, data: QueryDict, replies: int) -> Values:
    """A list whose only tick is "Not marked" is left out. With no tick, ticking nothing is right."""

    def marked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: marked(one) for name, one in value.items()}
        return (list(filter(None, value)) or None) if value and isinstance(value, list) else value

    return marked(answer_form.posted_values(schema.parsed, data, replies))


class FileForm(forms.Form):
    file = forms.FileField()
    schema = forms.ChoiceField()
    use = forms.ChoiceField(label="For rows with no “use”", choices=USES)
    language = forms.ChoiceField(label="For rows with no “language”", required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: Any = self.fields
        fields["schema"].choices = [(one.name, one.name) for one in known.schemas(project)]
        fields["language"].choices = _languages(project)


class RulesForm(forms.Form):
    pass_mark = forms.IntegerField(
        label="Pass mark, in percent",
        min_value=0,
        max_value=100,
        initial=courses.PASS_MARK,
        help_text="Of the marked questions. With 0, finishing is enough.",
    )
    tries = forms.IntegerField(min_value=1, max_value=courses.MOST_TRIES, initial=courses.TRIES)


class TrainingForm(RulesForm):
    name = forms.CharField(max_length=80, initial="training")
    gates = forms.TypedMultipleChoiceField(
        label="Rounds that need it passed first",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A round that you open later can be given this gate on its Checks tab.",
    )
    field_order = ("name",)

    def __init__(self, schema: SchemaVersion, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rounds = Round.objects.of(schema.project).filter(role=courses.role_for(schema))
        gates: Any = self.fields["gates"]
        gates.choices = list(rounds.exclude(status=Round.Status.CLOSED).values_list("pk", "name"))
        if not gates.choices:
            del self.fields["gates"]


class SafeguardsForm(forms.Form):
    check_every = forms.IntegerField(
        label="One task in this many is a check",
        min_value=0,
        max_value=checks.MOST_EVERY,
        help_text="0 for no checks. Each person gets each check at most once.",
    )
    gate = forms.TypedChoiceField(
        label="Training to pass first", coerce=int, required=False, empty_value=None
    )

    def __init__(self, round: Round, data: Any = None) -> None:
        super().__init__(data, initial={"check_every": round.check_every, "gate": round.gate_id})
        trainings = courses.training_rounds(round.project).filter(role=round.role)
        gate: Any = self.fields["gate"]
        gate.choices = [("", "None"), *trainings.values_list("pk", "name")]
