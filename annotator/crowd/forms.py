from typing import Any

from django import forms

from annotator.crowd import links
from annotator.models import PublicLink
from counterscope.tables.languages import language_name


class LinkForm(forms.Form):
    quota = forms.IntegerField(
        label="Answers from each person",
        min_value=1,
        max_value=links.LARGEST,
        help_text="Skips do not count.",
    )
    most_participants = forms.IntegerField(
        label="Most participants",
        min_value=1,
        max_value=links.LARGEST,
        help_text="Whoever declines or fails the training frees a place.",
    )
    languages = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, all of them."
    )
    completion_code = forms.CharField(
        max_length=64, required=False, help_text="The one that your platform expects. Empty makes one up."
    )
    return_url = forms.CharField(
        label="Return address",
        max_length=500,
        required=False,
        help_text="Optional. Offered with the completion code, such as Prolific’s completion URL.",
    )
    screened_out_code = forms.CharField(
        label="Code for those who cannot take part",
        max_length=64,
        required=False,
        help_text="Optional. For someone who declines, fails the training or finds no task.",
    )
    id_parameter = forms.CharField(
        label="The id’s parameter",
        max_length=40,
        help_text="Its name in the address, as your platform sends it.",
    )

    def __init__(self, link: PublicLink, data: Any = None) -> None:
        super().__init__(data, initial=vars(link))
        if len(link.round.languages) > 1:
            choices = [(code, language_name(code)) for code in link.round.languages]
            self.fields["languages"].choices = choices  # type: ignore[attr-defined]
        else:
            del self.fields["languages"]
