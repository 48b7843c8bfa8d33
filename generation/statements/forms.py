"""The lead's forms. Each knows the one function that it calls."""

from typing import Any, cast

from django import forms

from annotator.models import Round
from counterscope.core.formats import counted, languages
from counterscope.core.models import Job, Project, User
from counterscope.errors import InputError
from counterscope.inference.seq2seq.recipe import WHOLE_NUMBERS, Recipe
from counterscope.tables.languages import language_name
from counterscope.tables.reading import SUFFIXES
from generation.engines import model_choices
from generation.models import Extractor
from generation.statements import extraction, extractors, pair_sources, validation

DEFAULTS = Recipe()


class ProjectForm(forms.Form):
    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project

    def _offer(self, field: str, choices: list[Any]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = choices

    def _offer_languages(self) -> None:
        named = [(code, language_name(code)) for code in self.project.languages]
        self._offer("language", [("", "All languages"), *named])


class ExtractForm(ProjectForm):
    prefix = "extract"

    listed = forms.ChoiceField(label="Model", required=False)
    model = forms.CharField(
        label="Or another model",
        required=False,
        help_text="The hub name of a chat model, or of a checkpoint that was fine-tuned for this elsewhere.",
    )
    language = forms.ChoiceField(required=False)
    limit = forms.IntegerField(
        label="At most",
        required=False,
        min_value=1,
        max_value=10**9,
        help_text="Items in all, those of a main round first. Try a few; empty for all.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        ready = Extractor.objects.of(project).exclude(weights="")
        groups = {
            "Trained extractors": [(one.name, f"{one.name} ({languages(list(one.pairs))})") for one in ready],
            "Chat models, few-shot": [(choice.name, choice.label) for choice in model_choices()],
        }
        options = [("", "Choose…"), *((title, group) for title, group in groups.items() if group)]
        self._offer("listed", options)
        self._offer_languages()

    def start(self, by: User) -> Job | None:
        given = self.cleaned_data
        if not (model := given["model"] or given["listed"]):
            raise InputError("Choose a model, or name one.", field="listed")
        return extraction.start_extraction(
            self.project, model, by=by, language=given["language"], limit=given["limit"]
        )


class ValidateForm(ProjectForm):
    prefix = "validate"

    name = forms.CharField(label="Name of the round", max_length=80)
    language = forms.ChoiceField(required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, initial={"name": validation.free_name(project)}, **kwargs)
        self._offer_languages()

    def open(self) -> Round:
        given = self.cleaned_data
        return validation.open_validation(self.project, given["name"], language=given["language"])

    def open_later(self, by: User) -> Job:
        return validation.open_later(self.project, by, **self.cleaned_data)


def _whole_number(name: str, label: str, help_text: str = "") -> forms.IntegerField:
    least, most = WHOLE_NUMBERS[name]
    return forms.IntegerField(
        label=label, initial=getattr(DEFAULTS, name), min_value=least, max_value=most, help_text=help_text
    )


class TrainForm(ProjectForm):
    COLUMNS = ("message", "statement")
    SETTINGS = ("epochs", "batch_size", "learning_rate", "max_message_tokens", "max_statement_tokens", "seed")

    name = forms.CharField(max_length=60, help_text="Letters, digits and . - _")
    source = forms.ChoiceField(label="Train on", widget=forms.RadioSelect, initial="file")
    file = forms.FileField(
        required=False,
        widget=forms.FileInput(attrs={"accept": ",".join(SUFFIXES)}),
        help_text="CSV, Excel, JSON or Parquet, with the columns “message” and “statement”, and optionally "
        "“language” and “parallel_id”. SBIC is read as it is.",
    )
    language = forms.CharField(label="Language of rows that name none", required=False, initial="English")
    base = forms.CharField(
        label="Base model",
        initial=DEFAULTS.base,
        help_text="A sequence-to-sequence model on the hub. mBART-50 needs over 10 GB of memory and, in "
        "practice, a GPU. For English on a CPU, try google/flan-t5-small with a learning rate of 0.0005.",
    )
    message = forms.CharField(label="Column of messages", required=False)
    statement = forms.CharField(label="Column of statements", required=False)
    epochs = _whole_number("epochs", "Epochs")
    batch_size = _whole_number("batch_size", "Batch size")
    learning_rate = forms.FloatField(initial=f"{DEFAULTS.learning_rate:f}".rstrip("0"))
    max_message_tokens = _whole_number("max_message_tokens", "Longest message, in tokens")
    max_statement_tokens = _whole_number("max_statement_tokens", "Longest statement, in tokens")
    seed = _whole_number("seed", "Seed")

    def __init__(self, project: Project, *args: Any, statements: int | None = None, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        validated = (
            "validated statements" if statements is None else counted(statements, "validated statement")
        )
        self._offer("source", [("file", "A file of pairs"), ("validated", f"This project’s {validated}")])

    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self.COLUMNS, *self.SETTINGS)]

    def more_has_errors(self) -> bool:
        return any(field.errors for field in self.more())

    def start(self, by: User) -> Extractor:
        given = self.cleaned_data
        recipe = Recipe(base=given["base"], **{name: given[name] for name in self.SETTINGS})
        mapping = {name: given[name] for name in self.COLUMNS if given[name]}
        pairs = pair_sources.from_choice(
            self.project, given["source"], given["file"], given["language"], mapping
        )
        return extractors.start_training(self.project, given["name"], pairs, recipe, by=by)
