from typing import Any

from django import forms

from counterscope.core.models import Project
from counterscope.tables.languages import language_name
from evaluation.judges import plans
from evaluation.models import Judge
from generation.engines import ModelChoice, model_choices
from generation.models import Endpoint
from generation.outputs import current_outputs
from generation.shipped import fixture


def _judge_choices(project: Project) -> list[ModelChoice]:
    """The usual judges, the small ones for trying things, the endpoints, and any that has judged here."""
    endpoints = set(Endpoint.objects.values_list("name", flat=True))
    offered = [ModelChoice(**entry) for entry in fixture("judges.yaml")]
    offered += [one for one in model_choices() if one.trial or one.name in endpoints]
    known = {one.name for one in offered}
    used = Judge.objects.filter(project=project, judgements__isnull=False).values_list("model", flat=True)
    return offered + [ModelChoice(name, name) for name in sorted(set(used.distinct()) - known)]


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
        cells = list(current_outputs(project).values_list("model", "item__language").distinct())
        self.writers = sorted({model for model, _ in cells})
        self.judge_choices = _judge_choices(project)
        choices = {
            "models": [(one.name, one.label) for one in self.judge_choices],
            "study": [(round.name, round.name) for round in plans.studies_with_scales(project)],
            "of_models": [(model, model) for model in self.writers],
            "languages": [(code, language_name(code)) for code in sorted({code for _, code in cells})],
        }
        for name, offered in choices.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]
        if not choices["study"]:
            del self.fields["study"], self.fields["sample_only"]

    def order(self) -> plans.Order:
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in self.cleaned_data.items()
        }
        if other := given.pop("model"):
            given["models"] += (other,)
        return plans.Order(**given)
