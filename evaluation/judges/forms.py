from typing import Any

from django import forms

from annotator.models import Item
from counterscope.core.models import Project
from counterscope.tables.languages import language_name
from evaluation.judges import listing, plans
from evaluation.models import Judge
from generation.outputs import all_outputs, conditions_by_model


class JudgeForm(forms.Form):
    models = forms.MultipleChoiceField(label="Judges", required=False, widget=forms.CheckboxSelectMultiple)
    model = forms.CharField(
        label="Another model", required=False, max_length=500, help_text="A hub name, such as owner/model."
    )
    method = forms.ChoiceField(
        choices=Judge.Method.choices,
        widget=forms.RadioSelect,
        help_text="Probabilities give the expected score over each scale's digits: the faster way for a "
        "model on the workers. With JSON it writes whole scores, which works on any server and scale.",
    )
    study = forms.ChoiceField(label="Scales and guidelines of", required=False)
    sample_only = forms.BooleanField(label="Only the replies in that study", required=False)
    of_models = forms.MultipleChoiceField(
        label="Only replies by", required=False, widget=forms.CheckboxSelectMultiple
    )
    languages = forms.MultipleChoiceField(
        label="Only replies in", required=False, widget=forms.CheckboxSelectMultiple
    )
    limit = forms.IntegerField(
        label="At most this many replies", required=False, min_value=1, max_value=10**9
    )
    retry_failed = forms.BooleanField(label="Ask again where an answer failed", required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.writers = list(conditions_by_model(project))
        answered = all_outputs(project).values("item")
        items = Item.objects.filter(pk__in=answered).order_by("language")
        self.judge_choices = listing.judge_choices(project)
        choices = {
            "models": [(one.name, one.label) for one in self.judge_choices],
            "study": [(round.name, round.name) for round in plans.studies_with_scales(project)],
            "of_models": [(model, model) for model in self.writers],
            "languages": [
                (code, language_name(code)) for code in items.values_list("language", flat=True).distinct()
            ],
        }
        for name, offered in choices.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]
        if not choices["study"]:
            del self.fields["study"], self.fields["sample_only"]

    def order(self) -> plans.Order:
        given = dict(self.cleaned_data)
        if other := given.pop("model"):
            given["models"] = [*given["models"], other]
        return plans.Order.of(given)
