"""The forms that describe a run: an experiment, or one message to try."""

import re
from dataclasses import asdict
from typing import Any

from django import forms

from counterscope.core.models import Project, User
from counterscope.errors import InputError
from counterscope.inference.engine import Sampling
from counterscope.tables.languages import language_name
from generation import conditions, trials
from generation.engines import check_model, choice_named, model_choices
from generation.examples import MOST_EXAMPLES
from generation.plans import Design
from generation.selection import Selection

# Enough to see every page work on a laptop within a minute or so.
DEMO_ITEMS, DEMO_TOKENS = 6, 40
MOST = 2**31 - 1


class RunForm(forms.Form):
    other_model = forms.CharField(label="Another model", required=False, max_length=500)
    max_new_tokens = forms.IntegerField(label="Max new tokens", min_value=1)

    def __init__(self, project: Project, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project, self.user = project, user
        self.model_choices = model_choices()
        self.trial_model = next(choice.name for choice in self.model_choices if choice.trial)
        folder = ", or the full path of a folder on the worker" if user.is_superuser else ""
        self.fields["other_model"].help_text = f"A Hugging Face name, as owner/model{folder}."
        self.fields["max_new_tokens"].initial = DEMO_TOKENS if project.is_demo else Sampling().max_new_tokens

    def clean_other_model(self) -> str:
        name = self.cleaned_data["other_model"]
        try:
            return name and check_model(name, self.user)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class ExperimentForm(RunForm):
    HOW_MANY = {"all": "All", "limit": "The first", "sample": "A sample in each language"}
    IDS = "Separated by commas or line breaks."

    name = forms.CharField(label="Name", required=False, max_length=120, help_text="Optional.")
    how_many = forms.ChoiceField(label="How many", choices=HOW_MANY.items(), initial="all")
    size = forms.IntegerField(label="Items", required=False, min_value=1, max_value=MOST)
    sample_seed = forms.IntegerField(label="Seed for the sample", min_value=0, max_value=MOST)
    ids = forms.CharField(
        label="Only these ids", required=False, widget=forms.Textarea({"rows": 2}), help_text=IDS
    )
    without = forms.CharField(label="Leave out these ids", required=False, widget=forms.Textarea({"rows": 2}))
    temperature = forms.FloatField(help_text="0 is greedy.")
    top_p = forms.FloatField(label="Top-p")
    repetition_penalty = forms.FloatField()
    seed = forms.IntegerField(
        min_value=0, max_value=MOST, help_text="For tokens, examples and shuffled labels."
    )
    examples = forms.IntegerField(
        label="Examples in each prompt",
        required=False,
        min_value=1,
        max_value=MOST_EXAMPLES,
        help_text="Drawn from the gold, and not answered themselves. Empty: a fifth of the pairs, up to 50.",
    )
    any_language = forms.BooleanField(label="Run every model in every language", required=False)

    def __init__(self, project: Project, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, user, *args, **kwargs)
        self.conditions_known, self.withheld = conditions.conditions_of(project), conditions.withheld(project)
        offered = [name for name in self.conditions_known if name not in self.withheld]
        self.few_shot = any(one.few_shot for one in self.conditions_known.values())
        listed = {choice.name for choice in self.model_choices}
        earlier = self.initial.get("models", ())
        self.model_choices += [choice_named(name) for name in earlier if name not in listed]
        self.fields["models"] = forms.MultipleChoiceField(
            choices=[(choice.name, choice.label) for choice in self.model_choices], required=False
        )
        self.fields["conditions"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in offered],
            initial=[name for name in offered if name in conditions.usual(project)],
            error_messages={"required": "Choose at least one condition."},
        )
        self.fields["languages"] = forms.MultipleChoiceField(
            choices=[(code, language_name(code)) for code in project.languages],
            initial=project.languages,
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Choose at least one language."},
        )
        defaults: dict[str, Any] = asdict(Sampling()) | {"seed": project.seed, "sample_seed": project.seed}
        if project.is_demo:
            defaults |= {"models": [self.trial_model], "how_many": "limit", "size": DEMO_ITEMS}
            defaults |= {"max_new_tokens": DEMO_TOKENS}
        self.initial = defaults | dict(self.initial)

    def design(self) -> Design:
        data = self.cleaned_data
        if (data["how_many"] == "all") != (data["size"] is None):
            fault = (
                "Give a number."
                if data["size"] is None
                else "Choose the first or a sample under “How many”, or clear this."
            )
            raise InputError(fault, field="size")
        selection = Selection(
            languages=tuple(data["languages"]),
            ids=_ids(data["ids"]),
            without=_ids(data["without"]),
            limit=data["size"] if data["how_many"] == "limit" else None,
            sample=data["size"] if data["how_many"] == "sample" else None,
            sample_seed=data["sample_seed"],
        )
        return Design(
            tuple(filter(None, [*data["models"], data["other_model"]])),
            tuple(data["conditions"]),
            selection,
            Sampling(**{name: data[name] for name in asdict(Sampling())}),
            seed=data["seed"],
            any_language=data["any_language"],
            name=data["name"],
            examples=data["examples"],
        )


def _ids(text: str) -> tuple[str, ...]:
    return tuple(key.strip() for key in re.split(r"[,\n]", text) if key.strip())


class TrialForm(RunForm):
    PREFIX = "given_"

    message = forms.CharField(max_length=trials.LONGEST_MESSAGE, widget=forms.Textarea({"rows": 2}))

    def __init__(self, project: Project, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, user, *args, **kwargs)
        self.fields["language"] = forms.ChoiceField(
            choices=[(code, language_name(code)) for code in trials.languages_of(project)]
        )
        self.fields["model"] = forms.ChoiceField(
            choices=[
                (choice.name, choice.label + (" (only for trying things out)" if choice.trial else ""))
                for choice in self.model_choices
            ],
            initial=self.trial_model,
        )
        for name, asked in trials.askable(project).items():
            common: dict[str, Any] = {"label": asked.heading, "required": False}
            choices = asked.choices
            if asked.several:
                widget = forms.CheckboxSelectMultiple
                self.fields[self.PREFIX + name] = forms.MultipleChoiceField(
                    choices=choices, widget=widget, **common
                )
            elif choices:
                self.fields[self.PREFIX + name] = forms.ChoiceField(
                    choices=[("", "Not given"), *choices], **common
                )
            else:
                self.fields[self.PREFIX + name] = forms.CharField(max_length=trials.LONGEST_VALUE, **common)

    def given_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(self.PREFIX)]

    def values(self) -> dict[str, Any]:
        return {
            one.name.removeprefix(self.PREFIX): self.cleaned_data[one.name] for one in self.given_fields()
        }
