from typing import Any

from django import forms

from counterscope.core.commands import comma_list
from counterscope.core.models import Job, Project, User
from evaluation.metrics.kinds import KINDS
from evaluation.metrics.requests import present_options, start_scoring


class ScoreForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label="Metrics",
        choices=[(name, kind.label) for name, kind in KINDS.items()],
        initial=list(KINDS),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one metric."},
    )
    bertscore_model = forms.CharField(label="BERTScore model", required=False)
    bertscore_layer = forms.IntegerField(
        label="BERTScore layer",
        required=False,
        min_value=1,
        max_value=1000,
        help_text="Needed only for a model that has no customary layer.",
    )
    cosine_model = forms.CharField(label="Embedding model, for cosine similarity", required=False)
    nli_model = forms.CharField(label="NLI model, for contradiction and entailment", required=False)
    nli_labels = forms.CharField(
        label="NLI labels",
        required=False,
        max_length=200,
        help_text="Needed only if the model’s config does not name them. List them in the model’s order, "
        "such as entailment, neutral, contradiction.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project
        present = present_options(project)
        for name, kind in KINDS.items():
            if kind.default_model:
                field = self.fields[f"{name}_model"]
                field.initial = present[f"{name}_model"]
                if field.initial != kind.default_model:
                    field.help_text = f"The default is {kind.default_model}."

    def start(self, by: User) -> Job:
        options = self.cleaned_data | {"nli_labels": comma_list(self.cleaned_data["nli_labels"])}
        return start_scoring(self.project, options["kinds"], options, by=by)
