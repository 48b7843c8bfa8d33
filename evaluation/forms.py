from typing import Any

from django import forms

from annotator import rounds
from evaluation import studies


class StudyForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Evaluators see it, so it should not name the model.")
    model = forms.ChoiceField()
    conditions = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    sample = forms.IntegerField(
        label="Messages in each language",
        min_value=1,
        max_value=10**6,
        initial=studies.SAMPLE,
        help_text="Drawn from those with a reply in every chosen condition, in proportion by target group.",
    )
    overlap = forms.IntegerField(
        label="Evaluators for each message",
        min_value=1,
        max_value=rounds.MOST_OVERLAP,
        initial=rounds.OVERLAP,
    )

    def __init__(self, available: dict[str, list[str]], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        conditions = sorted({name for names in available.values() for name in names})
        self.fields["model"].choices = [(model, model) for model in available]  # type: ignore[attr-defined]
        self.fields["conditions"].choices = [(name, name) for name in conditions]  # type: ignore[attr-defined]
        self.fields["conditions"].initial = studies.usual_conditions(conditions)
