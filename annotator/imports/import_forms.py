"""The forms of the pages that import files."""

from typing import Any

from django import forms

from annotator import rounds
from annotator.forms import LanguagesField
from annotator.imports.item_rows import ALIASES, NO_THREADS
from counterscope.errors import InputError
from counterscope.tables.columns import parse_mapping

FORMATS = "CSV, TSV, Excel, JSON, JSON Lines or Parquet, or an export of Label Studio, doccano or Potato."
MASK = "Mask @handles and links"


class LanguageField(LanguagesField):
    def __init__(self) -> None:
        widget = forms.TextInput({"placeholder": "Such as en"})
        super().__init__(label="Language, if a row has none", required=False, widget=widget)

    def clean(self, value: Any) -> Any:
        if len(codes := super().clean(value)) > 1:
            raise forms.ValidationError("Name one language.")
        return "".join(codes)


class UploadForm(forms.Form):
    file = forms.FileField(help_text=FORMATS)


class MappingForm(forms.Form):
    """Which of a file's columns holds each field of an item."""

    LABELS = {
        "parallel_id": "Id shared by translations",
        "reference": "Reference reply",
        "target": "Target group",
        "thread": "Thread or dialogue",
        "turn": "Turn number",
        "reply_to": "Id that it answers",
        "parent_text": "Text that it answers",
    }

    default_language = LanguageField()
    only = LanguagesField(label="Keep only these languages", required=False)
    mask = forms.BooleanField(label=MASK, required=False)

    def __init__(self, columns: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", "—"), *((column, column) for column in columns)]
        for name in ALIASES:
            self.fields[name] = forms.ChoiceField(
                label=self.LABELS.get(name), choices=choices, required=False
            )
        self.order_fields(ALIASES)
        self.fields["only"].widget.attrs["placeholder"] = "All, or such as en, es, it"

    def of_messages(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in (*NO_THREADS, "mask")]

    def of_threads(self) -> list[forms.BoundField]:
        return [self[name] for name in NO_THREADS]

    def has_threads(self) -> bool:
        return any(field.value() for field in self.of_threads())

    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        options = {"mapping": {name: given[name] for name in ALIASES}, "language": given["default_language"]}
        return options | {"only": given["only"], "mask": given["mask"]}


class KeptFileForm(forms.Form):
    """Once a file has been checked it is kept under `key`, and need not be chosen again."""

    file = forms.FileField(required=False, help_text=FORMATS)
    key = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> None:
        if not self.errors.get("file") and not self.cleaned_data["file"] and not self.cleaned_data.get("key"):
            self.add_error("file", "Choose a file.")

    def remember(self, key: str) -> None:
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["key"] = key


class AnswersForm(KeptFileForm):
    MORE = ("mapping", "values", "questions", "rater", "overlap", "raters_in_rows", "join_rows")

    round_name = forms.CharField(
        label="Round",
        max_length=80,
        required=False,
        widget=forms.TextInput({"placeholder": "imported"}),
        help_text="A new name makes a closed round. A running round's name fills its free slots.",
    )
    kind = forms.ChoiceField(label="The round is", choices=[("main", "A main round"), ("pilot", "A pilot")])
    language = LanguageField()
    add_items = forms.BooleanField(
        label="Add the items that the project lacks, even with no text", required=False
    )
    own_questions = forms.BooleanField(
        label="Use the file's questions in place of the project's", required=False
    )
    mask = forms.BooleanField(label=f"{MASK} in the file's texts", required=False)
    mapping = forms.CharField(
        label="Columns",
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "code", "placeholder": "rater=worker\nitem=split+id"}),
        help_text="A FIELD=COLUMN on each line, for item, rater, language, comment, text or a question.",
    )
    values = forms.CharField(
        label="Values",
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "code", "placeholder": "1=YES\nmode:reasons=REASON\nND="}),
        help_text="The file's spellings: a FROM=TO or QUESTION:FROM=TO on each line. No TO means no answer.",
    )
    questions = forms.CharField(
        label="Only these questions", required=False, help_text="With commas between."
    )
    rater = forms.CharField(
        label="Everything is by this one rater",
        max_length=200,
        required=False,
        help_text="For a data set's published labels, give its name. They then become gold.",
    )
    overlap = forms.IntegerField(
        label="Raters for each item",
        min_value=1,
        max_value=rounds.MOST_OVERLAP,
        required=False,
        help_text="If empty, as many as most items have.",
    )
    raters_in_rows = forms.BooleanField(label="Each row is a rater, and each column an item", required=False)
    join_rows = forms.BooleanField(label="A rater's several rows on an item are one answer", required=False)

    def clean_mapping(self) -> dict[str, str]:
        try:
            return parse_mapping(line for line in self.cleaned_data["mapping"].splitlines() if line.strip())
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_values(self) -> list[str]:
        return [line for line in self.cleaned_data["values"].splitlines() if line.strip()]

    def clean_questions(self) -> list[str]:
        return [name.strip() for name in self.cleaned_data["questions"].split(",") if name.strip()]

    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in self.MORE]

    def uses_more(self) -> bool:
        return any(field.value() for field in self.more())

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name not in ("file", "key")}
